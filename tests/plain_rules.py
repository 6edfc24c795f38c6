"""The rules as a person would state them, on lists of card names. It shares no code with the engine."""

import copy
import functools

RANKS = "A23456789TJQK"
DECK = [rank + suit for rank in RANKS for suit in "CDHS"]


@functools.cache
def rank(card):
    return RANKS.index(card[0])


@functools.cache
def builds_on(card, parent):
    return rank(card) == rank(parent) - 1 and (card[1] in "DH") != (parent[1] in "DH")


class PlainGame:
    def __init__(self, rules, layout):
        self.rules = rules
        counts = layout.get("face_down") or [max(len(cards) - 1, 0) for cards in layout["tableau"]]
        self.hidden = [list(cards[:count]) for cards, count in zip(layout["tableau"], counts, strict=True)]
        self.runs = [list(cards[count:]) for cards, count in zip(layout["tableau"], counts, strict=True)]
        self.stock, self.waste = list(layout["stock"]), list(layout.get("waste", []))
        self.reserve = list(layout.get("reserve", []))
        self.redeals, self.idle_redeals = layout.get("redeals", 0), layout.get("idle_redeals", 0)
        self.piles = {"up": [[] for _ in range(4 * rules.decks)], "down": [[] for _ in range(4 * rules.two_way)]}
        for direction, tops in layout.get("foundations", {}).items():
            order = RANKS if direction == "up" else RANKS[::-1]
            for pile, top in zip(self.piles[direction], tops, strict=False):
                pile += [each + top[1] for each in order[: order.index(top[0]) + 1]]

    def copy(self):
        other = copy.copy(self)
        other.hidden, other.runs = [*map(list, self.hidden)], [*map(list, self.runs)]
        other.stock, other.waste, other.reserve = list(self.stock), list(self.waste), list(self.reserve)
        other.piles = {direction: [*map(list, piles)] for direction, piles in self.piles.items()}
        return other

    @property
    def cards(self):
        piles = [*self.hidden, *self.runs, self.stock, self.waste, self.reserve, *self.piles["up"], *self.piles["down"]]
        return [card for pile in piles for card in pile]

    @property
    def home(self):
        return sum(len(pile) for piles in self.piles.values() for pile in piles)

    @property
    def face_down(self):
        return sum(map(len, self.hidden))

    @property
    def won(self):
        return self.home == 52 * self.rules.decks

    def key(self):
        """Equal for positions that differ at most in the order of the columns, where that is of no account."""
        columns = list(zip(map(tuple, self.hidden), map(tuple, self.runs), strict=True))
        if not (self.rules.slide and self.face_down):
            columns.sort()
        tops = [tuple(sorted(pile[-1] for pile in piles if pile)) for piles in self.piles.values()]
        return *columns, *tops, *map(tuple, (self.stock, self.waste, self.reserve)), self.rules.passes and self.redeals

    def pile_for(self, card, direction):
        first, step = ("A", 1) if direction == "up" else ("K", -1)
        for pile in self.piles[direction]:
            if (pile[-1][1] == card[1] and rank(card) == rank(pile[-1]) + step) if pile else card[0] == first:
                return pile
        return None

    def can_go_home(self, card):
        return any(self.pile_for(card, direction) is not None for direction in self.piles)

    def may_fill_gap(self, card):
        return self.rules.fill in ("any", card[0])

    def may_draw(self):
        may_redeal = self.rules.passes is None or self.redeals < self.rules.passes - 1
        return bool(self.stock or (self.waste and may_redeal))

    def legal_moves(self):
        if self.won:
            return set()
        moves = {"draw"} if self.may_draw() else set()
        free = [(card, "w", True) for card in self.waste[-1:]]
        free += [(card, "r", True) for card in self.reserve[-1:]]
        free += [(pile[-1], direction, True) for direction, piles in self.piles.items() for pile in piles if pile]
        free += [(card, f"t{index + 1}", card == run[-1]) for index, run in enumerate(self.runs) for card in run]
        for card, source, alone in free:
            for index, run in enumerate(self.runs):
                if builds_on(card, run[-1]) if run else self.may_fill_gap(card):
                    moves.add(f"{card}:{source}-t{index + 1}")
            for direction in self.piles:
                if alone and direction != source and self.pile_for(card, direction) is not None:
                    moves.add(f"{card}:{source}-{direction}")
            if alone and source != "r" and card[0] == "K" and len(self.reserve) < self.rules.reserve:
                moves.add(f"{card}:{source}-r")
        return moves

    def useful_moves(self):
        return {move for move in self.legal_moves() if move == "draw" or self.is_useful(*split(move))}

    def is_useful(self, card, source, target):
        if source in self.piles:
            return False
        if target in self.piles:
            return True
        if target == "r":
            return source == "w" or self.turns_a_card(card, source)
        covered = self.runs[column(target)][-1:]
        if not covered and column(target) != self.runs.index([]):
            return False
        if source in ("w", "r"):
            return True
        run, covers_homeward = self.runs[column(source)], bool(covered) and self.can_go_home(covered[0])
        if card != run[0]:
            return self.can_go_home(run[run.index(card) - 1]) and not covers_homeward
        if self.turns_a_card(card, source):
            return True
        return bool(covered) and not (self.may_fill_gap(card) and covers_homeward)

    def turns_a_card(self, card, source):
        """Whether taking this card and those on it off the table would."""
        after = self.copy()
        after.lift_from_column(card, column(source))
        after.slide_into(column(source))
        return after.face_down < self.face_down

    def lift_from_column(self, card, index):
        run, hidden = self.runs[index], self.hidden[index]
        cards = run[run.index(card) :]
        del run[-len(cards) :]
        if hidden and not run:
            run.append(hidden.pop())
        return cards

    def slide_into(self, index):
        if self.rules.slide and not self.runs[index] and any(self.runs[index + 1 : index + 2]):
            self.runs[index] += self.lift_from_column(self.runs[index + 1][0], index + 1)
            self.slide_into(index + 1)

    def play(self, move):
        if move == "draw":
            return self.draw()
        card, source, target = split(move)
        if source == "w":
            cards = [self.waste.pop()]
        elif source == "r":
            cards = [self.reserve.pop()]
        elif source in self.piles:
            cards = [next(pile for pile in self.piles[source] if pile[-1:] == [card]).pop()]
        else:
            cards = self.lift_from_column(card, column(source))
        if target == "r":
            self.reserve += cards
        elif target in self.piles:
            self.pile_for(card, target).extend(cards)
        else:
            self.runs[column(target)] += cards
        if source.startswith("t"):
            self.slide_into(column(source))
        self.idle_redeals = 0
        return self

    def draw(self):
        if self.stock:
            self.waste += self.stock[: self.rules.draw]
            del self.stock[: self.rules.draw]
        else:
            self.stock, self.waste = self.waste, []
            self.redeals += 1
            self.idle_redeals += 1
        return self


@functools.cache
def split(move):
    card, places = move.split(":")
    return card, *places.split("-")


@functools.cache
def column(place):
    return int(place[1:]) - 1


def can_be_won(start, most_positions, useful=False):
    """Try every move from every position, with no pruning. None if there are too many positions."""
    seen, waiting = {start.key()}, [start]
    while waiting:
        game = waiting.pop()
        if game.won:
            return True
        if len(seen) > most_positions:
            return None
        moves = game.useful_moves() if useful else game.legal_moves()
        for move in sorted(moves, key=lambda move: (move.endswith(("up", "down")), ":t" in move or ":w" in move, move)):
            after = game.copy().play(move)
            if (key := after.key()) not in seen:
                seen.add(key)
                waiting.append(after)
    return False
