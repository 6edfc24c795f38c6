"""The loop around `report(steps, policy)`. For our learners and outside ones, it validates, checkpoints and stops."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from solitaire_agents import Agent
from solitaire_env import VALIDATION_DEALS
from solitaire_env.game.tally import paused
from solitaire_training.evaluation.playing import evaluate_agent
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.parallel.progress import HeldSignals

CHECKPOINT_SECONDS = 30.0
_HEARTBEAT_SECONDS = 0.5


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

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "CurvePoint":
        return cls(**{name: content[name] for name in cls._fields if name in content})


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    practice_games: int = 0
    cpu_seconds: float = 0.0
    seconds: float = 0.0  # by the clock
    curve: list[CurvePoint] = dataclasses.field(default_factory=list)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Progress":
        stored = {field.name: content[field.name] for field in dataclasses.fields(cls) if field.name in content}
        stored["curve"] = [CurvePoint(**point) for point in content.get("curve", [])]
        return cls(**stored)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"curve": [point._asdict() for point in self.curve]}


@dataclass(frozen=True)
class Budget:
    """What a run may spend, and how it is validated: at its start, and at `evaluations` even stages of that."""

    evaluations: int
    evaluation_deals: int
    steps: int | None = None
    seconds: float | None = None  # in place of steps
    counts_cpu: bool = False
    practice_games: int = 0  # after the steps, with as many evaluations again

    def share_at(self, reached: Progress | CurvePoint) -> float:
        """It passes 1 by the last few steps."""
        if self.seconds:
            return (reached.cpu_seconds if self.counts_cpu else reached.seconds) / self.seconds
        return reached.steps / (self.steps or 1)

    def stage_at(self, reached: Progress | CurvePoint) -> tuple[int, int]:
        """During the steps, and during practice."""
        count = self.evaluations
        stage = int(count * self.share_at(reached)) if self.seconds else count * reached.steps // (self.steps or 1)
        return min(stage, count), count * reached.practice_games // (self.practice_games or 1)


class Clock:
    """A learner's time. Its CPU time is all that `cpu_time` sees, less that of the one thread that evaluates for us."""

    def __init__(self, cpu_time: Callable[[], float] = time.process_time) -> None:
        self._cpu_time = cpu_time
        self._cpu_origin = cpu_time()
        self._origin = time.monotonic()
        self._before_evaluating: float | None = None
        self._lock = threading.RLock()

    @property
    def cpu_seconds(self) -> float:
        with self._lock:
            if self._before_evaluating is not None:
                return self._before_evaluating
            return round(self._cpu_time() - self._cpu_origin, 2)

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._origin, 3)

    def set_seconds(self, seconds: float) -> None:
        self._origin = time.monotonic() - seconds

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """What this thread does during the block is neither timed nor tallied, and BLAS and OpenMP keep to it."""
        self._before_evaluating = self.cpu_seconds
        started = time.thread_time()
        try:
            with paused(), threadpool_limits(1):
                yield
        finally:
            with self._lock:
                self._cpu_origin += time.thread_time() - started
                self._before_evaluating = None

    @contextlib.contextmanager
    def kept_in(self, path: Path, earlier_seconds: float) -> Iterator[None]:
        """Go on from the CPU time of earlier sittings, and keep the total in a file that outlasts a kill."""
        path.touch()
        with path.open("r+b") as file:
            file.truncate(np.dtype(np.float64).itemsize)
        stored = np.memmap(path, np.float64)
        self._cpu_origin -= max(float(stored[0]), earlier_seconds)
        has_ended = threading.Event()

        def keep_writing() -> None:
            while not has_ended.wait(_HEARTBEAT_SECONDS):
                stored[0] = self.cpu_seconds

        writer = threading.Thread(target=keep_writing, daemon=True)
        writer.start()
        try:
            yield
        finally:
            has_ended.set()
            writer.join()
            stored[0] = self.cpu_seconds


class Keeper(Protocol):
    """Where a run's results go. We store our own learners' weights, and can only test an outside learner's policy."""

    @property
    def best_rate(self) -> float:
        """On validation deals, of the policy that is kept. It is negative if there is none."""

    def agent_of(self, policy: Any) -> Agent: ...

    def keep(self, policy: Any, agent: Agent, point: CurvePoint) -> None:
        """This is the best candidate so far."""

    def note(self, progress: Progress, point: CurvePoint | None) -> None:
        """The learner has reported, and `point` is new if it was validated."""

    def checkpoint(self, progress: Progress) -> None: ...


class Stopped(Exception):
    """Leaves a learner at its report, after a checkpoint."""


@dataclass
class Report:
    """A learner calls it between its updates. The first policy of each stage is a candidate, and the best is kept."""

    budget: Budget
    keeper: Keeper
    clock: Clock
    progress: Progress
    signals: HeldSignals = dataclasses.field(default_factory=HeldSignals)
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    _last_checkpoint: float = dataclasses.field(default_factory=time.monotonic)

    @property
    def steps(self) -> int:
        return self.progress.steps

    @property
    def share_done(self) -> float:
        """As of the last report."""
        return self.budget.share_at(self.progress)

    def __call__(
        self, steps: int, policy: Any, *, wants_rate: bool = False, is_candidate: bool = False
    ) -> Estimate | None:
        """Give the policy's win rate on validation deals, if it was validated. `steps` is the total so far."""
        progress = self.progress
        progress.steps = steps
        progress.cpu_seconds = self.clock.cpu_seconds
        progress.seconds = self.clock.seconds
        stage = self.budget.stage_at
        is_candidate |= self.keeper.best_rate < 0 or not progress.curve or stage(progress) > stage(progress.curve[-1])
        point = None
        if (is_candidate or wants_rate) and not self.signals:
            point = self._validate(policy, is_candidate)
        self.keeper.note(progress, point)
        is_stopping = bool(self.signals)
        if point or is_stopping or time.monotonic() - self._last_checkpoint >= self.checkpoint_seconds:
            self.keeper.checkpoint(progress)
            self._last_checkpoint = time.monotonic()
        if is_stopping:
            raise Stopped
        return point and Estimate(point.win_rate, point.low, point.high)

    def _validate(self, policy: Any, is_candidate: bool) -> CurvePoint | None:
        """None if a signal cut it short. It is then still due when the run is resumed."""
        progress = self.progress
        deals = VALIDATION_DEALS[: self.budget.evaluation_deals]
        rate = None
        with self.clock.evaluating():
            with self.signals.abandoning():
                agent = self.keeper.agent_of(policy)
                rate = evaluate_agent(agent.name, agent, deals).win_rate
            if rate is None:
                return None
            reached = (progress.steps, progress.practice_games)
            point = CurvePoint(*reached, progress.cpu_seconds, len(deals), *rate, progress.seconds)
            if progress.curve and progress.curve[-1][:2] == reached and not self.budget.seconds:
                progress.curve.pop()
            progress.curve.append(point)
            if is_candidate and rate.value >= self.keeper.best_rate:
                self.keeper.keep(policy, agent, point)
        return point
