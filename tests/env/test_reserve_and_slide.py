"""Batsford's reserve and Moving Left's slides, ruling by ruling."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from solitaire_env import Game, GameBatch, InputError, observation_map
from solitaire_env.engine.records import POSITION
from solitaire_env.formats import in_form
from solitaire_env.formats.game_files import parse_game_file
from solitaire_env.game import positions_of
from support import names, position

HIGH_PILES = {"up": ["9C", "9C", "9D", "9D", "9H", "9H"]}  # which leave a stock no larger than a deal's


def runs_of(game):
    layout = game.layout()
    return [" ".join(cards[count:]) for cards, count in zip(layout["tableau"], layout["face_down"], strict=True)]


def test_a_king_enters_the_reserve_alone_from_the_waste_a_column_or_a_foundation():
    game = position("batsford", "KS", "KH QS", waste=["KD"], foundations={"up": ["KC"]})
    assert [move for move in names(game.legal_moves()) if move.endswith("-r")] == ["KC:up-r", "KD:w-r", "KS:t1-r"]
    assert [move for move in names(game.useful_moves()) if move.endswith("-r")] == ["KD:w-r"]


@pytest.mark.parametrize(
    ("variant", "move", "reason"),
    [
        ("batsford", "KH:t2-r", "goes to the reserve alone"),
        ("batsford", "QS:t2-r", "takes only Kings"),
        ("batsford", "KD:r-t5", "the top of the reserve is KC"),
        ("batsford:reserve=2", "KS:t1-r", "the reserve is full"),
    ],
)
def test_what_the_reserve_refuses_is_explained(variant, move, reason):
    with pytest.raises(InputError, match=reason):
        position(variant, "KS", "KH QS", reserve=["KD", "KC"]).play(move)


def test_a_game_with_no_reserve_says_so():
    with pytest.raises(InputError, match="gargantua has no reserve"):
        position("gargantua", "KS").play("KS:t1-r")
    with pytest.raises(InputError, match="gargantua has no reserve"):
        position("gargantua", reserve=["KS"])


@pytest.mark.parametrize(("reserve", "reason"), [(["QS"], "only Kings"), (["KS", "KS", "KD", "KD"], "at most 3")])
def test_an_impossible_reserve_is_refused(reserve, reason):
    with pytest.raises(InputError, match=reason):
        position("batsford", reserve=reserve)


def test_the_order_of_the_reserve_shows_in_observations_keys_and_files():
    one, other = (position("batsford", reserve=kings, foundations=HIGH_PILES) for kings in (["KS", "KD"], ["KD", "KS"]))
    assert one.key() != other.key()
    assert (one.observation("cards") != other.observation("cards")).any()
    part = observation_map("batsford")["reserve"]
    codes = one.observation()[part.slice].reshape(part.shape)
    assert codes.tolist() == [[1, -1 / 8, 1 / 8], [1, 1 / 8, -1 / 8], [0, 0, 0]]
    assert "r      KS   KD   --" in str(one)
    for form in ("text", "json"):
        assert parse_game_file(in_form(one, form).encode(), Path("deal"), None).game.layout() == one.layout()


def test_card_actions_refuse_a_reserve_by_name():
    with pytest.raises(InputError, match="reserve of batsford"):
        GameBatch("batsford", [0], actions="cards")


def test_skipping_forced_moves_finishes_with_the_kings_in_the_reserve():
    tops = ["KC", "KC", "KD", "KD", "KH", "QH", "JS", "QS"]
    game = position("batsford", "QS", "KS", reserve=["KH", "KS"], foundations={"up": tops})
    games = GameBatch.of([game], forced_moves="skip")
    games.step([game.action("QS:t1-up")])
    assert games.won.all()


def test_a_slide_runs_along_to_the_first_face_down_card_and_turns_it():
    game = position("moving-left", "AS", "9H 8C", "2D 5C", "7S", face_down=[0, 0, 1] + [0] * 7)
    game.play("AS:t1-up")
    assert runs_of(game)[:5] == ["9H 8C", "5C", "2D", "7S", ""]


def test_a_slide_stops_at_an_empty_neighbour():
    game = position("moving-left", "AS", "9H", "", "2D 5C", face_down=[0, 0, 0, 1] + [0] * 6)
    game.play("AS:t1-up")
    assert runs_of(game)[:4] == ["9H", "", "", "5C"]


def test_a_column_moved_to_its_right_hand_neighbour_comes_back():
    game = position("moving-left", "8C", "2D 9H", "KS", face_down=[0, 1] + [0] * 8)
    before = runs_of(game)
    game.play("KS:t3-t4")
    assert runs_of(game) == before
    game.play("8C:t1-t2")
    assert runs_of(game)[:3] == ["9H 8C", "2D", "KS"]


def test_a_king_moves_from_gap_to_gap_usefully_only_if_that_turns_a_card():
    game = position("moving-left", "KS", "2D 5C", "KH", face_down=[0, 1] + [0] * 8)
    assert names(game.useful_moves()) == ["KS:t1-t4", "draw"]


@pytest.mark.parametrize("observation", ["compact", "full", "cards"])
def test_an_afterstate_hides_the_card_that_a_slide_would_turn(observation):
    game = position(
        "moving-left", "AS", "TH", "2S 5S JC", "3S 7S", face_down=[0, 0, 2, 1] + [0] * 6, foundations=HIGH_PILES
    )
    games = [game.resample(seed) for seed in range(5)]
    assert len({each.layout()["tableau"][2][1] for each in games}) > 1
    first, *others = (GameBatch.of([each], observation=observation).afterstates() for each in games)
    assert first.reveals[first.actions == game.action("AS:t1-up")].all()
    for other in others:
        np.testing.assert_array_equal(first.observations, other.observations)


def test_a_position_pickled_without_todays_last_fields_loads():
    game = Game("gargantua", 3)
    older = np.dtype([(name, POSITION[name]) for name in POSITION.names if "reserve" not in name], align=True)
    layout = game.layout()
    game._positions = np.array(positions_of(game)[list(older.names)], older)
    loaded = pickle.loads(pickle.dumps(game))
    assert loaded.layout() == layout
    assert positions_of(loaded).dtype is POSITION
