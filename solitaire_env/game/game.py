"""One game of solitaire, on top of the compiled engine."""

from typing import Any

import numpy as np

from solitaire_env.engine import single
from solitaire_env.engine.moves import NO_MOVE, PackedMove
from solitaire_env.engine.records import MAX_MOVES, POSITION, Floats, Records
from solitaire_env.errors import InputError
from solitaire_env.game.checks import whole_number
from solitaire_env.game.deals import check_deal, seed_word
from solitaire_env.game.explain import why_illegal
from solitaire_env.game.layouts import Layout, read_layout, write_layout
from solitaire_env.game.notation import Move, pack_move, unpack_move
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.game.setup import action_count, check_position_fits, make_setup, observation_size
from solitaire_env.game.view import View, view_of_position
from solitaire_env.rendering.text import text_board


class Game:
    """A position, what has been seen of it, and the rules. Rewards and step limits belong to the env.

    Args:
        variant: a name from `VARIANTS`, or a `Rules` record.
        deal: the deal number, from 0 to 2**63 - 1.

    Attributes:
        rules: the variant's `Rules`.
        deal: the deal number, or None for a game made from a layout or by `resample`.
    """

    def __init__(self, variant: str | Rules, deal: int = 0) -> None:
        self.rules = get_rules(variant)
        self.deal: int | None = check_deal(deal)
        self._positions = np.zeros(1, POSITION)
        single.deal_game(self._setups, self._positions, self.deal)

    @classmethod
    def from_layout(cls, variant: str | Rules, layout: Layout) -> "Game":
        """Start from given cards: `{"tableau": [[bottom, ..., top], ...], "stock": [first drawn, ...]}`.

        For a position in mid-game add `face_down` (a count for each column), `waste` (bottom first),
        `foundations` (the top cards, as in `{"up": ["3C"], "down": ["QS"]}`), `redeals` and `idle_redeals`.
        """
        rules = get_rules(variant)
        game = cls.__new__(cls)
        game.rules, game._positions, game.deal = rules, read_layout(rules, layout), None
        return game

    def layout(self) -> dict[str, Any]:
        """The position as `from_layout` takes it. It shows every card, unseen ones too."""
        return write_layout(self.rules, self._positions[0])

    @property
    def won(self) -> bool:
        return self.foundation_cards == self.rules.cards

    @property
    def foundation_cards(self) -> int:
        position = self._positions[0]
        return sum(int(position[piles]).bit_count() for piles in ("up", "up_twice", "down"))

    @property
    def face_down_cards(self) -> int:
        return int(self._positions[0]["face_down_total"])

    @property
    def idle_redeals(self) -> int:
        """Redeals since a card last moved. The env ends an episode at the third."""
        return int(self._positions[0]["idle_redeals"])

    def legal_moves(self) -> list[Move]:
        """Every move that the rules allow."""
        return list(map(unpack_move, packed_moves(self, "all")))

    def useful_moves(self) -> list[Move]:
        """The moves in the env's default mask."""
        return list(map(unpack_move, packed_moves(self, "useful")))

    def play(self, move: Move | str) -> None:
        """Make a move. An illegal one changes nothing and raises a ValueError that says why."""
        single.play_game_move(self._setups, self._positions, self._checked(move))

    def action(self, move: Move | str) -> int:
        """The env's action id for a legal move."""
        return single.game_action(self._setups, self._positions, self._checked(move))

    def move(self, action: int) -> Move:
        """The legal move that an action id stands for in this position."""
        action = whole_number("An action", action, 0, action_count(self._setups) - 1)
        packed = single.game_move(self._setups, self._positions, action)
        if packed == NO_MOVE:
            raise InputError(f"Action {action} is no legal move here. Choose among those in the action mask.")
        return unpack_move(packed)

    def observation(self, observation: str = "compact") -> Floats:
        """What an env with this `observation` option shows."""
        setups = make_setup(self.rules, observation=observation)
        check_position_fits(setups, self._positions)
        values = np.empty(observation_size(setups), np.float32)
        single.observe_game(setups, self._positions, values, np.zeros(action_count(setups), np.int8))
        return values

    def copy(self) -> "Game":
        return game_holding(self.rules, self._positions.copy(), self.deal)

    __copy__ = copy

    def resample(self, seed: int = 0) -> "Game":
        """A copy with the unseen cards reshuffled. It depends only on the seed and on what has been seen."""
        positions = self._positions.copy()
        single.resample_game(self._setups, positions, np.uint64(seed_word(seed)))
        return game_holding(self.rules, positions, None)

    def __str__(self) -> str:
        return text_board(view_of(self))

    def __repr__(self) -> str:
        deal = "" if self.deal is None else f", deal {self.deal}"
        return f"<Game {self.rules.name}{deal}, {self.foundation_cards} of {self.rules.cards} cards home>"

    @property
    def _setups(self) -> Records:
        return make_setup(self.rules, "all")

    def _checked(self, move: Move | str) -> PackedMove:
        packed = pack_move(move)
        if packed not in packed_moves(self, "all"):
            move = unpack_move(packed)
            reason = "the game is won" if self.won else why_illegal(view_of(self), move)
            raise InputError(f"Cannot play {move}: {reason}.")
        return packed


def game_holding(rules: Rules, positions: Records, deal: int | None) -> Game:
    """A game on an array of one POSITION record, which is not copied."""
    game = Game.__new__(Game)
    vars(game).update(rules=rules, deal=deal, _positions=positions)
    return game


def positions_of(game: Game) -> Records:
    """The array of one POSITION record that the game plays on."""
    return game._positions


def view_of(game: Game) -> View:
    return view_of_position(game.rules, positions_of(game)[0])


def packed_moves(game: Game, moves: str, stock: str = "draw") -> list[PackedMove]:
    """The moves in the mask of an env with these options."""
    out = np.empty(MAX_MOVES, np.int64)
    count = single.list_game_moves(make_setup(game.rules, moves, stock=stock), positions_of(game), out)
    listed: list[PackedMove] = out[:count].tolist()
    return listed
