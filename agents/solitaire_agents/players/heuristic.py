"""The heuristic: a weighted sum of named habits, and the JSON files that hold its weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.data import DATA
from solitaire_agents.networks.move_scorer.features import describe_move, new_move_features
from solitaire_agents.networks.move_scorer.summary import new_summary, summarize
from solitaire_agents.networks.weights import check_made_for, note_if_shipped, version_stamp
from solitaire_agents.players.built_in import CompiledAgent
from solitaire_agents.scoring import Player, score_moves
from solitaire_env import InputError, Rules
from solitaire_env.engine import Floats, MoveList, Position, Records, RulesRecord, can_redeal, uniform_record
from solitaire_env.engine.lowlevel import floats_of, implement, kernel, short_range, stack_allocator
from solitaire_env.formats import JsonFormat
from solitaire_env.game import get_rules, one_of

# A waiting card leads a run that lies on face-down cards. The talon is the stock and the waste.
HABITS = {
    "draw": "Draw",
    "draw_in_last_pass": "Draw when no redeal is left",
    "turn_card": "Turn a face-down card",
    "turn_deep_column": "Turn it in a deep column (per four face-down cards)",
    "empty_column": "Empty a column",
    "empty_for_filler": "Empty a column when a card is ready to fill it and there is no gap",
    "fill_gap": "Fill a gap",
    "fill_gap_from_talon": "Fill a gap from the talon",
    "split_run": "Move part of a run, to free a card for a foundation",
    "play_up": "Play to an Ace pile",
    "play_up_ahead": "Play up ahead of the other colour's lowest pile (per four ranks)",
    "play_down": "Play to a King pile",
    "play_down_low": "Play a low card to a King pile (per six ranks below the King)",
    "home_unneeded": "Send home a card on which nothing is left to build",
    "home_while_wanted": "Send home a card that an unplaced card could be built on (per such card)",
    "home_with_spare": "Send home a card while another of its rank and colour is in a column",
    "home_frees_next": "Send home a card whose successor is uncovered or can be drawn",
    "home_frees_waiting": "Send home a card whose successor is waiting",
    "home_early": "Send a card home while many are face down (per half of those dealt)",
    "home_high_card": "Send home a high card (per six ranks above the Seven)",
    "home_in_last_pass": "Send a card home when no redeal is left",
    "home_turns_card": "Turn a card by sending its cover home",
    "home_from_talon": "Send home a card from the talon",
    "build_from_talon": "Build a talon card on a column",
    "build_high_card": "Build a high talon card (per six ranks above the Seven)",
    "build_for_waiting": "Build a talon card that a waiting card can move onto",
    "build_over_rival": "Build a talon card where a waiting card of its rank and colour could go",
    "build_over_unseen": "Build a talon card where an unseen card could go (per such card)",
    "build_not_home": "Build a talon card that could go home",
    "build_on_deep_column": "Build on a deep column (per four face-down cards)",
    "cover_homeward": "Cover a card that could go home",
    "late_in_talon": "Take a card from late in the talon",
    "this_pass_only": "Take a card that the next pass would not bring",
    "open_turns": "Make another turn possible at once (per turn)",
    "open_bridges": "Make another turn possible by way of talon cards (per turn)",
    "open_home_turns": "Make another turn possible by way of the foundations (per turn)",
    "open_talon_bridges": "Make room for a talon card that a waiting card could move onto (per card)",
    "open_talon": "Make more talon cards playable in sequence (per four)",
    "open_waste": "Leave a playable card on top of the waste",
    "open_home_chain": "Let more cards go home in a chain (per four)",
    "open_for_unseen": "Leave room for more of the unseen cards (per four)",
    "strand_cards": "Send home the last parents of unplaced cards (per four)",
}
HEURISTIC = uniform_record(np.float32, *HABITS)
_new_habits = stack_allocator(HEURISTIC)
_RANK_OF_KING = np.float32(12 / 13)  # on the scale of the feature `rank`


@kernel
def _column_habits(move: Any, table: Any, out: Any) -> None:
    out.turn_card = move.turns
    out.turn_deep_column = move.turns * move.source_depth
    out.empty_column = move.empties
    out.empty_for_filler = move.empties * (table.fillers_ready > 0 and table.gaps == 0)
    out.fill_gap = move.to_gap
    out.fill_gap_from_talon = move.to_gap * move.from_waste
    out.build_on_deep_column = move.target_depth
    out.split_run = move.splits * (move.to_card + move.to_gap)
    out.cover_homeward = move.covers_homeward


@kernel
def _foundation_habits(move: Any, face_down: float, last_pass: bool, out: Any) -> None:
    home = move.to_up + move.to_down
    children = move.children
    following = move.below if move.to_down else move.above
    out.play_up = move.to_up
    out.play_up_ahead = move.to_up * max(move.ahead, 0)
    out.play_down = move.to_down
    out.play_down_low = move.to_down * (_RANK_OF_KING - move.rank)
    out.home_unneeded = home * move.unneeded
    out.home_from_talon = home * move.from_waste
    out.home_while_wanted = home * (children.waiting + children.soon + children.later + children.unseen)
    alike_in_columns = move.alike.waiting + move.alike.base + move.alike.built  # with this card, if it is in one
    out.home_with_spare = home * (alike_in_columns + move.from_waste > 1)
    out.home_early = home * face_down
    out.home_high_card = home * move.rank
    out.home_in_last_pass = home * last_pass
    out.home_turns_card = home * move.turns
    out.home_frees_next = home * (following.uncovered + following.soon > 0)
    out.home_frees_waiting = home * (following.waiting > 0)


@kernel
def _talon_habits(move: Any, last_pass: bool, out: Any) -> None:
    build = move.from_waste * (move.to_card + move.to_gap)
    out.draw = move.draws
    out.draw_in_last_pass = move.draws * last_pass
    out.build_from_talon = build
    out.build_high_card = build * move.rank
    out.build_for_waiting = build * (move.children.waiting > 0)
    out.build_over_rival = build * (move.alike.waiting > 0)
    out.build_over_unseen = build * move.alike.unseen
    out.build_not_home = build * max(move.goes_up, move.goes_down)
    out.late_in_talon = move.talon_place
    out.this_pass_only = move.this_pass_only


@kernel
def _mobility_habits(move: Any, out: Any) -> None:
    gain = move.gain
    # The turn that the move itself makes is no loss.
    out.open_turns = gain.turns_now + move.turns
    out.open_bridges = gain.turns_by_talon + move.turns
    out.open_home_turns = gain.turns_by_home
    out.open_home_chain = gain.home_chain
    out.open_talon = gain.talon_in_sequence
    out.open_waste = gain.waste_playable
    out.open_talon_bridges = gain.talon_bridges
    out.open_for_unseen = gain.unseen_builds
    out.strand_cards = gain.stranded


@kernel
def _score(player: Player, position: Position, rules: RulesRecord, moves: MoveList, scores: Floats) -> None:
    """Score each move by the weighted sum of its habits."""
    summary = new_summary()
    move = new_move_features()
    habits = _new_habits()
    summarize(position, rules, summary)
    weights = floats_of(player)
    values = floats_of(habits)
    face_down = 2 * position.face_down_total / rules.dealt_face_down
    last_pass = not can_redeal(position, rules)
    for index in short_range(moves.count):
        describe_move(summary, rules, moves.items[index], move)
        _column_habits(move, summary.mobility, habits)
        _foundation_habits(move, face_down, last_pass, habits)
        _talon_habits(move, last_pass, habits)
        _mobility_habits(move, habits)
        score = np.float32(0)
        for habit in range(len(weights)):
            score += weights[habit] * values[habit]
        scores[index] = score


implement(score_moves, HEURISTIC, _score)


HEURISTIC_FORMAT = JsonFormat("heuristic", 1)


def best_stock_option(rules: Rules) -> str:
    """Where passes are unlimited, draws are free, so an agent may pick among all the cards that they reach."""
    return "direct" if rules.passes is None else "draw"


def heuristic_agent(rules: Rules, heuristics: Records, seed: int, name: str = "heuristic") -> CompiledAgent:
    return CompiledAgent(name, rules, "useful", best_stock_option(rules), heuristics, seed)


def shipped_heuristic(rules: Rules) -> Records:
    """Rules of a user's own get the weights of the nearest variant."""
    nearest = rules.name.partition(":")[0]
    return read_heuristic(DATA / "heuristic" / f"{nearest}.json", get_rules(nearest))


def save_heuristic(path: Path, rules: Rules, weights: Mapping[str, float], origin: Mapping[str, Any]) -> None:
    HEURISTIC_FORMAT.write(path, {**version_stamp(rules), **origin, "weights": dict(weights)})


def read_heuristic(path: Path, rules: Rules) -> Records:
    """Habits that the file leaves out weigh 0."""
    description = HEURISTIC_FORMAT.read(path)
    check_made_for(path, description, rules)
    note_if_shipped(path.read_bytes())
    weights = description.get("weights")
    heuristics = np.zeros(1, HEURISTIC)
    if not isinstance(weights, dict):
        raise InputError(f"{path} has no 'weights'. Make one with `solitaire tune`.")
    for habit, weight in weights.items():
        if type(weight) not in (int, float) or not abs(weight) <= 10**6:
            raise InputError(f"{path}: the weight of {habit} must be a number within a million of 0, not {weight!r}")
        heuristics[one_of(f"habit in {path}:", habit, HABITS)] = weight
    return heuristics
