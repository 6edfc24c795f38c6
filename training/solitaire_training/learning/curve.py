"""A run's learning curve and its clocks. Our learners and outside ones are recorded alike."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from solitaire_training.evaluation.statistics import Estimate


class CurvePoint(NamedTuple):
    """One evaluation on validation deals, and how far the run had come."""

    steps: int
    practice_games: int
    cpu_seconds: float
    validation_deals: int
    win_rate: float
    low: float
    high: float
    seconds: float = 0.0


class CurveRecorder:
    """Adds to `points`, and times the run. Its CPU time leaves out evaluations; its time by the clock does not."""

    def __init__(self, points: list[CurvePoint], cpu_clock: Callable[[], float] = time.process_time) -> None:
        self.points = points
        self._cpu_clock = cpu_clock
        self._cpu_origin = cpu_clock()
        self._clock_origin = time.monotonic()

    @property
    def cpu_seconds(self) -> float:
        return round(self._cpu_clock() - self._cpu_origin, 1)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._clock_origin, 3)

    def add_earlier_time(self, cpu_seconds: float, seconds: float) -> None:
        """Count the time that the run took before it was interrupted."""
        self._cpu_origin -= cpu_seconds
        self._clock_origin -= seconds

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """The CPU time of this process during the block is not the learner's."""
        started = time.process_time()
        try:
            yield
        finally:
            self._cpu_origin += time.process_time() - started

    def add(self, steps: int, seconds: float, deals: int, rate: Estimate, practice_games: int = 0) -> CurvePoint:
        """`seconds` is the time by the clock at which the evaluation began."""
        point = CurvePoint(steps, practice_games, self.cpu_seconds, deals, *rate, seconds)
        self.points.append(point)
        return point
