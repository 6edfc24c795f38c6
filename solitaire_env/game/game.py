"""One game of solitaire, on top of the compiled engine."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_env.engine import batched, episode
from solitaire_env.engine.records import DRAW, MAX_MOVES, NO_MOVE, POSITION, Floats, PackedMove, Records, with_fields_of
from solitaire_env.errors import InputError, brief, whole_number
from solitaire_env.game import tally
from solitaire_env.game.deals import check_deal, seed_word
from solitaire_env.game.layouts import Layout, read_layout, write_layout
from solitaire_env.game.notation import Move, pack_move, plain_moves, unpack_move
from solitaire_env.game.options import (
    USUAL_NUMBERING,
    Numbering,
    Options,
    action_count,
    check_position_fits,
    illegal_action_error,
    make_setup,
    observation_shape,
    observation_size,
)
from solitaire_env.game.rules import Rules, get_rules
from solitaire_env.game.view import View, view_of_position, why_illegal
from solitaire_env.rendering.modes import picture_of, text_board


class Game:
    """A position, what has been seen of it, and the rules. Rewards and step limits belong to the env.

    Args:
        variant: a name from `VARIANTS`, or a `Rules` record.
        deal: the deal number, from 0 to 2**63 - 1.

    Attributes:
        rules: the variant's `Rules`.
        deal: the deal number, or None for a game made from a layout or by `resample`.
    """

    _numbering = USUAL_NUMBERING

    def __init__(self, variant: str | Rules, deal: int = 0) -> None:
        self.rules = get_rules(variant)
        self.deal: int | None = check_deal(deal)
        self._positions = np.zeros(1, POSITION)
        episode.deal_game(self._setups, self._positions, self.deal)
        tally.note_deals(self.deal)

    @classmethod
    def from_layout(cls, variant: str | Rules, layout: Layout) -> "Game":
        """Start from given cards: `{"tableau": [[bottom, ..., top], ...], "stock": [first drawn, ...]}`.

        For a position in mid-game add `face_down` (a count for each column), `waste` (bottom first),
        `foundations` (the top cards, as in `{"up": ["3C"], "down": ["QS"]}`), `redeals` and `idle_redeals`;
        and where the rules have one, `reserve` (bottom first).
        """
        rules = get_rules(variant)
        game = cls.__new__(cls)
        game.rules = rules
        game._positions = read_layout(rules, layout)
        game.deal = None
        tally.note(tally.OWN_STARTS)
        return game

    def layout(self) -> dict[str, Any]:
        """The position as `from_layout` takes it. It shows every card, unseen ones too."""
        return write_layout(self.rules, self._positions.copy()[0])  # another thread may be playing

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
        """Make a move. An illegal one changes nothing and raises an InputError that says why."""
        if not episode.play_game_move(self._setups, self._positions, pack_move(move)):
            raise _refusal(self, move)
        tally.count_steps(1, self.rules)

    def action(self, move: Move | str | Sequence[Move | str]) -> int:
        """The action id for a legal move, in the env or the batch that this game came from, or else in the default one.

        Under `stock="direct"` a draw has no id. Give the play that the draws lead to, with or without them.
        """
        return action_in(self, self._numbering, move)

    def move(self, action: int) -> Move:
        """The legal move that an action id stands for in this position. The inverse of `action`."""
        *draws, move = moves_of_action(self, self._numbering, action)
        if draws:
            raise InputError(f"Action {action} draws before it plays {move}. env.unwrapped.moves_of gives every move.")
        return move

    def key(self) -> int:
        """64 bits that are equal where two games look alike to a player with perfect memory."""
        return episode.game_key(self._setups, self._positions)  # type: ignore[return-value]

    def observation(self, observation: str = "compact") -> Floats:
        """What an env with this `observation` option shows."""
        setups = make_setup(self.rules, observation=observation)
        check_position_fits(setups, self._positions)
        tally.note(f"observation={observation}")
        values = np.empty(observation_size(setups), np.float32)
        episode.observe_game(setups, self._positions, values, np.zeros(action_count(setups), np.int8))
        return values.reshape(observation_shape(setups))

    def copy(self) -> "Game":
        return game_holding(self.rules, self._positions.copy(), self.deal, self._numbering)

    __copy__ = copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _positions=with_fields_of(POSITION, state["_positions"]))
        if self.deal is not None:
            tally.note_held_out(self.deal)

    def resample(self, seed: int = 0) -> "Game":
        """A copy with the unseen cards reshuffled. It depends only on the seed and on what has been seen."""
        positions = self._positions.copy()
        episode.resample_game(self._setups, positions, np.uint64(seed_word(seed)))
        return game_holding(self.rules, positions, None, self._numbering)

    def __str__(self) -> str:
        return text_board(view_of(self))

    def __repr__(self) -> str:
        deal = "" if self.deal is None else f", deal {self.deal}"
        return f"<Game {self.rules.name}{deal}, {self.foundation_cards} of {self.rules.cards} cards home>"

    def _repr_png_(self) -> bytes:
        """The table, for a notebook."""
        picture = io.BytesIO()
        picture_of(view_of(self)).save(picture, "png")
        return picture.getvalue()

    @property
    def _setups(self) -> Records:
        return make_setup(self.rules, "all")


def game_holding(rules: Rules, positions: Records, deal: int | None, numbering: Numbering = USUAL_NUMBERING) -> Game:
    """A game on an array of one POSITION record, which is not copied."""
    game = Game.__new__(Game)
    vars(game).update(rules=rules, deal=deal, _positions=positions, _numbering=numbering)
    return game


def disguised_game(game: Game) -> Game:
    """A copy whose unseen cards are reshuffled, as `disguised` does in a batch."""
    positions = game._positions.copy()
    batched.disguise_positions(game._setups, positions)
    return game_holding(game.rules, positions, None, game._numbering)


def positions_of(game: Game) -> Records:
    """The array of one POSITION record that the game plays on."""
    return game._positions


def view_of(game: Game) -> View:
    return view_of_position(game.rules, positions_of(game).copy()[0])


def packed_moves(game: Game, moves: str, stock: str = "draw") -> list[PackedMove]:
    """The moves in the mask of an env with these options."""
    out = np.empty(MAX_MOVES, np.int64)
    count = episode.list_game_moves(make_setup(game.rules, moves, stock=stock), positions_of(game), out)
    listed: list[PackedMove] = out[:count].tolist()
    return listed


def action_in(game: Game, numbering: Numbering, move: Move | str | Sequence[Move | str]) -> int:
    """The id of a legal move, or of some draws and a play."""
    stock = numbering.stock
    moves: Sequence[Any] = move if isinstance(move, list | tuple) and move else [move]
    *draws, last = moves
    packed = pack_move(last)
    legal = packed_moves(game, "all", stock)
    matches = (each for each in legal if unpack_move(each) == unpack_move(packed))
    for each in matches:
        if not draws or list(map(pack_move, draws)) == [DRAW] * (len(plain_moves(each)) - 1):
            return episode.game_action(numbering.setups(game.rules), positions_of(game), each)
    if draws or (packed == DRAW and stock == "direct"):
        shown = ", ".join(map(str, [*draws, last]))
        one_action = "the fewest draws that reach a card, and its play" if stock == "direct" else "one move"
        raise InputError(f"No action makes {brief(shown)}. Under stock={stock!r} an action is {one_action}.")
    raise _refusal(game, last)


def moves_of_action(game: Game, numbering: Numbering, action: int) -> list[Move]:
    """The plain moves that a legal action makes."""
    setups = numbering.setups(game.rules)
    action = whole_number("An action", action, 0, action_count(setups) - 1)
    packed = episode.game_move(setups, positions_of(game), action)
    if packed == NO_MOVE:
        raise illegal_action_error(action)
    return plain_moves(packed)


def moves_in_step(game: Game, options: Options, action: int) -> list[Move]:
    """Every move that a step with this action makes: none if it is illegal, and any forced ones after it."""
    try:
        moves = moves_of_action(game, options.numbering, action)
    except InputError:
        return []
    if options.forced_moves != "skip":
        return moves
    ahead = game.copy()
    unplayed = list(moves)
    while unplayed:
        for move in unplayed:
            ahead.play(move)
        forced = episode.forced_game_move(options.setups(game.rules), positions_of(ahead))
        unplayed = [] if forced == NO_MOVE else plain_moves(forced)
        moves += unplayed
    return moves


def check_game(game: Any, rules: Rules) -> Game:
    if not isinstance(game, Game):
        raise InputError(f"Give a Game, such as Game({rules.name!r}, 17) or env.unwrapped.game, not {brief(game)}")
    if game.rules != rules:
        raise InputError(f"This is a game of {game.rules.name}, where {rules.name} is played. Keep to one variant.")
    return game


def _refusal(game: Game, move: Move | str) -> InputError:
    move = unpack_move(pack_move(move))
    reason = "the game is won" if game.won else why_illegal(view_of(game), move)
    return InputError(f"Cannot play {move}: {reason}.")
