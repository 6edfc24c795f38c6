"""The record of a training run, and its folder."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents.networks import POLICY_FILE
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat, check_writable
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.learning.curve import CurvePoint
from solitaire_training.learning.settings import TrainingSettings

RUN_FILE = "run.json"
LOCK_FILE = ".lock"
RUN_FORMAT = JsonFormat("training run", 1, most_bytes=100 * 10**6)
_PATTERNS = (RUN_FILE, POLICY_FILE, "weights-*.npz", "checkpoint-*.npz", "checkpoint-*.damaged", ".*.partial")


@dataclass
class Run:
    """The content of run.json."""

    settings: TrainingSettings
    command: str | None = None
    steps: int = 0
    practice_games: int = 0
    cpu_seconds: float = 0.0  # without its evaluations
    seconds: float = 0.0  # by the clock
    started_from: dict[str, Any] | None = None
    curve: list[CurvePoint] = dataclasses.field(default_factory=list)

    @classmethod
    def from_json(cls, content: Mapping[str, Any], settings: TrainingSettings) -> "Run":
        stored = {field.name: content[field.name] for field in dataclasses.fields(cls) if field.name in content}
        stored.update(settings=settings, curve=[CurvePoint(**point) for point in content["curve"]])
        return cls(**stored)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"settings": self.settings.as_json(), "curve": [point._asdict() for point in self.curve]}

    @property
    def share_done(self) -> float:
        return self.share_at(self)

    def share_at(self, reached: "Run | CurvePoint") -> float:
        """Of the steps or the minutes that the run is to take. It passes 1 by the last few steps."""
        if self.settings.minutes:
            seconds = reached.cpu_seconds if self.settings.counts_cpu_minutes else reached.seconds
            return seconds / (60 * self.settings.minutes)
        return reached.steps / (self.settings.steps or 1)

    def describe_best(self) -> str:
        """A sentence about the policy that the run kept."""
        best = max(reversed(self.curve), key=lambda point: point.win_rate)
        practice = f" and {best.practice_games:,} practice games" if best.practice_games else ""
        rate = Estimate(best.win_rate, best.low, best.high)
        return f"the policy of step {best.steps:,}{practice} wins {rate} of {best.validation_deals:,} validation deals."


def files_of_run(folder: Path) -> list[Path]:
    """What training wrote there. Overwriting a run leaves everything else alone."""
    return [path for pattern in (*_PATTERNS, "tensorboard/events.out.tfevents.*") for path in folder.glob(pattern)]


def stored_settings(folder: Path) -> dict[str, Any]:
    """The settings in a folder's run.json. They are empty if no run has started there."""
    if not (folder / RUN_FILE).exists():
        return {}
    return dict(RUN_FORMAT.read(folder / RUN_FILE).get("settings", {}))


def check_run_folder(folder: Path, settings: TrainingSettings, resume: bool, overwrite: bool) -> None:
    """Refuse a folder whose run would be lost, or cannot go on with these settings."""
    if resume and overwrite:
        raise InputError("Choose one of --resume and --overwrite.")
    check_writable(folder / RUN_FILE)
    holds_a_run = any(path.suffix != ".partial" for path in files_of_run(folder))
    if overwrite or not holds_a_run:
        return
    stored = stored_settings(folder)
    if not resume:
        raise InputError(f"{folder} holds an earlier run. Pass --resume to go on, --overwrite, or another --out.")
    has_learnt = bool(stored) and (folder / POLICY_FILE).exists() and _steps_done(folder) > 0
    if not stored or (has_learnt and not any(folder.glob("checkpoint-*.npz"))):
        raise InputError(f"{folder} has no checkpoint left to resume. Use --start-from {folder} with another --out.")
    if settings.steps != stored.get("steps") and RUN_FORMAT.read(folder / RUN_FILE).get("practice_games"):
        raise InputError(
            f"The run in {folder} has gone on to practice, so its steps cannot change. "
            f"Use --start-from {folder} with another --out."
        )
    if settings.steps and settings.steps != stored.get("steps") and settings.steps < _steps_done(folder):
        raise InputError(
            f"The run in {folder} has already made {_steps_done(folder):,} steps. Ask for more, or start another run."
        )
    for name, value in settings.as_json().items():
        if name not in ("steps", "minutes") and stored.get(name, value) != value:
            raise InputError(
                f"The run in {folder} has {name} = {stored[name]!r}, not {value!r}. "
                "Resume with its settings (only steps or minutes may change), or start another run."
            )


def _steps_done(folder: Path) -> int:
    return int(RUN_FORMAT.read(folder / RUN_FILE).get("steps", 0))
