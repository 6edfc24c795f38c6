"""The options under which games are stepped, and what is said of an illegal action."""

import dataclasses
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from solitaire_env.engine.records import Records
from solitaire_env.errors import InputError
from solitaire_env.game.checks import one_of, whole_number
from solitaire_env.game.rules import AnyRules, Rules
from solitaire_env.game.setup import make_setup

MAX_THREADS = 256
NO_STEP_LIMIT = 2**63 - 1

# High enough that the env checkers, which send a few unmasked actions, draw no warning.
ILLEGAL_ACTIONS_BEFORE_WARNING = 100


class Numbering(NamedTuple):
    """The options on which action ids depend."""

    stock: str = "draw"
    actions: str = "places"

    def setups(self, rules: Rules) -> Records:
        return make_setup(rules, "all", stock=self.stock, actions=self.actions)


USUAL_NUMBERING = Numbering()


@dataclass(frozen=True)
class Options:
    """`SolitaireEnv` and `SolitaireVectorEnv` describe them."""

    moves: str = "useful"
    observation: str = "compact"
    reward: str = "progress"
    stock: str = "draw"
    forced_moves: str = "learn"
    info: str = "text"
    on_illegal: str = "ignore"
    max_episode_steps: int | None = None
    num_threads: int = 1
    actions: str = "places"

    def __post_init__(self) -> None:
        one_of("info", self.info, ("text", "numeric"))
        one_of("on_illegal", self.on_illegal, ("ignore", "raise"))
        whole_number("num_threads", self.num_threads, 1, MAX_THREADS)
        if self.max_episode_steps not in (None, -1):  # -1 is no limit, as in gymnasium.make
            whole_number("max_episode_steps", self.max_episode_steps, 1, NO_STEP_LIMIT)

    def changed(self, changes: Mapping[str, Any]) -> "Options":
        for name in changes:
            one_of("env option", name, vars(self))
        return dataclasses.replace(self, **changes) if changes else self

    def setups(self, rules: Rules) -> Records:
        return make_setup(rules, self.moves, self.observation, self.reward, self.stock, self.forced_moves, self.actions)

    @property
    def numbering(self) -> Numbering:
        return Numbering(self.stock, self.actions)

    def step_limit(self, rules: AnyRules) -> int:
        if self.max_episode_steps is None:
            return rules.step_limit
        return NO_STEP_LIMIT if self.max_episode_steps == -1 else int(self.max_episode_steps)


DEFAULT_OPTIONS = Options()


def illegal_action_error(action: int, where: str = "") -> InputError:
    return InputError(f"Action {action} is no legal move{where}. Choose among those in info['action_mask'].")


def warn_of_ignored_mask() -> None:
    warnings.warn(
        f"{ILLEGAL_ACTIONS_BEFORE_WARNING} actions in one episode were illegal and moved no card, so the policy "
        "seems to ignore the action mask and will lose. Choose among info['action_mask']. With sb3-contrib, "
        "pass action_masks= to predict, and use MaskableEvalCallback and its own evaluate_policy.",
        stacklevel=3,
    )
