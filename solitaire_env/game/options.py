"""The options under which games are stepped, and the record that kernels read them from."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solitaire_env.engine.actions import fill_action_table, fill_card_action_table
from solitaire_env.engine.card_rows import CARD_ROW, ROW_WIDTH, TABLE_ROW
from solitaire_env.engine.cardsets import ACES, DECK, EVERY_CARD, SUITS
from solitaire_env.engine.episode import setup_record
from solitaire_env.engine.observation import (
    CARD,
    CARD_ROWS,
    COLUMN,
    COMPACT,
    COUNTS,
    FULL,
    OPEN,
    TALON_CARD,
    WASTE_CARD,
)
from solitaire_env.engine.records import UNLIMITED, Records, leaf_names
from solitaire_env.errors import InputError, one_of, whole_number
from solitaire_env.game.rules import ANY_CARD, RANK_NAMES, AnyRules, Rules, get_rules

# Check an environment's options, and turn them and the rules into the record that kernels read.

OBSERVATION_LEVELS = {"compact": COMPACT, "full": FULL, "open": OPEN, "cards": CARD_ROWS}
ACTION_KINDS = ("places", "cards")


class ObservationPart(NamedTuple):
    """One part of an observation: `observation[part.slice].reshape(part.shape)`."""

    slice: slice
    shape: tuple[int, ...]
    features: tuple[str, ...]
    """The names along the last axis. Empty where that axis is the suits or the 52 cards."""


def observation_map(variant: str | Rules, observation: str = "compact") -> Mapping[str, ObservationPart]:
    """The parts of a variant's observation, by name and in order."""
    rules = get_rules(variant)
    level = OBSERVATION_LEVELS[one_of("observation", observation, OBSERVATION_LEVELS)]
    if level == CARD_ROWS:
        return {
            "cards": ObservationPart(slice(0, rules.cards), (rules.cards, ROW_WIDTH), leaf_names(CARD_ROW)),
            "table": ObservationPart(slice(rules.cards, rules.cards + 1), (ROW_WIDTH,), leaf_names(TABLE_ROW)),
        }
    rows: dict[str, tuple[tuple[int, ...], np.dtype[np.void] | None]] = {
        "counts": ((), COUNTS),
        "foundations": ((2, SUITS), None),
        "waste": ((3,), WASTE_CARD),
        "columns": ((rules.columns,), COLUMN),
    }
    if rules.reserve:
        rows["reserve"] = (rules.reserve,), CARD
    if level != COMPACT:
        rows["face_up"] = (rules.columns, DECK), None
        rows["talon"] = (rules.stock_size,), TALON_CARD
        rows["unseen"] = (DECK,), None
    if level == OPEN:
        rows["hidden"] = (rules.columns, rules.columns - 1), CARD
    parts = {}
    start = 0
    for name, (shape, record) in rows.items():
        features = leaf_names(record) if record is not None else ()
        shape = (*shape, len(features)) if features else shape
        parts[name] = ObservationPart(slice(start, start + math.prod(shape)), shape, features)
        start += math.prod(shape)
    return parts


def make_setup(
    rules: Rules,
    moves: str = "useful",
    observation: str = "compact",
    reward: str = "progress",
    stock: str = "draw",
    forced_moves: str = "learn",
    actions: str = "places",
) -> Records:
    """An array of one `setup_record`. It is shared: never write to it."""
    one_of("moves", moves, ("useful", "all"))
    one_of("observation", observation, OBSERVATION_LEVELS)
    one_of("actions", actions, ACTION_KINDS)
    one_of("reward", reward, ("progress", "win"))
    one_of("forced_moves", forced_moves, ("learn", "skip"))
    one_of("stock", stock, ("draw", "direct"))
    if stock == "direct" and rules.passes is not None:
        raise InputError(
            f"stock='direct' needs unlimited passes, and {rules.name} has {rules.passes}: "
            "looking through its stock is not free. Use stock='draw'."
        )
    if actions == "cards" and rules.reserve:
        raise InputError(f"actions='cards' has no target for the reserve of {rules.name}. Use actions='places'.")
    return _build_setup(rules, moves, observation, reward, stock, forced_moves, actions)


@functools.lru_cache(maxsize=256)
def _build_setup(
    rules: Rules, moves: str, observation: str, reward: str, stock: str, forced_moves: str, actions: str
) -> Records:
    setups = np.zeros(1, setup_record(observation == "cards", actions == "cards"))
    setup = setups[0]
    setup["useful"] = moves == "useful"
    setup["direct"] = stock == "direct"
    setup["rewards_progress"] = reward == "progress"
    setup["skips_forced"] = forced_moves == "skip"
    _fill_rules(setup["rules"], rules)
    fill_table = fill_card_action_table if actions == "cards" else fill_action_table
    fill_table(setup["actions"], setup["rules"], stock == "direct")
    plan = setup["observation"]
    plan["level"] = OBSERVATION_LEVELS[observation]
    for name, part in observation_map(rules, observation).items():
        if observation != "cards":
            plan[name] = part.slice.start
        plan["size"] += math.prod(part.shape)
    return setups


def _fill_rules(record: np.void, rules: Rules) -> None:
    for field in ("decks", "columns", "draw", "two_way", "reserve", "slide", "cards"):
        record[field] = getattr(rules, field)
    for argument, holds in rules.pruning._asdict().items():
        record["pruning"][argument] = holds
    record["passes"] = rules.passes or UNLIMITED
    record["fill"] = EVERY_CARD if rules.fill == ANY_CARD else ACES << (SUITS * RANK_NAMES.index(rules.fill))
    record["dealt_stock"] = rules.stock_size
    record["dealt_face_down"] = rules.cards - rules.stock_size - rules.columns


def observation_size(setups: Records) -> int:
    return int(setups[0]["observation"]["size"])


def observation_shape(setups: Records) -> tuple[int, ...]:
    """Kernels write an observation flat, and users get it in this shape."""
    size = observation_size(setups)
    return (size // ROW_WIDTH, ROW_WIDTH) if setups[0]["observation"]["level"] == CARD_ROWS else (size,)


def action_count(setups: Records) -> int:
    return int(setups[0]["actions"]["count"])


def check_position_fits(setups: Records, positions: Records) -> None:
    """Refuse a made-up position that is larger than the arrays sized for a real deal."""
    setup = setups[0]
    rules = setup["rules"]
    level = setup["observation"]["level"]
    if level == COMPACT and not setup["direct"]:
        return
    if (positions["talon_size"] > rules["dealt_stock"]).any() or (positions["face_down"] >= rules["columns"]).any():
        raise InputError(
            f"This position cannot arise from a deal: these options allow at most {rules['dealt_stock']} cards "
            f"in stock and waste, and {rules['columns'] - 1} face down in a column. "
            "Use observation='compact' and stock='draw' for it."
        )


# The options under which games are stepped, and what is said of an illegal action.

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
