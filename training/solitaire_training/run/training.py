"""Start or resume a run of one of our learners, and keep its weights in its folder."""

import contextlib
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import rich.progress

from solitaire_agents import AGENTS, Agent
from solitaire_agents.data import nearest_weights
from solitaire_agents.networks import POLICY_FILE, Arrays, read_policy, save_policy
from solitaire_agents.trained import policy_agent
from solitaire_env import VALIDATION_DEALS, InputError
from solitaire_env.formats import check_outputs, exclusively
from solitaire_env.game import get_rules
from solitaire_training.evaluation.playing import evaluate_agent
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.parallel.deals import Harness
from solitaire_training.parallel.progress import notify, progress_bar, signals_deferred
from solitaire_training.run.folder import CPU_FILE, Board, Checkpoint, RunFolder, output_of_run
from solitaire_training.run.loop import Budget, Clock, CurvePoint, Progress, Report, Stopped
from solitaire_training.run.settings import Settings

_BEST = "best/"
_ORIGIN = ("variant", "command", "seed", "steps", "practice_games", "cpu_seconds", "started_from")


class Trainer(Protocol):
    """A learner with its env. It is made of its settings, a device and a number of threads, and it only learns."""

    shipped_agent: str | None = None  # the name under which weights of its kind ship

    @property
    def description(self) -> dict[str, Any]:
        """What an agent needs to know to play the weights."""

    def weights(self) -> dict[str, Any]:
        """The policy's weights, as NumPy arrays by name."""

    def set_weights(self, arrays: Arrays) -> None:
        """Take weights to fine-tune. Those of another network are an InputError."""

    def learn(self, report: Report, board: Board) -> None:
        """Go on from `report.steps` until the run is done. Call `report(steps, self)` whenever the state is whole."""

    def snapshot(self) -> Checkpoint:
        """All that it needs to go on learning. Its weights are under "weights/"."""
        return Checkpoint({}, {f"weights/{name}": array for name, array in self.weights().items()})

    def restore(self, checkpoint: Checkpoint) -> None:
        self.set_weights(checkpoint.group("weights/"))

    def warm_up(self) -> None:
        """Compile our own kernels, for which no learner is charged."""
        return

    def prepare(self, harness: Harness) -> None:
        """Do what comes before the first step of a new run."""
        return


class Request(NamedTuple):
    """How a run is carried out. `solitaire_training.train` describes these."""

    resume: bool
    overwrite: bool
    progress: bool
    checkpoint_seconds: float
    command: str | None


def run_training(settings: Settings, make_trainer: Callable[[], Trainer], path: Path, how: Request) -> dict[str, Any]:
    """Return the content of run.json."""
    _check_folder(RunFolder(path), settings, how)
    inputs = [Path(settings.pool)] if settings.pool else []
    if settings.start_from and not (how.resume and RunFolder(path).checkpoints()):
        inputs.append(Path(settings.start_from.removesuffix(POLICY_FILE), POLICY_FILE))
    check_outputs([output_of_run(path)], inputs)
    clock = Clock()
    trainer = make_trainer()
    with exclusively(output_of_run(path)):
        folder = RunFolder(path)
        _check_folder(folder, settings, how)
        run = _StoredRun(settings, trainer, folder, progress_bar(how.progress), how.command)
        checkpoint = folder.read_checkpoint() if how.resume else None
        progress = run.resume(checkpoint) if checkpoint else run.begin()
        with clock.evaluating():  # compile now, and not while Ctrl-C is held back
            trainer.warm_up()
            evaluate_agent("", run.agent_of(trainer), VALIDATION_DEALS[:1])
        clock.set_seconds(progress.seconds)
        with clock.kept_in(path / CPU_FILE, progress.cpu_seconds):
            if not checkpoint:
                trainer.prepare(Harness(progress=how.progress))
            run.train(clock, progress, how.checkpoint_seconds)
        (path / CPU_FILE).unlink()
    return run.as_json(progress)


def describe_policy(path: Path, settings: Settings) -> str:
    """A sentence about the policy that is in the folder, and loads."""
    best = CurvePoint.from_json(read_policy(path, settings.rules)[0])
    practice = f" and {best.practice_games:,} practice games" if best.practice_games else ""
    rate = Estimate(best.win_rate, best.low, best.high)
    return f"the policy of step {best.steps:,}{practice} wins {rate} of {best.validation_deals:,} validation deals."


def budget_of(settings: Settings) -> Budget:
    values = settings.as_json()
    return Budget(
        evaluations=settings.evaluations,
        evaluation_deals=settings.evaluation_deals,
        steps=settings.steps,
        seconds=60 * values["minutes"] if values.get("minutes") else None,
        counts_cpu=values.get("clock") == "cpu",
        practice_games=values.get("practice_games", 0),
    )


class _Policy(NamedTuple):
    description: dict[str, Any]
    arrays: Arrays


class _StoredRun:
    """The `Keeper` of our own learners, whose policy is their `Trainer`."""

    def __init__(
        self, settings: Settings, trainer: Trainer, folder: RunFolder, bar: rich.progress.Progress, command: str | None
    ) -> None:
        self._settings = settings
        self._budget = budget_of(settings)
        self._trainer = trainer
        self._folder = folder
        self._bar = bar
        self._origin = {"settings": settings.as_json(), "command": command, "started_from": None}
        self._best: _Policy | None = None

    def as_json(self, progress: Progress) -> dict[str, Any]:
        return self._origin | progress.as_json()

    def begin(self) -> Progress:
        if self._settings.start_from:
            self._origin["started_from"] = _start_from(self._trainer, self._settings)
        self._folder.clear()
        self._folder.write_run(self.as_json(Progress()))
        return Progress()

    def resume(self, checkpoint: Checkpoint) -> Progress:
        stored = checkpoint.state["run"]
        progress = Progress.from_json(stored)
        self._origin |= {key: stored.get(key) for key in ("command", "started_from")}
        self._trainer.restore(checkpoint)
        self._best = self._policy_on_disk() or self._rebuild_policy(checkpoint)
        budget = self._budget
        if budget.seconds:
            minutes = budget.seconds / 60
            goal = f", after {budget.share_at(progress) * minutes:.1f} of {minutes:g} minutes"
        else:
            goal = f" of {budget.steps:,}"
        practice = f", and practice game {progress.practice_games:,}" if progress.practice_games else ""
        notify(f"{self._folder.path}: resuming from step {progress.steps:,}{goal}{practice}.")
        return progress

    def train(self, clock: Clock, progress: Progress, checkpoint_seconds: float) -> None:
        """To the end of the run, or until a signal stops it."""
        first_logged_step = progress.steps + 1 if progress.curve else progress.steps  # what came before it stands
        self._total = self._budget.steps or math.ceil(self._budget.seconds or 0)
        self._steps_task = self._bar.add_task(self._settings.variant, total=self._total)
        self._practice_task = self._bar.add_task("practice games", total=self._budget.practice_games, visible=False)
        with (
            self._bar,
            contextlib.closing(Board(self._folder.path, first_logged_step)) as self._board,
            signals_deferred() as signals,
        ):
            report = Report(self._budget, self, clock, progress, signals, checkpoint_seconds)
            try:
                self._trainer.learn(report, self._board)
                report.checkpoint_seconds = 0
                report(progress.steps, self._trainer)
            except Stopped:
                notify(f"Stopped at step {progress.steps:,}, with a checkpoint in {self._folder.path}.")

    @property
    def best_rate(self) -> float:
        return float(self._best.description["win_rate"]) if self._best else -1

    def agent_of(self, policy: Trainer) -> Agent:
        return policy_agent("validation", self._settings.rules, policy.description, policy.weights(), 0)

    def keep(self, policy: Trainer, agent: Agent, point: CurvePoint) -> None:
        description = policy.description | self._origin | {"seed": self._settings.seed} | point._asdict()
        self._best = _Policy(description, policy.weights())
        save_policy(self._folder.path, self._settings.rules, *self._best)

    def note(self, progress: Progress, point: CurvePoint | None) -> None:
        self._bar.update(self._steps_task, completed=round(min(self._budget.share_at(progress), 1) * self._total))
        self._bar.update(self._practice_task, completed=progress.practice_games, visible=progress.practice_games > 0)
        if point:
            self._board.record({"eval/success_rate": point.win_rate}, point.steps)
            description = f"{self._settings.variant}, validation {point.win_rate:5.1%}"
            self._bar.update(self._steps_task, description=description)

    def checkpoint(self, progress: Progress) -> None:
        state, arrays = self._trainer.snapshot()
        state["run"] = self.as_json(progress)
        if self._best:
            state["policy"] = self._best.description
            best = CurvePoint.from_json(self._best.description)
            if (best.steps, best.practice_games) != (progress.steps, progress.practice_games):
                arrays |= {_BEST + name: array for name, array in self._best.arrays.items()}
        self._folder.write_checkpoint(Checkpoint(state, arrays))

    def _policy_on_disk(self) -> _Policy | None:
        try:
            policy = _Policy(*read_policy(self._folder.path, self._settings.rules))
            policy_agent("stored", self._settings.rules, *policy, 0)
            float(CurvePoint.from_json(policy.description).win_rate)
        except (ValueError, TypeError):
            return None
        return policy

    def _rebuild_policy(self, checkpoint: Checkpoint) -> _Policy | None:
        """A checkpoint of 0.3.0 or before has no best policy. The next report then keeps the weights that it has."""
        if checkpoint.state["run"]["curve"]:
            notify(f"The policy in {self._folder.path} is missing or damaged. It is made again from the checkpoint.")
        if "policy" not in checkpoint.state:
            return None
        policy = _Policy(checkpoint.state["policy"], checkpoint.group(_BEST) or checkpoint.group("weights/"))
        save_policy(self._folder.path, self._settings.rules, *policy)
        return policy


def _check_folder(folder: RunFolder, settings: Settings, how: Request) -> None:
    """Refuse a folder whose run would be lost, or cannot go on with these settings."""
    if how.resume and how.overwrite:
        raise InputError("Choose one of --resume and --overwrite.")
    folder.check_names_are_ours()
    if how.overwrite or not folder.files():
        return
    if not how.resume:
        raise InputError(f"{folder.path} holds an earlier run. Pass --resume to go on, --overwrite, or another --out.")
    stored = folder.stored_run()
    has_learnt = (folder.path / POLICY_FILE).exists() and stored.get("steps") != 0
    if has_learnt and not folder.checkpoints():
        raise InputError(f"{folder.path} has no checkpoint left to resume. To go on, {folder.other_remedy}.")
    if stored:
        _check_same_run(folder, stored, settings)


def _check_same_run(folder: RunFolder, stored: Mapping[str, Any], settings: Settings) -> None:
    earlier = settings.in_older_runs | stored["settings"]
    if settings.steps != earlier.get("steps"):
        if stored.get("practice_games"):
            raise InputError(
                f"The run in {folder.path} has gone on to practice, so its steps cannot change. "
                f"To go on, {folder.other_remedy}."
            )
        if settings.steps and settings.steps < stored.get("steps", 0):
            raise InputError(
                f"The run in {folder.path} has already made {stored['steps']:,} steps. "
                "Ask for more, or start another run."
            )
    for name, value in settings.as_json().items():
        if name not in ("steps", "minutes") and earlier.get(name, value) != value:
            raise InputError(
                f"The run in {folder.path} has {name} = {earlier[name]!r}, not {value!r}. "
                "Resume with its settings (only steps or minutes may change), or start another run."
            )


def _start_from(trainer: Trainer, settings: Settings) -> dict[str, Any]:
    """Load the weights, and return how they were made."""
    rules = settings.rules
    source = Path(str(settings.start_from))
    if trainer.shipped_agent and settings.start_from == trainer.shipped_agent:
        source = nearest_weights(trainer.shipped_agent, rules)
        rules = get_rules(source.name)
    elif settings.start_from in AGENTS and not source.exists():
        shipped = f"{trainer.shipped_agent}, or " if trainer.shipped_agent else ""
        raise InputError(
            f"The learner {settings.learner} cannot start from the agent {settings.start_from}. "
            f"Give {shipped}the folder of one of its runs."
        )
    elif source.name == POLICY_FILE:
        source = source.parent
    description, weights = read_policy(source, rules)
    trainer.set_weights(weights)
    return {key: description.get(key) for key in _ORIGIN}
