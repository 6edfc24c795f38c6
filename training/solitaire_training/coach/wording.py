"""Moves, lines and their reasons, in plain words."""

import itertools
from collections.abc import Iterator, Sequence

from solitaire_agents.maxims.traits import traits_of
from solitaire_env import Game, Move
from solitaire_training.coach.lines import DRAW, after, is_looking_free, positions, unseen_count

_PLACES = {"w": "the waste", "up": "the Ace pile", "down": "the King pile"}
_SUITS = str.maketrans({"C": "♣", "D": "♦", "H": "♥", "S": "♠", "T": "10"})
_MOST_NAMED = 3


def describe(moves: Sequence[Move], most: int | None = None) -> str:
    """A line in notation, such as "draw x3, 7H:w-t2". After `most` parts it counts the rest."""
    groups = [list(same) for _, same in itertools.groupby(moves)]
    parts = [f"{same[0]}{f' x{len(same)}' * (len(same) > 1)}" for same in groups[:most]]
    left = sum(map(len, groups[len(parts) :]))
    return ", ".join(parts) + f" and {left} more" * bool(left)


def in_words(move: Move) -> str:
    """Such as "7♥ from the waste to column 2"."""
    if move.card is None or move.source is None or move.target is None:
        return "a draw"
    return f"{move.card.translate(_SUITS)} from {_place(move.source)} to {_place(move.target)}"


def _place(place: str | None) -> str:
    return _PLACES.get(str(place)) or f"column {str(place)[1:]}"


def reason_for(game: Game, line: Sequence[Move]) -> str:
    """What a line is after, what it does on the way, and what it leaves undone. It names no unseen card."""
    if list(line) == [DRAW] and is_looking_free(game):
        return "Looking costs nothing here, so see the whole stock before you move a card."
    steps = [(move, traits_of(before, move)) for before, move in zip(positions(game, line), line, strict=False)]
    aim = _aim(game, line, steps[-1][1])
    if after(game, line).won:
        return aim
    means, restraint = list(_means(steps)), _restraint(after(game, line[:-1]), line)
    return " ".join([aim, *[f"It {_listed(means)}."] * bool(means), *restraint])


def _aim(game: Game, line: Sequence[Move], last: dict[str, int]) -> str:
    end = after(game, line)
    if end.won:
        return "Wins, whatever the unseen cards are." if unseen_count(game) else "Wins: every card is known."
    if last["turns_card"]:
        depth = last["source_depth"]
        which = "the last face-down card" if depth == 1 else f"one of the {depth} face-down cards"
        return f"Turns {which} in {_place(line[-1].source)}{', the deepest' * (last['deepest'] and depth > 1)}."
    if line[-1] == DRAW:
        return "Draws, to see a new card." if unseen_count(end) < unseen_count(game) else "Draws on through the stock."
    return "Uncovers the waste's next card." if last["from_waste"] and last["waste"] > 1 else "Turns no new card."


def _means(steps: Sequence[tuple[Move, dict[str, int]]]) -> Iterator[str]:
    def cards(trait: str) -> str:
        names = list(dict.fromkeys(str(move.card) for move, traits in steps if traits[trait]))
        return f"{len(names)} cards" if len(names) > _MOST_NAMED else _listed(names)

    for trait, phrase in (
        ("from_foundation", "takes {} back from the foundations"),
        ("from_waste", "gets {} out of the waste"),
        ("to_foundation", "sends {} home"),
        ("to_gap", "fills a gap with {}"),
    ):
        if names := cards(trait):
            yield phrase.format(names)
    if emptied := list(dict.fromkeys(_place(move.source) for move, traits in steps if traits["empties_column"])):
        yield f"empties {_listed(emptied)}"


def _restraint(before_last: Game, line: Sequence[Move]) -> list[str]:
    """The tempting move that the line does not make."""
    moved = {move.card for move in line}
    left = [
        (move, traits_of(before_last, move)) for move in before_last.legal_moves() if move.card not in moved | {None}
    ]
    for move, traits in left:
        if traits["from_waste"] and line[-1] == DRAW:
            return [f"It leaves {move.card} in the waste, although that could be played."]
    for move, traits in left:
        if traits["from_column"] and traits["to_foundation"] and traits["needed"]:
            return [f"It keeps {move.card} in play, where a card can still be built on it."]
    return []


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def kind_of_mistake(game: Game, played: Move, better: Sequence[Move]) -> str:
    """In words that fit any game, so that a player's mistakes can be added up."""
    did, missed = traits_of(game, played), traits_of(game, better[0]) if better else None
    kinds = {
        "Moving a card before the stock had been seen": list(better) == [DRAW] and is_looking_free(game),
        "Drawing past a waste card that should be played": played == DRAW and missed and missed["from_waste"],
        "Drawing while the columns had a better play": played == DRAW,
        "Taking a card back from a foundation": did["from_foundation"],
        "Sending a card to a King pile too soon": did["to_down"],
        "Sending a card to an Ace pile too soon": did["to_up"],
        "Filling a gap too soon, or with the wrong card": did["to_gap"],
        "Playing a waste card too soon, or to the wrong place": did["from_waste"],
        "Turning a card too soon, or in the wrong column": did["turns_card"],
        "Emptying a column to no purpose": did["empties_column"],
    }
    return next((kind for kind, fits in kinds.items() if fits), "Shifting a run to a worse place")
