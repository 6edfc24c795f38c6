"""A policy that scores each move in the mask with one shared network."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from solitaire_agents.networks.move_scorer import (
    FIRST_WIDTH,
    MOVE_WIDTH,
    SECOND_WIDTH,
    TABLE_WIDTH,
    describe_observations,
)
from solitaire_env import InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.game import action_count, get_rules, make_setup, observation_size
from solitaire_training.sb3.listed_moves import EXCLUDED, ListedMovePolicy, MoveLists, PolicyOutput

_USUAL_MOVES = 8


class MoveScorerPolicy(ListedMovePolicy):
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
        self._refuse_network_options(lr_schedule, kwargs)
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
        self._make_optimizer(lr_schedule)

    def _describe(self, observations: Tensor) -> list[Tensor]:
        """The table features and the number of moves of each observation, and the features and id of each move."""
        self._refuse_tracing()
        rows = np.ascontiguousarray(observations.detach().cpu().numpy(), np.float32)
        if rows.ndim != 2 or rows.shape[1] != observation_size(self._setups):
            raise InputError(f"Expected rows of {observation_size(self._setups)} values, not shape {rows.shape}")
        tables = np.empty((len(rows), TABLE_WIDTH), np.float32)
        counts = np.empty(len(rows), np.int64)
        room = _USUAL_MOVES * len(rows)
        while True:
            moves = np.empty((room, MOVE_WIDTH), np.float32)
            actions = np.empty(room, np.int64)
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

    def _policy_output(self, observations: Any, masks: Any = None) -> PolicyOutput:
        tables, counts, moves, actions = self._describe(observations)
        lists = MoveLists(counts)
        row = lists.row
        scores, second = self.score_moves(tables, moves, row)
        if masks is not None:
            scores = scores.masked_fill(~self._allowed(masks, len(counts), row, actions), EXCLUDED)
        log_probabilities = lists.padded(scores, EXCLUDED).log_softmax(1)
        # The critic reads the mean of the moves' hidden layers, weighted by their probabilities.
        weighted = second * log_probabilities.detach()[row, lists.place].exp().unsqueeze(1)
        mean_move = tables.new_zeros(len(counts), SECOND_WIDTH).index_add(0, row, weighted)
        values = self.critic(torch.cat([tables, mean_move], dim=1))
        return PolicyOutput(log_probabilities, lists.padded(actions, 0), values)


def _matching_setup(rules: Rules, moves: str, observation_space: Any, action_space: Any) -> Records:
    stocks = ("draw", "direct") if rules.passes is None else ("draw",)
    for stock in stocks:
        setups = make_setup(rules, moves, "full", stock=stock)
        if observation_space.shape == (observation_size(setups),) and action_space.n == action_count(setups):
            return setups
    raise InputError(
        f"These are not the spaces of {rules.name} with observation='full', which MoveScorerPolicy needs. "
        "Make the env with that option, and give the policy the env's variant."
    )
