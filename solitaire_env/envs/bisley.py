"""The Gymnasium environment for Bisley."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from solitaire_env.bisley.board import coloured_board, picture_of
from solitaire_env.bisley.game import (
    ACTION_COUNT,
    OBSERVATION_SIZE,
    BisleyGame,
    ending_of,
    mask_of,
    play_for_reward,
    play_of,
)
from solitaire_env.bisley.rules import BISLEY
from solitaire_env.engine.batched import FIRST_TRAINING_DEAL, FROM_LAYOUT, TRAINING_DEAL_COUNT
from solitaire_env.engine.records import Floats
from solitaire_env.envs.options import RENDER_FPS, RENDER_MODES, Start, check_render_mode, game_from_layout, read_start
from solitaire_env.envs.registration import PlainSpec
from solitaire_env.errors import InputError, brief, one_of, whole_number
from solitaire_env.formats.pools import Pool, read_pool
from solitaire_env.game.options import ILLEGAL_ACTIONS_BEFORE_WARNING, warn_of_ignored_mask
from solitaire_env.rendering.modes import render


class BisleyEnv(PlainSpec, gymnasium.Env[Floats, Any]):
    """Bisley, one move to a step. Every card is face up.

    ## Action space

    `Discrete(208)`. Id `4 * card + target` plays the card `4 * rank + suit`, with Ace = 0 and suits in the order CDHS.
    The targets are `up`, `down`, its higher neighbour in suit, and its lower one. An illegal action changes no card,
    earns 0, sets `info["illegal_action"]` and counts towards the step limit.

    ## Action mask

    `info["action_mask"]` (int8) and `action_masks()` (bool). `moves="all"` marks every legal move. `moves="useful"`
    marks each move that sends a card home or uncovers a new one, and in each suit at most one more: the next on the
    way to such a move. It allows no cycle.

    ## Observation space

    A flat float32 `Box` in [-1, 1], with nine values for each card in turn. A nearness is 1 / (1 + the cards between).

    | values | content |
    | --- | --- |
    | `on_up`, `on_down` | it is on that foundation. The other values are then 0. |
    | `column` | its column's number / 13 |
    | `near_top`, `near_bottom`, `uncovered` | its nearness to each end of its column; it is on top |
    | `goes_home` | a foundation accepts it |
    | `on_neighbour` | it lies on its neighbour in suit |
    | `covers_homeward` | a card somewhere under it goes home |

    ## Rewards

    `"progress"`: 1/48 for each card sent home, plus 1 for the win, so a won deal returns 2. `"win"`: only that 1.

    ## Starting state

    `reset(seed=...)` starts a stream of training deals. `options={"deal": 17}`, `{"layout": ...}` or
    `{"game": game}` chooses the cards.

    ## Episode end

    Terminated: "won", or "no_moves" when the mask is empty. Truncated: after 1,000 steps.

    ## Information

    At reset and at every step: `action_mask`, `is_success`, `illegal_action`, `ending` and `deal` (-1 for a layout).

    ## Arguments

    `moves`, `reward`, `deals` and `render_mode`, as for the other games.

    ## Version history

    - v0: the first version.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    rules = BISLEY

    def __init__(
        self,
        *,
        moves: str = "useful",
        reward: str = "progress",
        deals: Pool | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._is_useful = one_of("moves", moves, ("useful", "all")) == "useful"
        self._rewards_progress = one_of("reward", reward, ("progress", "win")) == "progress"
        self._pool = read_pool(BISLEY, deals)
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = gymnasium.spaces.Box(-1, 1, (OBSERVATION_SIZE,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(ACTION_COUNT)
        self._game: BisleyGame | None = None
        self._terminated = False
        self._illegal_actions = 0

    @property
    def game(self) -> BisleyGame:
        """The episode's live game: a move played on it is played in the env."""
        if self._game is None:
            raise gymnasium.error.ResetNeeded("There is no game yet. Call reset() first.")
        return self._game

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        chosen = _chosen_game(read_start(options))
        super().reset(seed=None if seed is None else whole_number("A seed", seed, 0))
        self._game = chosen or BisleyGame(self._next_deal())
        self._terminated = False
        self._illegal_actions = 0
        return self._observe(illegal=False)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game = self.game
        play = play_of(action)
        reward = None if self._terminated else play_for_reward(game, play, self._rewards_progress)
        if reward is None:
            self._note_illegal()
        observation, info = self._observe(illegal=reward is None)
        self._terminated = info["ending"] != "playing"
        return observation, reward or 0.0, self._terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        return mask_of(self.game, self._is_useful)

    def render(self) -> Any:
        layout = self.game.layout()
        return render(
            self.render_mode,
            text=lambda: str(self.game),
            markup=lambda encoding: coloured_board(layout, encoding),
            picture=lambda: picture_of(layout),
        )

    def _next_deal(self) -> int:
        if len(self._pool):
            return int(self.np_random.choice(self._pool))
        return FIRST_TRAINING_DEAL + int(self.np_random.integers(TRAINING_DEAL_COUNT))

    def _note_illegal(self) -> None:
        self._illegal_actions += 1
        if self._illegal_actions == ILLEGAL_ACTIONS_BEFORE_WARNING:
            warn_of_ignored_mask()

    def _observe(self, illegal: bool) -> tuple[Floats, dict[str, Any]]:
        game = self.game
        mask = self.action_masks()
        if self.render_mode == "human":
            self.render()
        return game.observation(), {
            "action_mask": mask.view(np.int8),
            "is_success": game.won,
            "illegal_action": illegal,
            "ending": ending_of(game, mask),
            "deal": FROM_LAYOUT if game.deal is None else game.deal,
        }


def _chosen_game(start: Start) -> Any:
    if start.deal is not None:
        return BisleyGame(start.deal)
    if start.layout is not None:
        return game_from_layout(BISLEY, start.layout)
    if start.game is not None and not isinstance(start.game, BisleyGame):
        raise InputError(f"Give a game of Bisley, such as env.unwrapped.game, not {brief(start.game)}")
    return None if start.game is None else start.game.copy()
