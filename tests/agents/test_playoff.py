"""The race that search holds among lines, on playouts with known chances."""

import numpy as np

from solitaire_agents.search import Line
from solitaire_agents.search.selection import Playoff


class Rigged(Playoff):
    """A line's one move is its chance in per cent. All lines meet the same luck."""

    def __init__(self):
        self.luck, self.playouts = np.random.default_rng(0), 0

    def wins(self, lines, reshuffles):
        self.playouts += reshuffles * len(lines)
        return (self.luck.integers(100, size=(reshuffles, 1)) < np.array(lines).T).astype(int)


def test_playouts_overrule_the_first_sight():
    lines = [Line([40], None, 0.52), Line([20], None, 0.51), Line([70], None, 0.5)]
    assert Rigged().race(lines, 2000, 0.002).moves == [70]


def test_lines_that_always_end_alike_are_not_raced_for_long():
    playoff = Rigged()
    assert playoff.race([Line([50], None, 0.52), Line([50], None, 0.5)], 2000, 0.002).chance == 0.52
    assert 0 < playoff.playouts < 200


def test_a_race_keeps_to_its_playouts():
    playoff = Rigged()
    playoff.race([Line([50], None, 0.5), Line([51], None, 0.5)], 100, 0)
    assert 50 < playoff.playouts <= 100
