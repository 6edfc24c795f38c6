"""A policy that scores each move in the mask with one shared network."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from solitaire_agents.players import FIRST_WIDTH, MOVE_WIDTH, SECOND_WIDTH, TABLE_WIDTH, describe_observations
from solitaire_env import InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.game import action_count, get_rules, make_setup, observation_size

EXCLUDED = -1e8
# What Stable-Baselines3's own policies take to shape their networks.
NETWORK_OPTIONS = frozenset(
    {
        "net_arch",
        "activation_fn",
        "ortho_init",
        "features_extractor_class",
        "features_extractor_kwargs",
        "share_features_extractor",
    }
)
_USUAL_MOVES = 8


class _Choice(NamedTuple):
    """Row i lists the moves of observation i, padded to the longest list."""

    log_probabilities: Tensor
    actions: Tensor
    values: Tensor


class MoveScorerPolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO` that learns far faster than `MlpPolicy`.

    Compiled code reads the position back from the observation and describes each move. One small network
    scores each description in the context of the table and the remembered stock.

        env = SolitaireVecEnv("gilbert", 256, observation="full")
        MaskablePPO(MoveScorerPolicy, env, policy_kwargs={"variant": "gilbert"})

    The observations must reach it unchanged, so do not normalise them. Its layers are fixed, so it refuses
    `net_arch` and the like. It cannot be traced or exported, since the description is made outside torch.

    Args:
        variant: the env's variant.
        moves: the env's `moves` option. A mask that holds other moves is refused.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        variant: str | Rules | None = None,
        moves: str = "useful",
        **kwargs: Any,
    ) -> None:
        if variant is None:
            raise InputError("MoveScorerPolicy needs to know the game. Pass policy_kwargs={'variant': 'gargantua'}.")
        asked = sorted(name for name in kwargs.keys() & NETWORK_OPTIONS if kwargs[name] is not None)
        if asked and lr_schedule is not self._dummy_schedule:  # a file from `policy.save` lists every default
            raise InputError(
                f"MoveScorerPolicy has fixed layers, and cannot honour {', '.join(asked)}. "
                "Leave that out of policy_kwargs, or use 'MlpPolicy'."
            )
        self._game_arguments = {"variant": get_rules(variant).name, "moves": moves}
        self._setups = _matching_setup(get_rules(variant), moves, observation_space, action_space)
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._game_arguments

    def _build(self, lr_schedule: Schedule) -> None:
        self.table_layer = nn.Linear(TABLE_WIDTH, FIRST_WIDTH)
        self.move_layer = nn.Linear(MOVE_WIDTH, FIRST_WIDTH, bias=False)
        self.second_layer = nn.Linear(FIRST_WIDTH, SECOND_WIDTH)
        self.score_layer = nn.Linear(SECOND_WIDTH, 1, bias=False)
        self.critic = nn.Sequential(
            nn.Linear(TABLE_WIDTH + SECOND_WIDTH, FIRST_WIDTH),
            nn.ReLU(),
            nn.Linear(FIRST_WIDTH, SECOND_WIDTH),
            nn.ReLU(),
            nn.Linear(SECOND_WIDTH, 1),
        )
        optimizer_class: Any = self.optimizer_class
        self.optimizer = optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def _describe(self, observations: Tensor) -> list[Tensor]:
        """The table features and the number of moves of each observation, and the features and id of each move."""
        if _is_being_traced():
            raise InputError(
                "MoveScorerPolicy describes moves outside torch, so a trace or an export would ignore its input. "
                "Keep it with model.save, or train an 'MlpPolicy' to export."
            )
        rows = np.ascontiguousarray(observations.detach().cpu().numpy(), np.float32)
        if rows.ndim != 2 or rows.shape[1] != observation_size(self._setups):
            raise InputError(f"Expected rows of {observation_size(self._setups)} values, not shape {rows.shape}")
        tables, counts = np.empty((len(rows), TABLE_WIDTH), np.float32), np.empty(len(rows), np.int64)
        room = _USUAL_MOVES * len(rows)
        while True:
            moves, actions = np.empty((room, MOVE_WIDTH), np.float32), np.empty(room, np.int64)
            total = describe_observations(self._setups, rows, tables, counts, moves, actions)
            if total <= room:
                arrays = (tables, counts, moves[:total], actions[:total])
                return [torch.from_numpy(array).to(self.device) for array in arrays]
            room = total

    def score_moves(self, tables: Tensor, moves: Tensor, row: Tensor) -> tuple[Tensor, Tensor]:
        """Each move's score and last hidden layer. `row` says which table each move belongs to."""
        first = torch.relu(self.table_layer(tables).index_select(0, row).addmm(moves, self.move_layer.weight.T))
        second = torch.relu(self.second_layer(first))
        return self.score_layer(second).squeeze(1), second

    def _allowed(self, masks: Any, size: int, row: Tensor, actions: Tensor) -> Tensor:
        """Whether each described move is in its mask. A masked move with no description could never be played."""
        marked = torch.as_tensor(masks, device=self.device).reshape(size, -1)
        allowed = marked[row, actions] != 0
        if allowed.count_nonzero() < marked.count_nonzero():
            raise InputError(
                f"The mask holds moves that MoveScorerPolicy does not find with {self._game_arguments}. Give it the "
                "env's own variant and moves in policy_kwargs, such as 'moves': 'all', and unchanged observations."
            )
        return allowed

    def _weigh(self, observations: Any, masks: Any = None) -> _Choice:
        tables, counts, moves, actions = self._describe(observations)
        row = torch.repeat_interleave(counts)
        place = torch.arange(len(row), device=self.device) - (counts.cumsum(0) - counts)[row]
        scores, second = self.score_moves(tables, moves, row)
        if masks is not None:
            scores = scores.masked_fill(~self._allowed(masks, len(counts), row, actions), EXCLUDED)
        shape = (len(counts), max(int(counts.max()), 1))
        log_probabilities = scores.new_full(shape, EXCLUDED).index_put((row, place), scores).log_softmax(1)
        # The critic sees the moves through the policy's eyes: each counts as much as it is likely.
        weighted = second * log_probabilities.detach()[row, place].exp().unsqueeze(1)
        outlook = tables.new_zeros(len(counts), SECOND_WIDTH).index_add(0, row, weighted)
        values = self.critic(torch.cat([tables, outlook], dim=1))
        return _Choice(log_probabilities, actions.new_zeros(shape).index_put((row, place), actions), values)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probabilities, actions, values = self._weigh(obs, action_masks)
        picks = log_probabilities.argmax(1, True) if deterministic else log_probabilities.exp().multinomial(1)
        return actions.gather(1, picks).squeeze(1), values, log_probabilities.gather(1, picks).squeeze(1)

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probabilities, listed, values = self._weigh(obs, action_masks)
        found, picks = (listed == actions.reshape(-1, 1)).byte().max(1, True)
        entropy = -(log_probabilities.exp() * log_probabilities).sum(1)
        return values, log_probabilities.gather(1, picks).masked_fill(found == 0, EXCLUDED).squeeze(1), entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._weigh(obs).values

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        log_probabilities, actions, _ = self._weigh(obs, action_masks)
        logits = log_probabilities.new_full((len(actions), action_count(self._setups)), EXCLUDED)
        return self.action_dist.proba_distribution(logits.scatter_reduce(1, actions, log_probabilities, "amax"))


def _is_being_traced() -> bool:
    jit: Any = torch.jit
    return bool(jit.is_tracing() or getattr(torch.compiler, "is_exporting", bool)())  # older torches lack the second


def _matching_setup(rules: Rules, moves: str, observation_space: Any, action_space: Any) -> Records:
    for stock in ("draw", "direct") if rules.passes is None else ("draw",):
        setups = make_setup(rules, moves, "full", stock=stock)
        if observation_space.shape == (observation_size(setups),) and action_space.n == action_count(setups):
            return setups
    raise InputError(
        f"These are not the spaces of {rules.name} with observation='full', which MoveScorerPolicy needs. "
        "Make the env with that option, and give the policy the env's variant."
    )
