"""What a line comes to, once its moves are netted out. Reasons and the sorting of hints into ideas rest on this."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from solitaire_env import Move
from solitaire_env.game import RANK_NAMES, View, view_of
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.lines import DRAW, FOUNDATIONS, RESERVE, after, unseen_in_stock

WIN, TURN, SEE_STOCK, NOTHING = "win", "turn", "see stock", "nothing"
RED_SUITS, BLACK_SUITS = "DH", "CS"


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
    start_view = view_of(start)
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
    unseen = position.unseen_cards()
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
