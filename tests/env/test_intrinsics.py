"""The machine instructions that only agents use, against NumPy. Every env test runs the others."""

import numpy as np
import pytest

from solitaire_env import Game
from solitaire_env.engine.lowlevel.intrinsics import floats_of
from solitaire_env.engine.lowlevel.jit import kernel
from solitaire_env.engine.lowlevel.vectors import (
    SLOT_BLOCK,
    add_to_row,
    all_face_up,
    dot_with_row,
    linear_layer,
    spread_bytes,
    swap_rows,
)
from solitaire_env.game.game import positions_of

EIGHT = np.dtype([(name, np.float32) for name in "abcdefgh"])
LAYER = np.dtype(
    [
        ("inputs", np.float32, 70),
        ("weights", np.float32, (70, 16)),
        ("start", np.float32, 16),
        ("out", np.float32, 16),
        ("old", np.uint16, SLOT_BLOCK),
        ("new", np.uint16, SLOT_BLOCK),
    ]
)


def layer_of_whole_numbers():
    """Their sums are exact in any order."""
    layers, generator = np.zeros(1, LAYER), np.random.default_rng(0)
    for name in LAYER.names:
        low, high = (0, 70) if name in ("old", "new") else (-3, 4)
        layers[name] = generator.integers(low, high, layers[name].shape)
    return layers, {name: layers[name][0].copy() for name in LAYER.names}


@pytest.mark.slow
def test_a_linear_layer():
    @kernel
    def run(layers, rectify):
        linear_layer(layers[0].inputs, layers[0].weights, layers[0].start, layers[0].out, rectify)

    layers, given = layer_of_whole_numbers()
    for rectify, least in ((False, -np.inf), (True, 0)):
        run(layers, rectify)
        assert np.array_equal(layers["out"][0], np.maximum(given["start"] + given["inputs"] @ given["weights"], least))


def test_rows_are_swapped_added_to_and_multiplied():
    @kernel
    def run(layers):
        layer = layers[0]
        swap_rows(layer.old, layer.new, layer.weights, layer.start, layer.out, SLOT_BLOCK)
        add_to_row(layer.weights, layer.start, 69, np.float32(2))
        return dot_with_row(layer.weights, layer.start, 69)

    layers, given = layer_of_whole_numbers()
    weights, start = given["weights"], given["start"]
    assert run(layers) == (weights[69] + 2 * start) @ start
    assert np.array_equal(layers["out"][0], start + (weights[given["new"]] - weights[given["old"]]).sum(axis=0))


def test_a_words_bytes_become_floats():
    @kernel
    def run(word, records):
        spread_bytes(word, records[0])
        return floats_of(records[0])[6]

    records = np.zeros(1, EIGHT)
    assert run(0x01FF_0000_0080_0302, records) == 255
    assert records.tolist() == [(2, 3, 128, 0, 0, 0, 255, 1)]


@pytest.mark.slow
def test_the_face_up_cards_of_all_columns():
    @kernel
    def run(positions):
        return all_face_up(positions[0].face_up)

    positions = positions_of(Game("harp", 17))
    assert run(positions) == np.bitwise_or.reduce(positions["face_up"][0])
