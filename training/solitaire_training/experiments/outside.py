"""Run a user's own learner: a function `learn(task, report)` that returns a policy."""

import copy
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents import Agent
from solitaire_agents.loading import PLAYING_OPTIONS, resolve
from solitaire_env import VALIDATION_DEALS, InputError, SolitaireVectorEnv
from solitaire_env.game import get_rules, whole_number
from solitaire_training.evaluation.playing import evaluate_agent
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.tasks import describe_counting
from solitaire_training.experiments.counting import Counts, Ledger
from solitaire_training.experiments.plan import OutsideSettings, PlannedRun
from solitaire_training.experiments.reruns import read_record, write_record
from solitaire_training.experiments.results import FROM_A_POOL, RunResult
from solitaire_training.experiments.task import Task
from solitaire_training.experiments.testing import results_of_test
from solitaire_training.experiments.user_modules import ModuleWatch
from solitaire_training.learning.curve import CurvePoint, CurveRecorder
from solitaire_training.learning.settings import mixed_seed
from solitaire_training.parallel.processes import cpu_seconds_with_subprocesses

_LEDGER_FOLDER = ".counts"
# A learner that reports over this many times the steps that were counted took the rest elsewhere: before it was
# interrupted, or on envs of its own.
_SIGN_OF_UNSEEN_STEPS = 1.1


@dataclasses.dataclass
class _Progress:
    """What is stored of a run in progress, for when it is interrupted and its learner resumes."""

    curve: list[CurvePoint] = dataclasses.field(default_factory=list)
    counts: Counts = dataclasses.field(default_factory=Counts)  # from before the ledger was last started afresh
    best: dict[str, Any] | None = None  # the test of the best policy so far, with its `chosen_at` and `validation_rate`

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "_Progress":
        curve = [CurvePoint(**point) for point in record.get("curve", [])]
        return cls(curve, Counts(**record.get("counts", {})), record.get("best"))

    def as_json(self) -> dict[str, Any]:
        return {"curve": [point._asdict() for point in self.curve], "counts": self.counts._asdict(), "best": self.best}


class OutsideRun:
    """One run of an outside learner. It is also the `report` that the learner is given."""

    def __init__(self, planned: PlannedRun, settings: OutsideSettings, folder: Path, test_deals: int) -> None:
        assert planned.code is not None
        self._planned = planned
        self._settings = settings
        self._folder = folder
        self._test_deals = test_deals
        self._watch = ModuleWatch(planned.code)
        self._learn = planned.code.resolve()
        self._ledger = Ledger(folder / _LEDGER_FOLDER)
        record = read_record(folder)
        self._earlier_modules = record.get("modules", {})
        self._earlier = _Progress.from_json(record)
        self._earlier.counts = self._earlier.counts.plus(self._ledger.total())
        self._ledger.start_afresh()
        self._save(self._earlier)
        self._progress = _Progress()
        self._has_claimed_steps = False
        self._reported_steps = 0
        self._last_stage = -1
        _compile_env(settings)
        self._recorder = CurveRecorder(self._progress.curve, cpu_seconds_with_subprocesses)

    @property
    def cpu_seconds(self) -> float:
        """The CPU time that the learner has used so far, with its subprocesses and without our evaluations."""
        return self._recorder.cpu_seconds

    def __call__(self, steps: int, policy: Any) -> Estimate:
        """Add a point to the curve, from validation deals, and return its win rate. `steps` is the total so far."""
        steps = whole_number("The steps reported", steps, 0)
        if steps < self._reported_steps:
            raise InputError(f"report was given {steps:,} steps after {self._reported_steps:,}. Give the total so far.")
        self._reported_steps = steps
        self._take_up_earlier_work(steps)
        return self._validate(policy, is_last=False)

    def learn_and_test(self, device: str) -> RunResult:
        settings = self._settings
        named = self._planned.named_task
        task = Task(
            variant=settings.variant,
            options=dict(settings.options),
            seed=mixed_seed(settings.seed),
            steps=settings.steps,
            settings=copy.deepcopy(settings.settings),
            deals=self._planned.pool_in(self._folder),
            folder=self._folder,
            device=device,
            cpu_seconds=named.cpu_seconds if named else None,
            game_seconds=named.game_seconds if named else None,
            _ledger=self._ledger,
        )
        policy = self._learn(task, self)
        if policy is None:
            raise InputError(f"{settings.learner} returned nothing. End it with `return policy`.")
        self._take_up_earlier_work(settings.steps)
        self._validate(policy, is_last=True)
        return self._result()

    def _take_up_earlier_work(self, claimed_steps: int) -> None:
        """At the first claim of any steps, see whether the learner has resumed an interrupted run or begun anew."""
        if self._has_claimed_steps or claimed_steps == 0:
            return
        self._has_claimed_steps = True
        counted = self._ledger.total().steps
        if claimed_steps <= _SIGN_OF_UNSEEN_STEPS * counted:
            return
        earlier = self._earlier
        self._progress.counts = earlier.counts._replace(steps=min(earlier.counts.steps, claimed_steps - counted))
        last_kept_step = claimed_steps - counted
        kept = [point for point in earlier.curve if point.steps <= last_kept_step and point.steps < claimed_steps]
        if kept:
            self._progress.curve[:] = kept
            self._recorder.add_earlier_time(kept[-1].cpu_seconds, kept[-1].seconds)
            best = earlier.best
            if best and best["chosen_at"] <= kept[-1].steps and len(best["test_wins"]) == self._test_deals:
                self._progress.best = best

    def _counts(self) -> Counts:
        return self._progress.counts.plus(self._ledger.total())

    def _steps_taken(self) -> tuple[int, bool]:
        """The steps so far, and whether that is only the learner's word."""
        counts = self._counts()
        if counts.steps and not counts.jax_envs:
            return counts.steps, False
        return max(counts.steps, self._reported_steps), True

    def _validate(self, policy: Any, is_last: bool) -> Estimate:
        steps, _ = self._steps_taken()
        seconds = self._recorder.seconds
        deals = VALIDATION_DEALS[: self._settings.evaluation_deals]
        with self._recorder.evaluating():
            agent = self._as_agent(policy)
            rate = evaluate_agent(agent.name, agent, deals).win_rate
        curve = self._progress.curve
        if curve and curve[-1].steps == steps and not self._is_open:  # an open task's curve goes by time
            curve.pop()
        point = self._recorder.add(steps, seconds, len(deals), rate)
        with self._recorder.evaluating():
            if self._is_chosen(point, is_last):
                # A live policy cannot be kept, so each new best one is tested at once. The learner is told nothing.
                test = results_of_test(agent, self._planned, self._test_deals)
                self._progress.best = test | {"chosen_at": steps, "validation_rate": rate.value}
            self._save(self._progress if self._has_claimed_steps else self._earlier)
        return rate

    @property
    def _is_open(self) -> bool:
        return self._planned.named_task is not None and self._planned.named_task.is_open

    def _is_chosen(self, point: CurvePoint, is_last: bool) -> bool:
        """Whether the policy of this point is now the one to test. Our learners have one candidate a stage too."""
        task = self._planned.named_task
        if task is None or task.evaluations is None:
            return is_last
        share = point.cpu_seconds / task.cpu_seconds if task.cpu_seconds else point.steps / self._settings.steps
        stage = min(int(share * task.evaluations), task.evaluations)
        if stage <= self._last_stage and not is_last:
            return False
        self._last_stage = stage
        return self._progress.best is None or point.win_rate >= self._progress.best["validation_rate"]

    def _as_agent(self, policy: Any) -> Agent:
        playing = {option: self._settings.options[option] for option in PLAYING_OPTIONS}
        return resolve(policy, get_rules(self._settings.variant), env_options=playing, is_task=True).agent

    def _result(self) -> RunResult:
        settings = self._settings
        best = self._progress.best
        assert best is not None
        steps, is_reported = self._steps_taken()
        found = {
            "settings": settings.as_json(),
            "options": settings.options | best["options"],
            "budget": f"{settings.steps:,}{FROM_A_POOL if settings.pool else ''}",
            "steps": steps,
            "steps_reported": is_reported,
            "steps_counted": describe_counting(settings.options),
            "cpu_seconds": self._progress.curve[-1].cpu_seconds,
            "curve": self._progress.as_json()["curve"],
            "departures": self._departures(),
            "modules": self._modules(),
        }
        return RunResult.from_json(best | found)

    def _departures(self) -> list[str]:
        counts = self._counts()
        happened = {"met test deals": counts.test_deals > 0, "met validation deals": counts.validation_deals > 0}
        if not self._is_open:
            has_pool = self._planned.pool_in(self._folder) is not None
            happened["used a pool"] = bool(self._settings.pool)
            happened["left the pool that it was given" if has_pool else "used a pool of its own"] = counts.own_pools > 0
            happened["chose its own deals or positions"] = counts.own_starts > 0
            steps, _ = self._steps_taken()
            claim = f"reported {self._reported_steps:,} steps, where its task's envs counted {steps:,}"
            happened[claim] = self._reported_steps > _SIGN_OF_UNSEEN_STEPS * steps
        return [words for words, did in happened.items() if did]

    def _modules(self) -> dict[str, str]:
        return dict(self._earlier_modules | self._watch.digests())

    def _save(self, progress: _Progress) -> None:
        write_record(self._folder, self._planned, progress.as_json() | {"modules": self._modules()})


def _compile_env(settings: OutsideSettings) -> None:
    """The time to compile or load our code is not the learner's."""
    envs = SolitaireVectorEnv(1, settings.variant, **dict[str, Any](settings.options))
    _, info = envs.reset(seed=0)
    envs.step(np.argmax(info["action_mask"], axis=1))
