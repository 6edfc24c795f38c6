"""Run a user's own learner: a function `learn(task, report)` that returns a policy."""

import copy
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents import Agent
from solitaire_agents.loading import resolve
from solitaire_agents.terms import PLAYING_OPTIONS
from solitaire_env import GameBatch, InputError, SolitaireEnv, SolitaireVectorEnv
from solitaire_env.formats import read_pool
from solitaire_env.game import get_rules, tally, whole_number
from solitaire_training.benchmark.plan import OutsideSettings, PlannedRun
from solitaire_training.benchmark.records import TALLY_FOLDER, CodeWatch, is_our_file, read_record, write_record
from solitaire_training.benchmark.results import FROM_A_POOL, RunResult, results_of_test
from solitaire_training.benchmark.tasks import Task
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.evaluation.wording import describe_counting
from solitaire_training.parallel.processes import FamilyTime
from solitaire_training.run.folder import CPU_FILE
from solitaire_training.run.loop import Budget, Clock, CurvePoint, Progress, Report
from solitaire_training.run.settings import mixed_seed

# A learner that reports over this many times the steps that were counted took the rest elsewhere: before it was
# interrupted, or where we cannot count.
_SIGN_OF_UNSEEN_STEPS = 1.1
_NEGLIGIBLE_SHARE = 0.1  # of an open task's time


class OutsideRun:
    """One run of an outside learner. It is the `report` that the learner is given, and the `Keeper` of its results."""

    def __init__(self, planned: PlannedRun, settings: OutsideSettings, folder: Path, test_deals: int) -> None:
        assert planned.code is not None
        self._planned = planned
        self._settings = settings
        self._folder = folder
        self._test_deals = test_deals
        self._rules = get_rules(settings.variant)
        self._earlier = read_record(folder)  # what an interrupted run had reached
        self._watch = CodeWatch(planned.code, self._earlier)
        self._has_kept_files = not all(map(is_our_file, folder.glob("*")))
        self._tallied_earlier = self._totals().steps
        self._forgotten_steps: int = self._earlier.get("forgotten_steps", 0)  # tallied, but lost in an interruption
        self._has_claimed_steps = False
        self._reported_steps = 0
        self._earlier_seconds = 0.0
        self._best: dict[str, Any] | None = None  # the test of the best policy, with `chosen_at` and `validation_rate`
        self._turn = threading.Lock()
        _compile_envs(settings)
        self._cpu_time = FamilyTime()
        self._report = Report(self._budget(), self, Clock(self._cpu_time), Progress())

    @property
    def cpu_seconds(self) -> float:
        """The CPU time that the learner has used so far, in all its threads, processes and sittings."""
        return self._report.clock.cpu_seconds

    def __call__(self, steps: int, policy: Any) -> Estimate:
        """Add a point to the curve, from validation deals, and return its win rate. `steps` is the total so far."""
        steps = whole_number("The steps reported", steps, 0)
        with self._turn:
            if steps < self._reported_steps:
                raise InputError(
                    f"report was given {steps:,} steps after {self._reported_steps:,}. Give the total so far."
                )
            self._reported_steps = steps
            self._take_up_earlier_work(steps)
            rate = self._report(self._steps_taken()[0], policy, wants_rate=True)
        assert rate is not None
        return rate

    def learn_and_test(self, device: str) -> RunResult:
        assert self._planned.code is not None
        task = self._task(device)
        self.checkpoint(self._report.progress)
        earlier_seconds = max((point["cpu_seconds"] for point in self._earlier.get("curve", [])), default=0)
        with (
            tally.counting_into(self._folder / TALLY_FOLDER, read_pool(self._rules, task.deals)),
            self._report.clock.kept_in(self._folder / CPU_FILE, earlier_seconds),
        ):
            self._earlier_seconds = self.cpu_seconds
            policy = self._planned.code.resolve()(task, self)  # importing it may train too
            if policy is None:
                raise InputError(f"{self._settings.learner} returned nothing. End it with `return policy`.")
            self._cpu_time.scan()
            self._take_up_earlier_work(self._settings.steps)
            self._report(self._steps_taken()[0], policy, is_candidate=True)
            return self._result()

    @property
    def best_rate(self) -> float:
        return float(self._best["validation_rate"]) if self._best else -1

    def agent_of(self, policy: Any) -> Agent:
        playing = {option: self._settings.options[option] for option in PLAYING_OPTIONS}
        return resolve(policy, self._rules, env_options=playing, is_task=True).agent

    def keep(self, policy: Any, agent: Agent, point: CurvePoint) -> None:
        """A live policy cannot be stored, so it is tested at once. The learner is told nothing."""
        test = results_of_test(agent, self._planned, self._test_deals)
        self._best = test | {"chosen_at": point.steps, "validation_rate": point.win_rate}

    def note(self, progress: Progress, point: CurvePoint | None) -> None:
        pass

    def checkpoint(self, progress: Progress) -> None:
        """Until the learner claims any steps, it may yet go on from what an interrupted run had reached."""
        content = {"curve": progress.as_json()["curve"], "best": self._best}
        if not self._has_claimed_steps:
            content = {key: self._earlier[key] for key in content if key in self._earlier}
        more = {"forgotten_steps": self._forgotten_steps, "modules": self._watch.digests()}
        write_record(self._folder, self._planned, content | more)

    def _budget(self) -> Budget:
        settings = self._settings
        task = self._planned.named_task
        seconds = task.cpu_seconds if task else None
        return Budget(settings.evaluations, settings.evaluation_deals, settings.steps, seconds, counts_cpu=True)

    def _task(self, device: str) -> Task:
        settings = self._settings
        named = self._planned.named_task
        return Task(
            variant=settings.variant,
            options=settings.options,
            seed=mixed_seed(settings.seed),
            steps=settings.steps,
            settings=copy.deepcopy(settings.settings),
            deals=self._planned.pool_in(self._folder),
            folder=self._folder,
            device=device,
            cpu_seconds=named.cpu_seconds if named else None,
            game_seconds=named.game_seconds if named else None,
        )

    def _totals(self) -> tally.Totals:
        return tally.read_totals(self._folder / TALLY_FOLDER)

    def _take_up_earlier_work(self, claimed_steps: int) -> None:
        """At the first claim of any steps, see whether the learner has gone on from an interrupted run or begun anew.

        One that claims no earlier steps may still have learnt from them, if it kept any file. They then all count.
        """
        if self._has_claimed_steps or claimed_steps == 0:
            return
        self._has_claimed_steps = True
        counted = self._totals().steps - self._tallied_earlier
        if claimed_steps <= _SIGN_OF_UNSEEN_STEPS * counted:
            if not self._has_kept_files:
                self._forgotten_steps = self._tallied_earlier
            return
        last_kept_step = claimed_steps - counted
        self._forgotten_steps = max(self._forgotten_steps, self._tallied_earlier - last_kept_step)
        curve = Progress.from_json(self._earlier).curve
        kept = [point for point in curve if point.steps <= last_kept_step and point.steps < claimed_steps]
        if kept:
            self._report.progress.curve[:] = kept
            self._report.clock.set_seconds(kept[-1].seconds + self._report.clock.seconds)
            best = self._earlier.get("best")
            if best and best["chosen_at"] <= kept[-1].steps and len(best["test_wins"]) == self._test_deals:
                self._best = best

    def _steps_taken(self) -> tuple[int, bool]:
        """The steps so far, and whether that is only the learner's word."""
        totals = self._totals()
        counted = totals.steps - (self._forgotten_steps if self._has_claimed_steps else self._tallied_earlier)
        claims_more = self._reported_steps > _SIGN_OF_UNSEEN_STEPS * counted
        if counted and not claims_more and tally.UNCOUNTED_STEPS not in totals.facts:
            return counted, False
        return max(counted, self._reported_steps), True

    def _result(self) -> RunResult:
        settings = self._settings
        assert self._best is not None
        steps, is_reported = self._steps_taken()
        found = {
            "settings": settings.as_json(),
            "options": settings.options | self._best["options"],
            "budget": f"{settings.steps:,}{FROM_A_POOL if settings.pool else ''}",
            "steps": steps,
            "steps_reported": is_reported,
            "steps_counted": describe_counting(settings.options),
            "cpu_seconds": self.cpu_seconds,
            "curve": self._report.progress.as_json()["curve"],
            "departures": list(self._departures(self._totals())),
            "modules": self._watch.digests(),
        }
        return RunResult.from_json(self._best | found)

    def _departures(self, totals: tally.Totals) -> Iterator[str]:
        facts = totals.facts
        held_out = (tally.MET_TEST_DEALS, tally.MET_VALIDATION_DEALS, tally.SHIPPED_WEIGHTS)
        yield from (fact for fact in held_out if fact in facts)
        task = self._planned.named_task
        if task and task.cpu_seconds:
            if self._earlier_seconds > _NEGLIGIBLE_SHARE * task.cpu_seconds and not self._has_kept_files:
                yield f"lost {self._earlier_seconds:,.0f} CPU-seconds to an interruption, so delete its folder"
            return
        if self._settings.pool:
            yield "used a pool"
        has_pool = bool(self._settings.pool or (task and task.pool))
        if tally.OTHER_POOL in facts:
            yield "left the pool that it was given" if has_pool else "used a pool of its own"
        elif has_pool and tally.THE_POOL not in facts:
            yield "was not seen to train on the pool"
        if tally.OWN_STARTS in facts:
            yield tally.OWN_STARTS
        terms = {"variant": self._settings.variant, **self._settings.options, "max_episode_steps": None}
        for option, value in terms.items():
            yield from (f"trained with {option}={other}" for other in totals.values_of(option) if other != value)


def _compile_envs(settings: OutsideSettings) -> None:
    """The time to compile or load our code is not the learner's."""
    options = dict[str, Any](settings.options)
    for env in (SolitaireVectorEnv(1, settings.variant, **options), SolitaireEnv(settings.variant, **options)):
        _, info = env.reset(seed=0)
        env.step(np.argmax(info["action_mask"], axis=-1))
    games = GameBatch(settings.variant, [], **options).resample()
    games.step(games.afterstates().actions)
    games.observations()
