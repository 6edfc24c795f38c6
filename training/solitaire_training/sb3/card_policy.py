"""A policy that reads card rows, and shares its weights between cards."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from solitaire_agents.networks import (
    CODE_WIDTH,
    CONTEXT_WIDTH,
    GROUP_COUNT,
    MOVE_KINDS,
    POOL_GAIN,
    card_weight_shapes,
    wire_moves,
)
from solitaire_env import InputError
from solitaire_env.engine import CARD_TARGETS, DECK, FIRST_CARD_ACTION, ROW_WIDTH
from solitaire_training.sb3.listed_moves import EXCLUDED, ListedMovePolicy, MoveLists, PolicyOutput

_CRITIC_WIDTH = 64


class CardPolicy(ListedMovePolicy):
    """A policy for `MaskablePPO` on `observation="cards"` and `actions="cards"`. Its weights fit every variant.

        env = SolitaireVecEnv("gilbert", 256, observation="cards", actions="cards", stock="direct")
        MaskablePPO(CardPolicy, env)

    One layer encodes every card's row. A move is scored from the codes of its card, its target, the cards next to it
    in rank, and the mean of all. Only moves in the mask are scored, so give `predict` the mask: it is many times
    faster. The layers are fixed, so it refuses `net_arch` and the like, and it cannot be traced or exported.
    """

    def __init__(self, observation_space: Any, action_space: Any, lr_schedule: Schedule, **kwargs: Any) -> None:
        fitting = {
            ((cards + 1, ROW_WIDTH), FIRST_CARD_ACTION + cards * len(CARD_TARGETS)) for cards in (DECK, 2 * DECK)
        }
        if (observation_space.shape, getattr(action_space, "n", None)) not in fitting:
            raise InputError("CardPolicy reads card rows. Make the env with observation='cards' and actions='cards'.")
        self._refuse_network_options(lr_schedule, kwargs)
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.layers = nn.ModuleDict(
            {name: nn.Linear(inputs, outputs) for name, (outputs, inputs) in card_weight_shapes().items()}
        )
        self.critic = nn.Sequential(nn.Linear(CONTEXT_WIDTH, _CRITIC_WIDTH), nn.ReLU(), nn.Linear(_CRITIC_WIDTH, 1))
        self._make_optimizer(lr_schedule)

    def _codes(self, observations: Tensor) -> Tensor:
        codes: Tensor = self.layers["card_layer"](observations.flatten(0, 1)).relu_()
        return codes

    def _context(self, observations: Tensor, card_sums: Tensor) -> Tensor:
        pooled = card_sums * (POOL_GAIN / (observations.shape[1] - 1))
        context: Tensor = self.layers["context_layer"](torch.cat([pooled, observations[:, -1]], dim=1)).relu()
        return context

    def predict_values(self, obs: Any) -> Tensor:
        observations = obs.float()
        card_sums = _sum_cards(self._codes(observations), len(observations))
        values: Tensor = self.critic(self._context(observations, card_sums))
        return values

    def _policy_output(self, observations: Any, masks: Any = None) -> PolicyOutput:
        self._refuse_tracing()
        observations = observations.float()
        count = len(observations)
        layers = self.layers
        if masks is None:
            allowed = np.ones(self._action_count * count, bool)
        else:
            allowed = torch.as_tensor(masks).cpu().numpy().astype(bool, copy=False)
        game_ids, action_ids = np.divmod(np.flatnonzero(allowed), self._action_count)
        wiring = wire_moves(observations.detach().cpu().numpy(), game_ids, action_ids)
        games, kinds, rows, sizes = (torch.from_numpy(array).to(observations.device) for array in wiring)
        actions = torch.from_numpy(action_ids).to(observations.device)

        card_sums, groups = _SumsOfCodes.apply(self._codes(observations), count, rows, sizes)  # type: ignore[no-untyped-call]
        context = self._context(observations, card_sums)
        first = layers["move_layer"](groups.view(len(games), GROUP_COUNT * CODE_WIDTH))
        first = first + layers["broadcast_layer"](context).index_select(0, games)
        first = first + layers["kind_layer"](nn.functional.one_hot(kinds, len(MOVE_KINDS)).float())
        heads = layers["score_layer"](layers["head_layer"](first.relu()).relu())

        lists = MoveLists(torch.bincount(games, minlength=count))
        scores = lists.padded(heads.gather(1, kinds.unsqueeze(1)).squeeze(1), EXCLUDED)
        return PolicyOutput(scores.log_softmax(1), lists.padded(actions, 0), self.critic(context))


def _sum_cards(codes: Tensor, games: int) -> Tensor:
    """For each game, without its last row, which is the table's."""
    return codes.view(games, -1, CODE_WIDTH)[:, :-1].sum(1)


class _SumsOfCodes(torch.autograd.Function):
    """Over each game's cards, and over each group. Autograd would make three arrays for the codes' gradient."""

    @staticmethod
    def forward(saved: Any, codes: Tensor, games: int, rows: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        saved.save_for_backward(rows, sizes)
        saved.rows_of_a_game = len(codes) // games
        groups = nn.functional.embedding_bag(rows, codes, sizes.cumsum(0) - sizes, mode="sum")
        return _sum_cards(codes, games), groups

    @staticmethod
    def backward(saved: Any, by_game: Tensor, by_group: Tensor) -> tuple[Tensor, None, None, None]:
        rows, sizes = saved.saved_tensors
        gradient = by_game.unsqueeze(1).repeat(1, saved.rows_of_a_game, 1)
        gradient[:, -1] = 0
        by_member = by_group.repeat_interleave(sizes, dim=0, output_size=len(rows))
        return gradient.view(-1, CODE_WIDTH).index_add_(0, rows, by_member), None, None, None
