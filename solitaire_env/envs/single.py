"""The Gymnasium environment for one game."""

import operator
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from solitaire_env.engine.batched import EPISODE, FROM_LAYOUT, choose_deal, seed_episodes
from solitaire_env.engine.card_rows import ROW_WIDTH
from solitaire_env.engine.episode import (
    ENDING_NAMES,
    PLAYING,
    WON,
    Mask,
    deal_game,
    look_through_game_stock,
    observe_game,
    step_game,
)
from solitaire_env.engine.records import POSITION, Floats, Integers
from solitaire_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    Start,
    check_generator,
    check_render_mode,
    game_from_layout,
    make_spaces,
    read_start,
)
from solitaire_env.envs.registration import PlainSpec
from solitaire_env.errors import whole_number
from solitaire_env.formats.old_modules import upgraded_env
from solitaire_env.formats.pools import Pool, read_pool
from solitaire_env.game import tally
from solitaire_env.game.deals import seed_word
from solitaire_env.game.game import Game, action_in, check_game, game_holding, moves_of_action, positions_of, view_of
from solitaire_env.game.notation import Move
from solitaire_env.game.options import (
    ILLEGAL_ACTIONS_BEFORE_WARNING,
    Options,
    action_count,
    check_position_fits,
    illegal_action_error,
    observation_map,
    observation_size,
    warn_of_ignored_mask,
)
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.rendering.modes import render_view

_OPTIONS_OF_BATCHES = ("max_episode_steps", "num_threads")


class SolitaireEnv(PlainSpec, gymnasium.Env[Floats, Any]):
    """Solitaire of the Klondike family, one move to a step.

    ## Description

    Move every card to the foundations. `Rules` says how the variants differ, and docs/rules.md gives
    the rules in full. `gymnasium.make("solitaire_env:Gargantua-v0")` adds the step limit.

    ## Action space

    `Discrete(n)`, with exactly one id for each legal move: 128 ids in Gargantua, 130 in Gilbert.
    `moves_of(action)` and `action_of(move)` translate. Ids run in this order, and within each
    source the targets run `up`, `down` (if the variant has it), `t1`, `t2`, ..., and last any reserve.

    | source | ids for each target |
    | --- | --- |
    | the stock | one in all: action 0 is `draw` |
    | the waste | one |
    | each column | one; where a gap takes any card, one for each rank if the target is a column |
    | `up`, then `down` | one for each suit; with two decks and any-card gaps, one for each pile |
    | the reserve | one |

    With `stock="direct"` there is no `draw`, and the waste has one id for each target and number of
    draws: "draw this often, then play the waste's top card there". Only the fewest draws that reach a
    card are legal.

    With `actions="cards"`, id 0 is `draw` and id `1 + 7 * row + target` plays the card of that row of
    `observation="cards"`. The targets are the same in every game: `up`, `down`, a gap, the first rows of its
    two parents (the club or diamond, then the heart or spade), and their second rows. Moves to different gaps
    share an id, which plays to the first. With `stock="direct"` a talon card's id includes the fewest draws
    that reach it, and id 0 is never legal. Rules with a reserve refuse this option.

    `step` takes any legal move, in the mask or not. An illegal one changes no card, earns 0, sets
    `info["illegal_action"]` and counts towards the step limit. An id outside the space raises ValueError.

    ## Action mask

    `info["action_mask"]` (int8) and `action_masks()` (bool). `moves="all"` marks every legal move.
    `moves="useful"` marks those legal moves that are not one of these:

    1. a card leaving a foundation;
    2. a move to an empty column other than the first;
    3. a whole column moving to an empty one;
    4. part of a run moving, unless the card it uncovers can go home and the card it covers cannot;
    5. a whole column, led by a card that may fill a gap, moving onto a card that can go home;
    6. a King that is a whole column moving to the reserve.

    Rules 3, 5 and 6 do not hold back a move that turns a card by a slide.
    The mask always describes the position, so it is empty after "won" or "no_moves" and at no other time.

    ## Observation space

    A float32 `Box` in [-1, 1], flat except for "cards". `observation_map` gives each part's slice, shape and feature names.
    A card is three values: `rank` (1/13 for an Ace to 1 for a King), `colour` (red 1/8, black -1/8) and
    `suit` (hearts and spades 1/8, diamonds and clubs -1/8). An absent or unseen card is zeros.

    | part | shape | content |
    | --- | --- | --- |
    | `counts` | 6 | `stock`, `waste`, `face_down` and `home` as shares of their largest values; `redeals_left` as a share (1 if unlimited); `idle_redeals` / 3 |
    | `foundations` | 2, 4 | pile height / 13 by suit (CDHS): the higher Ace pile, then the lower Ace pile or the King pile |
    | `waste` | 3, 8 | the top card, the one beneath, and the one that the next draw brings if it has been seen |
    | `columns` | columns, 16 | the top card, the leading face-up card and the counts |
    | `reserve` | its size, 3 | only where the rules have one: its Kings, bottom first |
    | `face_up` | columns, 52 | 1 for each face-up card, at index 4 * rank + suit, with Ace = 0 |
    | `talon` | stock size, 4 | the stock from the next card on, then the waste from its bottom, with `in_waste` |
    | `unseen` | 52 | the share of each card's copies not yet seen |
    | `hidden` | columns, columns - 1, 3 | the face-down cards, the next to turn first |

    `"compact"` is the parts up to `reserve`. `"full"` adds the next three, and is all that a player with
    perfect memory knows. `"open"` adds `hidden` and shows the whole talon: it sees hidden cards.

    Cards in `waste` and `columns` carry flags: `goes_up` and `goes_down` (a foundation accepts it),
    `unneeded` (every card that could be built on it is home), `fits_column` (some column accepts it) and
    `takes_run` (some column's leading card could be built on it). A column also has `lead_rank`,
    `lead_colour`, `empty`, `face_up` (count / 13), `face_down` (count / (columns - 1)), `any_face_down`,
    `lead_fits_column`, `lead_fits_waste` (its lead could be built on the waste's top card) and `takes_waste`.

    `"cards"` has shape (cards + 1, 32), and holds what `"full"` does. Row `4 * rank + suit` is that card, its
    twin is 52 rows on, and the last row is the table. Of two twins the first is the one met first among the
    foundations, the columns from the left, any reserve, the talon in drawing order, and the unseen cards. A nearness is
    1 / (1 + the steps away), and 0 for what is past or out of reach.

    | a card's values | content |
    | --- | --- |
    | `rank`, `colour`, `suit`, `goes_up`, `goes_down`, `unneeded`, `takes_run` | as above, wherever the card is |
    | `fits_card`, `fits_gap`, `may_fill` | some column's top card accepts it; a gap does; a gap would |
    | `takes_talon_card` | a seen card that draws can reach could be built on it |
    | `near_up`, `near_second_up`, `near_down` | nearness to its suit's higher Ace pile, the lower one and the King pile |
    | `unseen`, `on_up`, `on_down`, `in_column`, `in_waste`, `in_stock` | where it is: exactly one is 1. The reserve counts as a column, with the number 0 |
    | `uncovered` | it is on top of a column, a foundation or the waste |
    | `leads_run`, `covers_face_down` | it is its column's first face-up card; and lies on a face-down one |
    | `column`, `face_down`, `cards_on_it` | its column's number / 10 and face-down cards / 10; cards on it there / 13 |
    | `this_pass`, `after_redeal`, `near_draw` | draws alone reach it in this pass, or only in the next; its nearness in draws |
    | `talon_place`, `ends_talon`, `on_beat` | its place from the waste's bottom, as a share; it is the last; its place is a multiple of the draw |

    The table's row has a `zero`, the `counts`, the `foundations`, the `gaps` / 10, the rules (`columns` / 10,
    `second_deck`, `two_way`, `draw` / 10, `any_fill`, `unlimited`) and each column's face-down cards / 10.

    ## Rewards

    `"progress"`: 0.5 times the change in the share of cards home, plus 0.5 times the share of the dealt
    face-down cards that the move turned, plus 1 for the win. A won deal returns 2, and a cycle of moves 0.
    `"win"`: 1 for the win and nothing else. The win rate is the measure under both.

    ## Starting state

    `reset(seed=...)` starts a stream of deals from 20,000 to 2**32 - 1, or from the pool `deals`.
    `options={"deal": 17}`, `{"layout": ...}` or `{"game": game}` chooses the cards. They are fixed from then on.
    A layout is a dict, as `Game.from_layout` takes it, or the text of a deal file, such as `json.dumps(layout)`.
    A generator assigned to `np_random` starts a new stream at the next reset that has no seed.
    With `stock="direct"` the reset first draws through any unseen stock and turns the waste over.
    A start with no move at all reports that ending at once, and the first step terminates.

    ## Episode end

    Terminated: "won"; "no_moves" (the mask is empty); "stalled" (the third redeal since a card last moved).
    Truncated: the step limit, which is `Rules.step_limit` unless `max_episode_steps` is given.
    A step after termination changes nothing.

    ## Information

    At reset and at every step: `action_mask`, `is_success`, `illegal_action`, `ending` ("playing" or one
    of the three above) and `deal` (-1 for a layout). With `info="numeric"` the ending is a number: 0 for
    playing, 1 won, 2 no moves, 3 stalled.

    ## Arguments

    - `variant`: a name or a `Rules` record. Each id sets its own.
    - `moves`: "useful" or "all".
    - `observation`: "compact", "full", "open" or "cards".
    - `actions`: "places" or "cards".
    - `reward`: "progress" or "win".
    - `stock`: "draw", or "direct" where passes are unlimited.
    - `forced_moves`: "learn", or "skip": a step then also plays each move that follows while it is useful and
      alone in the mask, and finishes a game with only runs left. It earns their rewards, and counts as one step.
    - `info`: "text" or "numeric".
    - `deals`: training deals to draw from, as numbers or a pool file from `solitaire solve --pool`; or
      "validation", for an env that evaluates. `env.unwrapped.deals` can be given another pool at any time.
    - `on_illegal`: "ignore", or "raise" for debugging.
    - `render_mode`: "ansi", "human" (the terminal, in colour) or "rgb_array".

    ## Version history

    - v0: the first version.
    """  # noqa: E501

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        variant: str | Rules = "gargantua",
        *,
        moves: str = "useful",
        observation: str = "compact",
        reward: str = "progress",
        stock: str = "draw",
        actions: str = "places",
        forced_moves: str = "learn",
        info: str = "text",
        deals: Pool | None = None,
        on_illegal: str = "ignore",
        render_mode: str | None = None,
    ) -> None:
        self.rules = get_rules(variant)
        self.render_mode = check_render_mode(render_mode)
        self._options = Options(moves, observation, reward, stock, forced_moves, info, on_illegal, actions=actions)
        self._setups = self._options.setups(self.rules)
        self.observation_map = observation_map(self.rules, observation)
        self.observation_space, self.action_space = make_spaces(self._setups)
        self._observation_size = observation_size(self._setups)
        self._action_count = action_count(self._setups)
        self._pool = read_pool(self.rules, deals)
        self._deal_stream = np.zeros(1, EPISODE)
        self._seeded = False
        self._game: Game | None = None
        self._terminated = False
        self._illegal_actions = 0

    @property
    def game(self) -> Game:
        """The episode's live `Game`: a move played on it is played in the env."""
        if self._game is None:
            raise gymnasium.error.ResetNeeded("There is no game yet. Call reset() first.")
        return self._game

    @property
    def deals(self) -> Integers | None:
        """The pool that deals are drawn from, or None for all training deals. A new one holds from the next reset."""
        return self._pool.copy() if len(self._pool) else None

    @deals.setter
    def deals(self, pool: Pool | None) -> None:
        self._pool = read_pool(self.rules, pool)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = check_generator(generator)
        self._np_random_seed = -1
        self._seeded = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        chosen = self._chosen_game(read_start(options))
        if seed is not None:
            seed = whole_number("A seed", seed, 0)
            super().reset(seed=seed)
        if seed is not None or not self._seeded:
            self._seed_deals(int(self.np_random.integers(2**63)) if seed is None else seed)
        game = chosen or self._drawn_game()
        game = game_holding(self.rules, positions_of(game).copy(), game.deal, self._options.numbering)
        if self._options.stock == "direct":
            look_through_game_stock(self._setups, positions_of(game))
        self._game = game
        self._terminated = False
        self._illegal_actions = 0
        observation, mask, ending = self._observe()
        if self.render_mode == "human":
            self.render()
        return observation, self._info(game, mask, ending, illegal=False)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        game = self._game or self.game  # the property raises before a reset, and is slower
        if type(action) is np.int64:
            action = operator.index(action)
        if type(action) is not int or not 0 <= action < self._action_count:
            action = whole_number("An action", action, 0, self._action_count - 1)
        if self._terminated:
            observation, mask, ending = self._observe()
            return observation, 0.0, True, False, self._info(game, mask, ending, illegal=True)
        observation = np.empty(self._observation_size, np.float32)
        mask = np.zeros(self._action_count, np.int8)
        reward, illegal, ending = step_game(self._setups, positions_of(game), action, observation, mask)
        if illegal:
            self._note_illegal(action)
        if tally.is_on:
            tally.count_steps(1, self.rules, self._options)
        terminated = ending != PLAYING
        self._terminated = terminated
        if self.render_mode == "human":
            self.render()
        if self._options.observation == "cards":
            observation = observation.reshape(-1, ROW_WIDTH)
        return observation, reward, terminated, False, self._info(game, mask, ending, illegal)

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask as booleans, under the name that sb3-contrib looks for."""
        return self._observe()[1].view(np.bool_)

    def moves_of(self, action: int) -> list[Move]:
        """The plain moves that a legal action makes: one, or with `stock="direct"` some draws and then one."""
        return moves_of_action(self.game, self._options.numbering, action)

    def action_of(self, move: Move | str | Sequence[Move | str]) -> int:
        """The inverse of `moves_of`. The draws before a play from the stock may be left out."""
        return action_in(self.game, self._options.numbering, move)

    @property
    def options(self) -> dict[str, Any]:
        """The options that a `GameBatch` needs to step as this env does, apart from the step limit."""
        return {name: value for name, value in vars(self._options).items() if name not in _OPTIONS_OF_BATCHES}

    def render(self) -> Any:
        return render_view(view_of(self.game), self.render_mode)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_setups"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded_env(state))
        self._setups = self._options.setups(self.rules)

    def _drawn_game(self) -> Game:
        tally.note_pool(self._pool)
        positions = np.zeros(1, POSITION)
        deal = choose_deal(self._deal_stream, self._pool)
        deal_game(self._setups, positions, deal)
        return game_holding(self.rules, positions, deal)

    def _chosen_game(self, start: Start) -> Game | None:
        if start.layout is None and start.game is None:
            return None if start.deal is None else Game(self.rules, start.deal)
        game = game_from_layout(self.rules, start.layout) if start.game is None else check_game(start.game, self.rules)
        check_position_fits(self._setups, positions_of(game))
        tally.note_deals(FROM_LAYOUT if game.deal is None else game.deal)
        return game

    def _seed_deals(self, seed: int) -> None:
        seed_episodes(self._deal_stream, np.zeros(1, np.int64), np.array([seed_word(seed)], np.uint64))
        self._seeded = True

    def _observe(self) -> tuple[Floats, Mask, int]:
        observation = np.empty(self._observation_size, np.float32)
        mask = np.zeros(self._action_count, np.int8)
        ending = observe_game(self._setups, positions_of(self.game), observation, mask)
        return observation.reshape(self.observation_space.shape or -1), mask, ending

    def _note_illegal(self, action: int) -> None:
        if self._options.on_illegal == "raise":
            raise illegal_action_error(action)
        self._illegal_actions += 1
        if self._illegal_actions == ILLEGAL_ACTIONS_BEFORE_WARNING:
            warn_of_ignored_mask()

    def _info(self, game: Game, mask: Mask, ending: int, illegal: bool) -> dict[str, Any]:
        return {
            "action_mask": mask,
            "is_success": ending == WON,
            "illegal_action": illegal,
            "ending": ENDING_NAMES[ending] if self._options.info == "text" else ending,
            "deal": FROM_LAYOUT if game.deal is None else game.deal,
        }
