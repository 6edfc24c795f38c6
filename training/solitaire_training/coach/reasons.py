"""Why one line is better than another. Every statement is read off the two lines' effects."""

from collections import Counter
from collections.abc import Iterator, Sequence

from solitaire_env import Move
from solitaire_env.game import RANK_NAMES, view_of
from solitaire_training.coach.effects import RED_SUITS, SEE_STOCK, TURN, WIN, Effects, children_of, effects_of
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.lines import DRAW, is_free_look, unseen_count
from solitaire_training.coach.wording import counted, listed

_MOST_CARDS_NAMED = 3
_MOST_DIFFERENCES = 3
_FEWEST_MORE_PLACES = 2
_RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King"


def aim_of(position: InformationSet, line: Sequence[Move]) -> str:
    """A sentence on what a line is after. It names no unseen card."""
    game = position.game
    if is_free_look(game, line):
        return "Looking costs nothing here, so see the whole stock before you move a card."
    effects = effects_of(position, line)
    if effects.aim == WIN:
        return "Wins: only one card is unseen, so it is known." if unseen_count(game) else "Wins: every card is known."
    if effects.aim == SEE_STOCK:
        return "Draws, to see a new card."
    if effects.aim == TURN:
        if effects.depth == 1:
            return f"Turns the last face-down card in column {effects.column}."
        aim = f"Turns one of the {effects.depth} face-down cards in column {effects.column}"
        is_deepest = sum(depth >= effects.depth for depth in view_of(game).face_down) == 1
        return f"{aim}, the deepest." if is_deepest else f"{aim}."
    if position.has_forgotten_cards and len({view_of(end).waste[-1:] for end in position.after(line).games}) > 1:
        return "Draws to a forgotten card." if line[-1] == DRAW else "Uncovers a forgotten card in the waste."
    return "Shows no new card."


def contrast(position: InformationSet, better: Sequence[Move], worse: Sequence[Move], lead_in: str) -> str:
    """A sentence on what the better line does and the worse does not. `lead_in` is such as "Unlike that line, it"."""
    differences = list(_differences(effects_of(position, better), effects_of(position, worse)))
    if not differences:
        return "The two differ only in where the cards end up."
    *firsts, last = differences[:_MOST_DIFFERENCES]
    if not firsts:
        return f"{lead_in} {last}."
    comma = "; " if any("," in each for each in [*firsts, last]) else ", "
    return f"{lead_in} {comma.join(firsts)}{comma}and {last}."


def _differences(ours: Effects, theirs: Effects) -> Iterator[str]:
    """What is true of our line and false of theirs, the most telling first."""
    if ours.aim == WIN and theirs.aim != WIN:
        yield "wins by force"
        return
    yield from _difference_in_aim(ours, theirs)
    yield from _differences_in_cards(ours, theirs)
    yield from _differences_in_the_reserve(ours, theirs)
    if ours.gaps > theirs.gaps:
        yield f"ends with {counted(ours.gaps, 'empty column')}"
    if ours.limited_draws < theirs.limited_draws and ours.target == theirs.target:
        yield f"saves {counted(theirs.limited_draws - ours.limited_draws, 'draw')}"
    if ours.unseen_with_a_place >= theirs.unseen_with_a_place + _FEWEST_MORE_PLACES:
        yield f"leaves a card to build on for {ours.unseen_with_a_place} unseen cards, not {theirs.unseen_with_a_place}"


def _difference_in_aim(ours: Effects, theirs: Effects) -> Iterator[str]:
    if ours.target == theirs.target:
        return
    if ours.aim == TURN and theirs.aim != TURN:
        yield "turns a card now"
    elif ours.aim == TURN and ours.depth > theirs.depth:
        yield f"digs where {ours.depth} cards lie face down, not {theirs.depth}"
    elif ours.aim == TURN:
        yield f"digs in column {ours.column}, not {theirs.column}"
    elif theirs.aim == TURN:
        yield f"leaves the face-down cards in column {theirs.column} for later"
    elif ours.aim == SEE_STOCK:
        yield "shows a new card"
    else:
        yield "leaves the unseen cards in the stock for later"


def _differences_in_cards(ours: Effects, theirs: Effects) -> Iterator[str]:
    played = _beyond(ours.from_waste, theirs.from_waste)
    spared = _beyond(theirs.from_waste, ours.from_waste)
    taken_back = _beyond(ours.taken_back, theirs.taken_back)
    left_home = _beyond(theirs.taken_back, ours.taken_back)
    not_sent = [card for card in _beyond(theirs.sent_home, ours.sent_home) if card not in spared]
    holders = [card for card in not_sent if card in ours.holders and card not in theirs.holders]

    if len(holders) == 1:
        yield f"keeps {holders[0]} in play to hold {_a_child_of(holders[0])}"
    elif holders:
        yield f"keeps {_named(holders)} in play to build on"
    if taken_back:
        yield f"takes {_named(taken_back)} back from the foundations"
    if played:
        yield f"plays {_named(played)} from the waste"
    if spared:
        yield f"leaves {_named(spared)} in the stock or waste"
    sent_up = _beyond(ours.sent_to["up"], theirs.sent_to["up"])
    if sent_up:
        is_choice_of_pile = any(card in theirs.sent_to["down"] for card in sent_up)
        yield f"sends {_named(sent_up)} {'to an Ace pile' if is_choice_of_pile else 'home'}"
    sent_down = _beyond(ours.sent_to["down"], theirs.sent_to["down"])
    if sent_down:
        yield f"sends {_named(sent_down)} to a King pile"
    if left_home:
        yield f"leaves {_named(left_home)} on the foundations"
    if not_sent and not holders:
        yield f"does not send {_named(not_sent)} home"


def _differences_in_the_reserve(ours: Effects, theirs: Effects) -> Iterator[str]:
    statements = {
        "puts {} in the reserve": _beyond(ours.reserved, theirs.reserved),
        "keeps {} out of the reserve": _beyond(theirs.reserved, ours.reserved),
        "takes {} from the reserve": _beyond(ours.unreserved, theirs.unreserved),
        "leaves {} in the reserve": _beyond(theirs.unreserved, ours.unreserved),
    }
    for statement, cards in statements.items():
        if cards:
            yield statement.format(_named(cards))


def _beyond(cards: Counter[str], others: Counter[str]) -> list[str]:
    """The cards that the others lack. With two decks, that may be only a second copy."""
    return [f"a second {card}" if card in others else card for card in cards - others]


def _named(cards: Sequence[str]) -> str:
    if len(cards) > _MOST_CARDS_NAMED:
        return f"{cards[0]}, {cards[1]} and others"
    return listed(cards)


def _a_child_of(card: str) -> str:
    """Such as "a red Six"."""
    child = children_of(card)[0]
    colour = "red" if child[1] in RED_SUITS else "black"
    return f"a {colour} {_RANK_WORDS.split()[RANK_NAMES.index(child[0])]}"
