"""A review judges each move on what the player could know."""

import dataclasses
import json

import numpy as np
import pytest

from solitaire_env import Game, Move
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training import Review, review
from solitaire_training.coach import after, find_turning_point, grade, positions, unseen_count
from solitaire_training.coach.turning_point import Decision, Option, _mark_start_of_win
from support import played, quick
from test_hint import LAST_CHANCE

THROWN_AWAY = record_of(Game.from_layout(LAST_CHANCE["variant"], LAST_CHANCE), ["draw"], "Ann")


def game_of(variant, moves):
    start = Game(variant, 2)
    return record_of(start, played(quick("greedy", variant), start).moves[:moves], "greedy")


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_every_change_in_the_chance_is_a_choice_or_a_card(variant):
    record = game_of(variant, 50)
    found, games = review(record, quick("planner", variant)), list(positions(record.start(), record.moves))
    assert [(move.number, str(move.played)) for move in found.moves] == list(enumerate(record.moves, 1))
    assert found.chances == [found.moves[0].before, *(move.after for move in found.moves)]
    for move, game, next_game in zip(found.moves, games, games[1:], strict=False):
        assert move.before - move.loss.value + move.luck == pytest.approx(move.after)
        assert move.loss.value >= 0
        assert abs(move.luck) < 0.05 or unseen_count(next_game) < unseen_count(game)
        after(game, move.best)
    assert any(move.luck for move in found.moves)
    assert any(move.loss.value for move in found.moves)


def test_cards_that_never_turned_change_nothing():
    record = game_of("gargantua", 25)
    layout, end = record.start().layout(), view_of(record.end())
    deepest = layout["tableau"][end.face_down.index(max(end.face_down))]
    deepest[:2], layout["stock"][-2:] = layout["stock"][-2:], deepest[:2]
    other, judge = dataclasses.replace(record, layout=layout, deal=None), quick("planner", "gargantua")
    assert other.layout != record.layout
    assert review(record, judge) == review(other, judge)


def test_a_blunder_is_named_with_its_cost_and_the_better_line():
    (move,) = review(THROWN_AWAY).mistakes
    assert (move.number, move.before, move.after, move.loss.value, move.luck) == (1, 1, 0, 1, 0)
    assert move.kind == "Drawing past a waste card that should be played"
    assert after(THROWN_AWAY.start(), move.best).won


def test_a_folder_adds_up_the_kinds_of_mistake(solitaire, tmp_path):
    for name in ("a.json", "b.json"):
        THROWN_AWAY.save(tmp_path / name)
    (tmp_path / "other.json").write_text("{}")
    status, output, errors = solitaire("review", tmp_path)
    assert (status, "Left out" in errors and "other.json" in errors) == (0, True)
    assert "| Drawing past a waste card that should be played | 2     | 100.0" in output
    found = json.loads(solitaire("review", tmp_path / "a.json", "--json")[1])
    assert found["games"][str(tmp_path / "a.json")] == review(THROWN_AWAY).as_json()
    assert "Better: JS:w-up" in solitaire("review", tmp_path / "a.json")[1]


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_the_options_and_the_figures_are_one_analysis(variant):
    record = game_of(variant, 40)
    found = review(record, quick("planner", variant))
    decisions = find_turning_point(record, found, None).decisions
    for move, decision in zip(found.moves, decisions, strict=False):
        (own,) = (option for option in move.options if option.played)
        assert (own.moves[0], own.chance) == (move.played, pytest.approx(move.before - move.loss.value))
        assert (move.options[0].moves, move.options[0].chance) == (move.best, move.before)
        assert [option.score for option in decision.options] == [option.chance for option in move.options]
        assert move.loss.value == 0 or move.best[0] != move.played, "the best line starts with the move blamed"
    assert max(len(move.options) for move in found.moves) > 1
    assert Review.from_json(json.loads(json.dumps(found.as_json()))) == found


def test_a_review_says_how_the_game_ended():
    start = THROWN_AWAY.start()
    win = ["JS:w-up", "draw", "QS:w-up", "KS:t1-up"]
    won, left, lost = (review(record_of(start, moves, "Ann")) for moves in (win, win[:1], ["draw"]))
    assert [each.ending for each in (won, left, lost)] == ["won", "unfinished", "lost"]
    assert [each.summary.partition(".")[0] for each in (won, left, lost)] == [
        "The game was won",
        "The game is unfinished",
        "The game was lost",
    ]
    assert "The best way on: draw" in str(left)


def test_a_bad_card_is_named_and_is_the_one_that_turned():
    # The Ten goes home and turns the Jack, which wins, or the Queen, which has nowhere to go.
    def game_with(hidden):
        layout = {"tableau": [["KS"], [*hidden, "TS"]], "stock": [], "face_down": [0, 2]}
        start = Game.from_layout("klondike:columns=2", layout | {"foundations": {"up": ["KC", "KD", "KH", "9S"]}})
        return review(record_of(start, ["TS:t2-up"], "Ann"))

    unlucky = game_with(["JS", "QS"])
    assert [(move.number, move.shown) for move in unlucky.bad_cards] == [(1, ("QS",))]
    assert "QS, turned at move 1: from 50% to 0%." in str(unlucky)
    assert game_with(["QS", "JS"]).bad_cards == []


def test_the_noise_of_playouts_is_not_taken_for_bad_cards(monkeypatch):
    def toss_coins(judge, game, line, count, seed):
        """No card makes any difference to this chance."""
        return np.random.default_rng(seed).integers(2, size=count).astype(float)

    monkeypatch.setattr("solitaire_training.coach.judges.PlayoutJudge.sample", toss_coins)
    start = Game("klondike-draw1:passes=1", 1)
    found = review(record_of(start, ["draw"] * 24, "Ann"), quick("greedy", start.rules))
    assert found.bad_cards == []
    assert any(move.luck < -0.05 for move in found.moves)


def test_cards_that_were_never_named_are_not_taken_as_known():
    record = record_of(Game("gilbert", 17), ["draw"] * 9 + ["AH:t4-up"], "Ann")
    layout = record.start().layout()
    stock = layout["stock"]
    stock[0], stock[3], layout["tableau"][6][0] = layout["tableau"][6][0], stock[0], stock[3]
    other = dataclasses.replace(record, layout=layout, deal=None)
    judge = quick("planner", "gilbert")
    assert review(record, judge, forgotten=[0, 3]) == review(other, judge, forgotten=[0, 3])
    assert review(record, judge).chances != review(other, judge).chances


def test_a_retry_is_graded_as_the_review_judged_it():
    start = THROWN_AWAY.start()
    (mistake,) = review(THROWN_AWAY).mistakes
    again = grade(start, mistake.played)
    assert (again.label, again.loss, again.kind) == ("blunder", mistake.loss, mistake.kind)
    assert grade(start, mistake.best[0]).label == grade(start, mistake.best).label == "best"


def test_a_grade_does_not_depend_on_the_card_that_turns():
    record = game_of("gilbert", 20)
    judge = quick("planner", "gilbert")
    losses = []
    for game, move in zip(positions(record.start(), record.moves), record.moves, strict=False):
        graded = grade(game, move, judge, reshuffles=12)
        assert graded == grade(game.resample(4), move, judge, reshuffles=12)
        assert graded.after == pytest.approx(graded.before - graded.loss.value)
        losses.append(graded.loss.value)
    assert max(losses) > 0


def test_a_move_that_an_agent_ranks_low_keeps_its_score():
    game = Game("gargantua", 1)
    low = Option([Move()], score=-3.0)
    decision = Decision(0, [Option([Move("AS", "t1", "up")], 1.0)], unlisted=[low])
    _mark_start_of_win(decision, [Move(), Move()], game)
    assert (decision.options[-1].score, decision.options[-1].verdict) == (-3.0, "winnable")
