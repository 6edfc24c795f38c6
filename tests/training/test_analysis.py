"""Hints, tags, grades and reviews all read one analysis."""

import itertools
from collections import Counter

import numpy as np
import pytest

from solitaire_env import Game, GameBatch, InputError
from solitaire_env.formats import record_of
from solitaire_training import advise, evaluate, grade, review
from solitaire_training.coach import after, positions
from solitaire_training.coach.judges import PlannerJudge
from solitaire_training.coach.lines import DRAW, opening
from support import played, quick

OWN_RULES = "gilbert:passes=2"


@pytest.fixture(autouse=True)
def few_reshuffles(monkeypatch):
    monkeypatch.setattr("solitaire_training.coach.analysis._USUAL_RESHUFFLES", 24)


@pytest.mark.parametrize(("variant", "deal", "every"), [("gargantua", 2, 6), ("gilbert", 5, 3)])
@pytest.mark.slow
def test_a_hint_has_one_figure_as_a_tag_as_a_grade_and_in_a_review(variant, deal, every):
    # An agent that is given as an object is remembered by no call, so each works its figures out for itself.
    judge = quick("planner", variant)
    start = Game(variant, deal)
    games = positions(start, played(quick("heuristic", variant), start).moves)
    labels = Counter()
    for game in itertools.islice(games, 7, 7 + 20 * every, every):
        advice = advise(game, judge, most=3)
        best = advice.hints[0]
        for hint in advice.hints:
            graded = grade(game, hint.moves, judge)
            labels[graded.label] += 1
            assert (graded.before, graded.after, graded.best) == (best.chance.value, hint.chance.value, best.moves)
            assert graded.loss.value == pytest.approx(best.chance.value - hint.chance.value)
            assert graded.label == "best" or hint is not best

            first_card = opening(hint.moves)
            leader = next(each for each in advice.hints if opening(each.moves) == first_card)
            assert grade(game, first_card, judge).after == leader.chance.value

        move = advice.hints[-1].moves[0]
        tag = grade(game, move, judge)
        (reviewed,) = review(record_of(game, [move], "Ann"), judge).moves
        assert tag.loss.value == pytest.approx(advice.cost_of(move))
        assert (reviewed.before, reviewed.loss, reviewed.best) == (tag.before, tag.loss, tag.best)
        assert (reviewed.kind, reviewed.reason) == (tag.kind, tag.reason)
    assert labels["best"] >= 20 and labels["good"] and labels["mistake"]


def test_a_review_gives_each_move_the_grade_that_it_gets_alone():
    judge = quick("planner", "gilbert")
    start = Game("gilbert", 23)
    moves = played(quick("greedy", "gilbert"), start).moves[:30]
    found = review(record_of(start, moves, "Ann"), judge)
    for move, game in zip(found.moves, positions(start, moves), strict=False):
        alone = grade(game, move.played, judge)
        assert (alone.before, alone.loss, alone.best, alone.kind) == (move.before, move.loss, move.best, move.kind)
        if move.kind:
            assert grade(game, move.best, judge)[:4] == ("best", (0, 0, 0), move.before, move.before)
    assert found.mistakes


def test_to_go_on_with_a_first_hint_is_no_mistake():
    judge = quick("planner", "gilbert")
    start = Game("gilbert", 3)
    moves = []
    while len(moves) < 40:
        moves += advise(after(start, moves), judge, most=1).hints[0].moves
    found = review(record_of(start, moves, "Ann"), judge)
    assert not found.mistakes
    assert any(move.loss.value > 0.02 and move.loss.low > 0 for move in found.moves), "a better line came to light"


def test_free_draws_change_no_figure_and_cost_nothing():
    judge = quick("planner", "gilbert")
    found = review(record_of(Game("gilbert", 23), [DRAW] * 26, "Ann"), judge)
    assert len(set(found.chances[8:])) == 1
    assert not any(move.loss.value for move in found.moves)
    for move, game in zip(found.moves, positions(Game("gilbert", 23), [DRAW] * 26), strict=False):
        after(game, move.best)


def test_what_was_analysed_in_play_is_not_sampled_again(monkeypatch):
    agent = "planner@budget=31"
    record = record_of(Game("gargantua", 3), ["AS:t1-up", "draw", "draw"], "Ann")
    for game, move in zip(positions(record.start(), record.moves), [*record.moves, "draw"], strict=True):
        advise(game, agent, include=[move])
    monkeypatch.delattr(PlannerJudge, "_look_ahead")
    assert len(review(record, agent).moves) == 3
    with pytest.raises(AttributeError):
        review(record, agent, seed=1)


@pytest.mark.parametrize(
    ("game", "moves", "words"),
    [
        (Game("gargantua", 1), ["draw", "draw"], "ends with the move that shows"),
        (Game("gargantua", 1), [], "at least one move"),
        (Game("gilbert", 17), "7C:t3-t5", "Cannot play"),
        ("gilbert", "draw", "grade needs a Game"),
    ],
)
def test_what_cannot_be_graded_is_refused(game, moves, words):
    with pytest.raises(InputError, match=words):
        grade(game, moves)


@pytest.mark.slow
def test_chances_on_rules_of_ones_own_are_those_of_these_rules():
    """The nearest network was trained on an easier game."""
    planner = quick("planner", OWN_RULES)
    won = evaluate(planner, OWN_RULES, 200).win_rate.value
    values = planner.values(GameBatch(OWN_RULES, range(40)))
    advised = [advise(Game(OWN_RULES, deal), planner, reshuffles=8) for deal in range(5)]
    assert values.mean() == pytest.approx(won, abs=0.04)
    assert np.mean([advice.hints[0].chance.value for advice in advised]) == pytest.approx(won, abs=0.04)
    assert "fitted to 300" in " ".join(advised[0].notes)
