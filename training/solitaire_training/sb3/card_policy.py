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

    def _encode(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Every row's code, and each position's context."""
        codes = self.layers["card_layer"](observations.flatten(0, 1)).relu_()
        count, rows, _ = observations.shape
        weights = observations.new_full((1, rows), POOL_GAIN / (rows - 1))
        weights[0, -1] = 0
        pooled = torch.bmm(weights.expand(count, 1, rows), codes.view(count, rows, CODE_WIDTH)).squeeze(1)
        return codes, self.layers["context_layer"](torch.cat([pooled, observations[:, -1]], dim=1)).relu()

    def predict_values(self, obs: Any) -> Tensor:
        values: Tensor = self.critic(self._encode(obs.float())[1])
        return values

    def _policy_output(self, observations: Any, masks: Any = None) -> PolicyOutput:
        self._refuse_tracing()
        observations = observations.float()
        layers = self.layers
        if masks is None:
            allowed = np.ones(self._action_count * len(observations), bool)
        else:
            allowed = torch.as_tensor(masks).cpu().numpy() != 0
        game_ids, action_ids = np.divmod(np.flatnonzero(allowed), self._action_count)
        wiring = wire_moves(observations.detach().cpu().numpy(), game_ids, action_ids)
        games, kinds, rows, starts = (torch.from_numpy(array).to(self.device) for array in wiring)
        actions = torch.from_numpy(action_ids).to(self.device)

        codes, context = self._encode(observations)
        owners = torch.repeat_interleave(starts.diff(append=starts.new_full((1,), len(rows))))
        groups = codes.new_zeros(len(starts), CODE_WIDTH).index_add_(0, owners, codes.index_select(0, rows))
        first = layers["move_layer"](groups.view(len(games), GROUP_COUNT * CODE_WIDTH))
        first = first + layers["broadcast_layer"](context).index_select(0, games)
        first = first + layers["kind_layer"](nn.functional.one_hot(kinds, len(MOVE_KINDS)).float())
        heads = layers["score_layer"](layers["head_layer"](first.relu()).relu())

        lists = MoveLists(torch.bincount(games, minlength=len(observations)))
        scores = lists.padded(heads.gather(1, kinds.unsqueeze(1)).squeeze(1), EXCLUDED)
        return PolicyOutput(scores.log_softmax(1), lists.padded(actions, 0), self.critic(context))
