"""One game of Bisley, with the methods of `Game` for playing."""

import contextlib
import hashlib
import io
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from solitaire_env.bisley.board import picture_of, text_board
from solitaire_env.bisley.rules import (
    BISLEY,
    DEALT_SIZES,
    DOWN,
    STEP_TO,
    TARGETS,
    UP,
    Pattern,
    Play,
    Position,
    Release,
    dealt,
    useful_plays,
)
from solitaire_env.engine.cardsets import DECK, RANKS, SUITS
from solitaire_env.engine.episode import WIN_REWARD
from solitaire_env.engine.records import Floats
from solitaire_env.errors import InputError, brief, one_of, whole_number
from solitaire_env.game.deals import check_deal
from solitaire_env.game.layouts import PLAIN_DATA, Layout, Source, read_cards
from solitaire_env.game.notation import CARD_NAMES, CARDS, Move, parse_card
from solitaire_env.game.options import illegal_action_error
from solitaire_env.game.rules import BISLEY_REFUSAL, is_bisley
from solitaire_env.game.tally import count_steps

ACTION_COUNT = DECK * len(TARGETS)
_FOUNDATIONS = {UP: "up", DOWN: "down"}


class BisleyGame:
    """A position of Bisley. Nothing in it is hidden. Its methods do what those of `Game` do.

    Attributes:
        deal: the deal number, or None for a game made from a layout.
    """

    rules = BISLEY
    face_down_cards = 0

    def __init__(self, deal: int = 0) -> None:
        self.deal: int | None = check_deal(deal)
        self._position = dealt(self.deal)

    @classmethod
    def from_layout(cls, layout: Layout) -> "BisleyGame":
        """Start from `{"tableau": [[bottom, ..., top], ...]}`, and in mid-game the tops of the `foundations`."""
        return game_holding(read_layout(layout), None)

    def layout(self) -> dict[str, Any]:
        return write_layout(self._position)

    @property
    def won(self) -> bool:
        return not any(self._position.columns)

    @property
    def foundation_cards(self) -> int:
        return sum(self._position.up) + sum(self._position.down)

    def legal_moves(self) -> list[Move]:
        return [self._move_of(play) for play in self._position.legal_plays()]

    def useful_moves(self) -> list[Move]:
        """The moves in the env's default mask, which allows no cycle."""
        return [self._move_of(play) for play in useful_plays(self._position)]

    def play(self, move: Move | str) -> None:
        """Make a move. An illegal one changes nothing and raises an InputError that says why."""
        self._position.make(self._play_of(move))

    def action(self, move: Move | str) -> int:
        return action_of(self._play_of(move))

    def move(self, action: int) -> Move:
        play = play_of(action)
        if play not in self._position.legal_plays():
            raise illegal_action_error(action)
        return self._move_of(play)

    def key(self) -> int:
        return int.from_bytes(hashlib.blake2b(repr(self._position).encode(), digest_size=8).digest(), "little")

    def observation(self) -> Floats:
        return observe(self._position)

    def copy(self) -> "BisleyGame":
        return game_holding(self._position.copy(), self.deal)

    __copy__ = copy

    def resample(self, seed: int = 0) -> "BisleyGame":
        """A copy, as no card is unseen."""
        return game_holding(self._position.copy(), None)

    def __str__(self) -> str:
        return text_board(self.layout())

    def __repr__(self) -> str:
        deal = "" if self.deal is None else f", deal {self.deal}"
        return f"<Game bisley{deal}, {self.foundation_cards} of {DECK} cards home>"

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        picture_of(self.layout()).save(picture, "png")
        return picture.getvalue()

    @property
    def _positions(self) -> NoReturn:
        """Code for the compiled engine asks a game for this, so all of it refuses Bisley in plain words."""
        raise InputError(BISLEY_REFUSAL)

    def _move_of(self, play: Play) -> Move:
        tops = self._position.tops()
        target = _FOUNDATIONS.get(play.target) or f"t{tops[play.card + STEP_TO[play.target]] + 1}"
        return Move(CARD_NAMES[play.card], f"t{tops[play.card] + 1}", target)

    def _play_of(self, move: Move | str) -> Play:
        move = Move.parse(str(move))
        for play in self._position.legal_plays():
            if CARD_NAMES[play.card] == move.card and self._move_of(play) == move:
                return play
        reason = "the game is won" if self.won else _why_illegal(self._position, move)
        raise InputError(f"Cannot play {move}: {reason}.")


def game_holding(position: Position, deal: int | None) -> BisleyGame:
    game = BisleyGame.__new__(BisleyGame)
    vars(game).update(deal=deal, _position=position)
    return game


def mask_of(game: BisleyGame, is_useful: bool) -> NDArray[np.bool_]:
    plays = useful_plays(game._position) if is_useful else game._position.legal_plays()
    mask = np.zeros(ACTION_COUNT, np.bool_)
    mask[list(map(action_of, plays))] = True
    return mask


def ending_of(game: BisleyGame, mask: NDArray[np.bool_]) -> str:
    if mask.any():
        return "playing"
    return "won" if game.won else "no_moves"


def play_for_reward(game: BisleyGame, play: Play, rewards_progress: bool) -> float | None:
    """None means that the play is illegal, and has changed nothing."""
    count_steps(1, BISLEY)
    if play not in game._position.legal_plays():
        return None
    game._position.make(play)
    reward = WIN_REWARD if game.won else 0.0
    if rewards_progress and play.goes_home:
        reward += 1 / sum(DEALT_SIZES)
    return reward


def pattern_of(game: BisleyGame) -> Pattern:
    return Pattern.of(game._position)


def play_release(game: BisleyGame, release: Release) -> list[Move]:
    """Make a release of the game's pattern, with the shifts that it needs, and return the moves."""
    moves = []
    for play in [*pattern_of(game).shifts_for(release, game._position), release]:
        moves.append(game._move_of(play))
        game.play(moves[-1])
    return moves


def action_of(play: Play) -> int:
    return play.card * len(TARGETS) + play.target


def play_of(action: int) -> Play:
    return Play(*divmod(whole_number("An action", action, 0, ACTION_COUNT - 1), len(TARGETS)))


def _why_illegal(position: Position, move: Move) -> str:
    columns = {f"t{index}": column for index, column in enumerate(position.columns, 1)}
    if move.card is None or {"w", "r"} & {move.source, move.target}:
        return "Bisley has no stock, waste or reserve"
    if move.source not in columns:
        return "a card never leaves a foundation"
    card = CARDS[move.card]
    if columns[move.source][-1:] != [card]:
        return f"{move.card} is not on top of {move.source}, and cards move one at a time"
    if move.target not in columns:
        needed = position.next_up(card % SUITS) if move.target == "up" else position.next_down(card % SUITS)
        return f"that suit's foundation needs {CARD_NAMES[needed]} next"
    if move.target == move.source:
        return "it has to go somewhere else"
    if not columns[move.target]:
        return "an empty column stays empty"
    return f"{CARD_NAMES[columns[move.target][-1]]} takes only a card of its suit, one rank higher or lower"


# Turn a layout of Bisley into a position, and back.

_KEYS = ("tableau", "foundations", "stock", "waste", "face_down", "variant", "format", "version")


def read_layout(layout: Layout, source: Source = PLAIN_DATA) -> Position:
    """The Aces are on their foundations, whether or not the layout says so."""
    _check_keys(layout, source)
    piles = read_cards(BISLEY, {**layout, "foundations": _with_aces(layout.get("foundations") or {})}, source)
    position = Position([piles[f"t{index + 1}"] for index in range(BISLEY.columns)], [1] * SUITS, [0] * SUITS)
    for top in piles["up"]:
        rank, suit = divmod(top, SUITS)
        position.up[suit] = rank + 1
    for top in piles["down"]:
        rank, suit = divmod(top, SUITS)
        position.down[suit] = RANKS - rank
    return position


def write_layout(position: Position) -> dict[str, Any]:
    up = [position.next_up(suit) - SUITS for suit in range(SUITS)]
    down = [position.next_down(suit) + SUITS for suit in range(SUITS) if position.down[suit]]
    return {
        "tableau": [_names(column) for column in position.columns],
        "foundations": {"up": _names(up), "down": _names(down)},
    }


def _names(cards: list[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def _check_keys(layout: Any, source: Source) -> None:
    if not isinstance(layout, Mapping) or "tableau" not in layout:
        raise InputError(f"A layout of Bisley is a dict with a 'tableau' of 13 columns, not {brief(layout)}")
    for key in layout:
        one_of("layout key", key, _KEYS)
    if not is_bisley(layout.get("variant", BISLEY)):
        raise source.error(f"The layout is for {brief(layout['variant'])}, not bisley.", "variant")
    for key in ("stock", "waste", "face_down"):
        value = layout.get(key) or []
        if not isinstance(value, list | tuple) or any(value):
            raise source.error(f"Bisley has no {key.replace('_down', '-down cards')}. Leave that out.", key)


def _with_aces(foundations: Any) -> Any:
    """Whatever is malformed is left for `read_cards` to explain."""
    with contextlib.suppress(InputError, AttributeError, TypeError):
        tops = list(foundations.get("up", []))
        suits = {parse_card(top) % SUITS for top in tops}
        return {**foundations, "up": tops + [CARD_NAMES[ace] for ace in range(SUITS) if ace not in suits]}
    return foundations


# Write a position of Bisley as an observation. `BisleyEnv` documents every value.


class CardValues(NamedTuple):
    on_up: float = 0
    on_down: float = 0
    column: float = 0
    near_top: float = 0
    near_bottom: float = 0
    uncovered: float = 0
    goes_home: float = 0
    on_neighbour: float = 0
    covers_homeward: float = 0


OBSERVATION_SIZE = DECK * len(CardValues._fields)
_ON_UP = CardValues(on_up=1)
_ON_DOWN = CardValues(on_down=1)


def observe(position: Position) -> Floats:
    next_up = [position.next_up(suit) for suit in range(SUITS)]
    homeward = {*next_up, *(position.next_down(suit) for suit in range(SUITS))}
    rows = [_ON_UP if card < next_up[card % SUITS] else _ON_DOWN for card in range(DECK)]
    for number, column in enumerate(position.columns, 1):
        covers_homeward = False
        for under, card in enumerate(column):
            on_it = len(column) - 1 - under
            rows[card] = CardValues(
                column=number / BISLEY.columns,
                near_top=1 / (1 + on_it),
                near_bottom=1 / (1 + under),
                uncovered=on_it == 0,
                goes_home=card in homeward,
                on_neighbour=under > 0 and abs(card - column[under - 1]) == SUITS,
                covers_homeward=covers_homeward,
            )
            covers_homeward |= card in homeward
    return np.array(rows, np.float32).ravel()
