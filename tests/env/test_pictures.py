"""The card table that `rgb_array` shows."""

import dataclasses

import gymnasium
import numpy as np
import pytest

from solitaire_env import VARIANTS, Game
from solitaire_env.game.game import view_of
from solitaire_env.game.notation import CARD_NAMES
from solitaire_env.rendering.table import (
    CARD_HEIGHT,
    DIRECTION_COLOURS,
    INDEX_HEIGHT,
    card_face,
    column_offsets,
    draw_table,
)

ODD_RULES = ["klondike:columns=2,draw=10", "gilbert:columns=9", "harp:draw=10,passes=100"]
FULL_RUN = ("KS", "QH", "JS", "TH", "9S", "8H", "7S", "6H", "5S", "4H", "3S", "2H", "AS")


def picture(game, **changes):
    return np.asarray(draw_table(dataclasses.replace(view_of(game), **changes)))


def random_positions(variant, moves=45, every=15):
    game, generator = Game(variant, deal=3), np.random.default_rng(0)
    for number in range(moves):
        if number % every == 0:
            yield game
        if legal := game.useful_moves():
            game.play(legal[generator.integers(len(legal))])


@pytest.mark.parametrize("variant", [*VARIANTS, *ODD_RULES])
def test_frames_keep_one_size_that_video_codecs_accept(variant):
    ((height, width, channels),) = {picture(game).shape for game in random_positions(variant)}
    assert (height % 16, width % 16, channels) == (0, 0, 3)


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_unseen_cards_change_no_picture(variant):
    for game in random_positions(variant):
        reshuffled = game.resample(seed=1)
        assert reshuffled.layout() != game.layout()
        assert np.array_equal(picture(reshuffled), picture(game))


def test_the_top_strip_tells_every_card_apart():
    strips = {np.asarray(card_face(name))[:INDEX_HEIGHT].tobytes() for name in CARD_NAMES}
    assert len(strips) == 52


def test_the_longest_column_fits_and_stays_legible():
    game = Game("klondike:columns=2")
    longest = picture(game, face_down=(20, 0), face_up=(FULL_RUN, ()))
    rows = np.flatnonzero((longest != picture(game, face_down=(0, 0), face_up=((), ()))).any(axis=(1, 2)))
    offsets = column_offsets(20, 13)
    assert rows[-1] - rows[0] + 1 == offsets[-1] + CARD_HEIGHT
    assert np.diff(offsets[:21]).min() >= 4
    assert np.diff(offsets[20:]).min() >= INDEX_HEIGHT


@pytest.mark.parametrize("draw", [1, 3, 10])
def test_the_waste_shows_as_many_cards_as_a_draw_turns(draw):
    game, waste = Game(f"klondike:draw={draw}"), CARD_NAMES[:12]
    shown = [
        not np.array_equal(picture(game, waste=waste), picture(game, waste=(*waste[:index], "KS", *waste[index + 1 :])))
        for index in range(len(waste))
    ]
    assert shown == [False] * (len(waste) - draw) + [True] * draw


def test_stock_count_pass_and_gap_rank_are_shown():
    game, gaps = Game("klondike"), {"face_down": (0,) * 7, "face_up": ((),) * 7}
    assert not np.array_equal(picture(game), picture(game, stock=(None,) * 5))
    assert not np.array_equal(picture(game), picture(game, redeals=1))
    by_fill = {picture(Game(f"klondike:fill={fill}"), **gaps).tobytes() for fill in ("K", "7", "any")}
    assert len(by_fill) == 3


def test_gilberts_covered_foundations_keep_the_colour_of_their_direction():
    game = Game("gilbert")
    covered = tuple(dataclasses.replace(pile, top="7" + pile.suit) for pile in view_of(game).foundations)
    pixels = picture(game, foundations=covered)[CARD_HEIGHT:]  # below the captions
    up, down = (np.nonzero((pixels == DIRECTION_COLOURS[way]).all(axis=2))[1] for way in ("up", "down"))
    assert min(len(up), len(down)) > 1000
    assert up.max() < down.min()


@pytest.mark.slow
def test_record_video_writes_every_frame(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.wrappers.RecordVideo(gymnasium.make("Gilbert-v0", render_mode="rgb_array"), str(tmp_path / "new"))
    _, info = env.reset(seed=0)
    for _ in range(3):
        *_, info = env.step(int(info["action_mask"].argmax()))
    height, width, _ = env.unwrapped.render().shape
    env.close()
    (path,) = tmp_path.glob("new/*.mp4")
    with moviepy.VideoFileClip(str(path)) as clip:
        assert list(clip.size) == [width, height]
        assert round(clip.duration * clip.fps) == 4
