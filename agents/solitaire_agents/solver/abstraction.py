"""An easier game with far fewer positions. Where it is lost, so is the real one: docs/proofs.md has the argument.

Loose cards are rearranged at will. Only the *tracked* talon cards are played one by one. Any other becomes *spare* as
soon as it might be played, and from then on lies wherever it helps, the talon included.
"""

from typing import Any

import numpy as np

from solitaire_agents.solver.arrangement import can_be_built, can_go_home, new_situation, with_higher, with_lower
from solitaire_env.engine import (
    DECK,
    EVERY_CARD,
    POSITION,
    RULES,
    SUITS,
    CardSet,
    Position,
    Records,
    RulesRecord,
    children_of,
    lead_of,
    lowest_card,
    only,
    top_of,
    uniform_record,
    without_lowest,
)
from solitaire_env.engine.lowlevel import count_ones, entry, kernel, short_range

STATE = uniform_record(
    np.int64,
    "pinned",
    "stuck",
    "pointer",  # where the waste ends, as a slot of the talon that the search began with
)
ABSTRACTION = np.dtype(
    [
        ("rules", RULES),
        ("start", POSITION),
        ("tracked", np.int64),
        ("untracked", np.int64),
        ("slots", np.int8, DECK),  # of each talon card
    ],
    align=True,
)


@kernel
def _lead_in(start: Position, column: int, pinned: CardSet) -> CardSet:
    """The column's uppermost pinned card."""
    lead = lead_of(start.face_up[column]) & pinned
    depth = start.face_down[column]
    while depth and not lead:
        depth -= 1
        lead = only(start.hidden[column, depth]) & pinned
    return lead


@kernel
def _fill_situation(game: Any, pinned: CardSet, stuck: CardSet, situation: Any) -> None:
    """Find the leads, gaps and spare cards. A column's last card, if a gap would take it back, is loose."""
    start = game.start
    situation.leads = situation.gaps = 0
    for column in short_range(game.rules.columns):
        lead = _lead_in(start, column, pinned)
        is_last_card = not start.face_down[column] or lead == only(start.hidden[column, 0])
        if lead & game.rules.fill and is_last_card:
            pinned = pinned ^ lead
            lead = 0
        situation.leads |= lead
        situation.gaps += lead == 0
    situation.pinned = pinned
    situation.stuck = stuck
    situation.spare = game.untracked & ~pinned


@kernel
def _reached_from(game: Any, situation: Any, pointer: int) -> CardSet:
    """The talon cards that draws may bring, once the waste ends at `pointer`, if any spare ones may be gone."""
    reached = 0
    last_pinned = 0  # it is on top of the waste once the spare cards after it have been played
    spares = 0
    missing = 0  # the cards by which the pinned ones so far fall short of a whole number of draws
    for slot in short_range(game.start.talon_size):
        card = only(game.start.talon[slot])
        if slot == pointer:
            reached |= last_pinned
            missing = spares = 0
        if card & situation.spare:
            reached |= last_pinned
            spares += 1
        elif card & situation.pinned:
            missing = (missing if missing else game.rules.draw) - 1
            last_pinned = card
            reached |= card if slot >= pointer and missing <= spares else 0
    return reached | last_pinned


@kernel
def _next_for_home(rules: RulesRecord, stuck: CardSet) -> CardSet:
    """The lowest stuck card of each suit, and with King piles the highest."""
    lowest = stuck & ~with_higher((stuck << SUITS) & EVERY_CARD)
    if not rules.two_way:
        return lowest
    highest = stuck & ~with_lower(stuck >> SUITS)
    return lowest | highest


@kernel
def _release_candidates(game: Any, situation: Any) -> CardSet:
    """A quick first test: these cards include every one that can be released."""
    pinned = situation.pinned
    fillers = game.rules.fill if situation.gaps else 0
    children = children_of((EVERY_CARD & ~pinned) | situation.leads)
    return int(pinned & (children | fillers | _next_for_home(game.rules, situation.stuck)))


@kernel
def _reachable(game: Any, situation: Any, pointer: int) -> CardSet:
    return _reached_from(game, situation, 0) | (_reached_from(game, situation, pointer) if pointer else 0)


@kernel
def _unstick(situation: Any, rules: RulesRecord) -> None:
    """Take every loose card that can go home out of the stuck ones."""
    cards = _next_for_home(rules, situation.stuck) & ~situation.pinned
    while cards:
        if can_go_home(situation, rules, lowest_card(cards)):
            situation.stuck ^= top_of(cards)
            cards = _next_for_home(rules, situation.stuck) & ~situation.pinned
        else:
            cards = without_lowest(cards)


@kernel
def _make_state(game: Any, pinned: CardSet, stuck: CardSet, pointer: int, out: Any) -> None:
    """Fill `out`, once every untracked card that can has become spare."""
    situation = new_situation()
    rules = game.rules
    _fill_situation(game, pinned, stuck, situation)
    pinned_before = -1
    while situation.pinned != pinned_before:
        _unstick(situation, rules)
        pinned_before = situation.pinned
        cards = _release_candidates(game, situation) & game.untracked
        if cards:
            cards &= _reachable(game, situation, pointer)
        while cards:
            card = lowest_card(cards)
            if can_go_home(situation, rules, card) or can_be_built(situation, rules, card):
                situation.pinned ^= only(card)
                situation.spare |= only(card)
            cards = without_lowest(cards)
    out.pinned = situation.pinned
    out.stuck = situation.stuck
    out.pointer = _canonical_pointer(game, situation, pointer)


@kernel
def _canonical_pointer(game: Any, situation: Any, pointer: int) -> int:
    """The first pointer that stands for the same waste, or 0 if the pass may as well begin anew."""
    left = situation.pinned | situation.spare
    last = 0
    count = 0
    for slot in short_range(pointer):
        if only(game.start.talon[slot]) & left:
            last = slot + 1
            count = count + 1
    return last if count % game.rules.draw else 0


@kernel
def list_successors(game: Any, state: Any, out: Records) -> int:
    """Fill `out` with the states after each release of a tracked card or a lead, and count them."""
    situation = new_situation()
    count = 0
    _fill_situation(game, state.pinned, state.stuck, situation)
    candidates = _release_candidates(game, situation)
    drawn = candidates & game.tracked
    if drawn:
        drawn &= _reachable(game, situation, state.pointer)
    for cards in (drawn, candidates & situation.leads):
        while cards:
            card = lowest_card(cards)
            home = only(card) if can_go_home(situation, game.rules, card) else 0
            if home or can_be_built(situation, game.rules, card):
                pointer = game.slots[card] if only(card) & drawn else state.pointer
                _make_state(game, state.pinned ^ only(card), state.stuck ^ home, pointer, out[count])
                count += 1
            cards = without_lowest(cards)
    return count


@kernel
def pinned_in(position: Position, rules: RulesRecord) -> CardSet:
    """The pinned cards of a real position."""
    pinned = 0
    for slot in short_range(position.talon_size):
        pinned |= only(position.talon[slot])
    for column in short_range(rules.columns):
        pinned |= lead_of(position.face_up[column]) & (EVERY_CARD if position.face_down[column] else ~rules.fill)
        for depth in short_range(position.face_down[column]):
            pinned |= only(position.hidden[column, depth])
    return pinned


@entry
def make_first_state(games: Records, states: Records) -> None:
    start = games[0].start
    state = states[0]
    state.pinned = pinned_in(start, games[0].rules)
    state.pointer = start.waste_size
    state.stuck = EVERY_CARD & ~(start.up | start.down)


@entry
def track_first(games: Records, states: Records, count: int, out: Records) -> None:
    """Track the first `count` cards that a state has left in the talon, and give `out` that game's state."""
    game = games[0]
    state = states[0]
    game.tracked = game.untracked = 0
    for slot in short_range(game.start.talon_size):
        card = only(game.start.talon[slot]) & state.pinned
        if count_ones(game.tracked) < count:
            game.tracked |= card
        else:
            game.untracked |= card
    _make_state(game, state.pinned, state.stuck, state.pointer, out[0])


@entry
def list_successors_of(games: Records, states: Records, out: Records) -> int:
    return list_successors(games[0], states[0], out)


def abstraction_of(setups: Records, positions: Records) -> tuple[Records, Records]:
    """The easier game with every talon card tracked, and its first state."""
    games = np.zeros(1, ABSTRACTION)
    states = np.zeros(1, STATE)
    talon = positions["talon"][0, : positions["talon_size"][0]].tolist()
    games["rules"] = setups["rules"]
    games["start"] = positions
    games["slots"][0, talon] = range(len(talon))
    make_first_state(games, states)
    track_first(games, states.copy(), len(talon), states)
    return games, states
