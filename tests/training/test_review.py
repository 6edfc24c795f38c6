"""A review judges each move on what the player could know."""

import dataclasses
import json

import pytest

from solitaire_env import Game
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training import review
from solitaire_training.coach import after, positions, unseen_count
from support import played, quick
from test_hint import LAST_CHANCE

THROWN_AWAY = record_of(Game.from_layout(LAST_CHANCE["variant"], LAST_CHANCE), ["draw"], "Ann")


def game_of(variant, moves):
    start = Game(variant, 2)
    return record_of(start, played(quick("greedy", variant), start).moves[:moves], "greedy")


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_every_change_in_the_chance_is_a_choice_or_a_card(variant):
    record = game_of(variant, 50)
    found, games = review(record, quick("planner", variant)), list(positions(record.start(), record.moves))
    assert [(move.number, str(move.played)) for move in found.moves] == list(enumerate(record.moves, 1))
    assert found.chances == [found.moves[0].before, *(move.after for move in found.moves)]
    for move, game, next_game in zip(found.moves, games, games[1:], strict=False):
        assert move.before - move.loss.value + move.luck == pytest.approx(move.after)
        assert move.loss.value >= 0
        assert move.luck == 0 or unseen_count(next_game) < unseen_count(game)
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
