"""Why one line is better than another. Every statement is read off what the lines come to."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from solitaire_env import Game, Move
from solitaire_env.game import PLACES, RANK_NAMES, View, view_of
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.lines import (
    DRAW,
    FOUNDATIONS,
    RESERVE,
    after,
    counted,
    is_free_look,
    listed,
    unseen_count,
    unseen_in_stock,
)

WIN, TURN, SEE_STOCK, NOTHING = "win", "turn", "see stock", "nothing"
RED_SUITS, BLACK_SUITS = "DH", "CS"
_MOST_CARDS_NAMED = 3
_MOST_DIFFERENCES = 3
_FEWEST_MORE_PLACES = 2
_RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King"
MISTAKE_KINDS = {
    "stock-unseen": "Moving a card before the stock had been seen",
    "draw-past-waste": "Drawing past a waste card that should be played",
    "draw-past-columns": "Drawing while the table had a better play",
    "take-back": "Taking a card back from a foundation",
    "king-pile": "Sending a card to a King pile too soon",
    "ace-pile": "Sending a card to an Ace pile too soon",
    "reserve": "Putting a King in the reserve, or taking one out, when another play was better",
    "gap": "Filling a gap too soon, or with the wrong card",
    "waste-card": "Playing a waste card too soon, or to the wrong place",
    "turn": "Turning a card too soon, in the wrong column, or by the wrong move",
    "empty-column": "Clearing out a column too soon, or onto the wrong card",
    "shift": "Shifting part of a run when another play was better",
}


@dataclass(frozen=True)
class Effects:
    """None of it rests on an unseen card."""

    aim: str  # WIN, TURN, SEE_STOCK or NOTHING
    column: int | None  # in which it turns a card, from 1
    depth: int  # the face-down cards in that column beforehand
    from_waste: Counter[str]
    sent_to: dict[str, Counter[str]]  # the cards that end up on each kind of foundation
    taken_back: Counter[str]
    reserved: Counter[str]  # the cards that end up in the reserve, and were not there
    unreserved: Counter[str]  # the other way round
    limited_draws: int  # 0 where passes are unlimited
    gaps: int  # at the end
    holders: frozenset[str]  # face-up cards at the end that can hold a card which is not yet home
    unseen_with_a_place: int  # the unseen cards that could be built on a column at the end

    @property
    def sent_home(self) -> Counter[str]:
        return self.sent_to["up"] + self.sent_to["down"]

    @property
    def target(self) -> Hashable:
        """Equal for lines that end by showing the same unseen card."""
        return self.aim, self.column

    @property
    def idea(self) -> Hashable:
        """Equal for lines that differ only in the order of their moves, or in which column takes a card."""
        piles = (self.from_waste, self.sent_to["up"], self.sent_to["down"], self.taken_back)
        cards = [frozenset(pile.items()) for pile in (*piles, self.reserved, self.unreserved)]
        return self.target, *cards, self.limited_draws, self.gaps


def effects_of(position: InformationSet, line: Sequence[Move]) -> Effects:
    start = position.game
    end = after(start, line)
    start_view = position.view
    end_view = view_of(end)
    turned = turned_column(start_view, end_view)
    if end.won:
        aim = WIN
    elif turned is not None:
        aim = TURN
    elif unseen_in_stock(end) < unseen_in_stock(start):
        aim = SEE_STOCK
    else:
        aim = NOTHING

    piles = (*FOUNDATIONS, RESERVE)
    arrived = {pile: Counter(str(move.card) for move in line if move.target == pile) for pile in piles}
    left = {pile: Counter(str(move.card) for move in line if move.source == pile) for pile in piles}
    # The card that has just turned is a stand-in, so its column is left out.
    runs = [run for index, run in enumerate(end_view.face_up) if run and index != turned]
    wanted = {child for run in runs for child in children_of(run[-1])}
    unseen = position.unseen_cards
    return Effects(
        aim=aim,
        column=turned + 1 if aim == TURN and turned is not None else None,
        depth=0 if turned is None else start_view.face_down[turned],
        from_waste=Counter(str(move.card) for move in line if move.source == "w"),
        sent_to={pile: arrived[pile] - left[pile] for pile in FOUNDATIONS},
        taken_back=(left["up"] + left["down"]) - (arrived["up"] + arrived["down"]),
        reserved=arrived[RESERVE] - left[RESERVE],
        unreserved=left[RESERVE] - arrived[RESERVE],
        limited_draws=0 if start.rules.passes is None else line.count(DRAW),
        gaps=end_view.face_up.count(()),
        holders=frozenset(card for run in runs for card in run if _is_still_needed(card, end_view)),
        unseen_with_a_place=sum(unseen[card] for card in wanted),
    )


def turned_column(before: View, now: View) -> int | None:
    """The index of the column in which a card has turned."""
    counts = enumerate(zip(before.face_down, now.face_down, strict=True))
    return next((index for index, (was, left) in counts if left < was), None)


def children_of(card: str) -> list[str]:
    """The cards worth building on this one. An Ace never is, as it can always go home."""
    rank = RANK_NAMES.index(card[0])
    if rank <= RANK_NAMES.index("2"):
        return []
    return [RANK_NAMES[rank - 1] + suit for suit in (BLACK_SUITS if card[1] in RED_SUITS else RED_SUITS)]


def _is_still_needed(card: str, view: View) -> bool:
    return any(_copies_home(child, view) < view.rules.decks for child in children_of(card))


def _copies_home(card: str, view: View) -> int:
    rank = RANK_NAMES.index(card[0])
    copies = 0
    for pile in view.foundations:
        if pile.top and pile.suit == card[1]:
            top = RANK_NAMES.index(pile.top[0])
            copies += rank <= top if pile.direction == "up" else rank >= top
    return copies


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
        is_deepest = sum(depth >= effects.depth for depth in position.view.face_down) == 1
        return f"{aim}, the deepest." if is_deepest else f"{aim}."
    if position.shows_a_card(line):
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


def kind_of_mistake(game: Game, played: Move, better: Sequence[Move]) -> str:
    """One of the sentences in MISTAKE_KINDS."""
    if is_free_look(game, better):
        key = "stock-unseen"
    elif played == DRAW:
        key = "draw-past-waste" if better and better[0].source == "w" else "draw-past-columns"
    else:
        key = _kind_of_card_move(game, played)
    return MISTAKE_KINDS[key]


def _kind_of_card_move(game: Game, move: Move) -> str:
    """The first kind that fits."""
    runs = view_of(game).face_up
    if move.source in FOUNDATIONS:
        return "take-back"
    if move.target in FOUNDATIONS:
        return "king-pile" if move.target == "down" else "ace-pile"
    if RESERVE in (move.source, move.target):
        return "reserve"
    if not runs[PLACES[str(move.target)]]:
        return "gap"
    if move.source == "w":
        return "waste-card"
    if after(game, [move]).face_down_cards < game.face_down_cards:  # in Moving Left, maybe in another column
        return "turn"
    return "empty-column" if runs[PLACES[str(move.source)]][0] == move.card else "shift"
