"""The folder of a training run."""

import dataclasses
from pathlib import Path
from typing import Any

from solitaire_agents._weights import POLICY_FILE
from solitaire_env._files import JsonFormat, check_writable
from solitaire_training._settings import TrainingSettings
from solitaire_training._statistics import Estimate

RUN_FILE, LOCK_FILE = "run.json", ".lock"
RUN_FORMAT = JsonFormat("training run", 1, most_bytes=100 * 10**6)
_PATTERNS = (RUN_FILE, POLICY_FILE, "weights-*.npz", "checkpoint-*.npz", "checkpoint-*.damaged", ".*.partial")


def files_of_run(folder: Path) -> list[Path]:
    """What training wrote there. Overwriting a run leaves everything else alone."""
    return [path for pattern in (*_PATTERNS, "tensorboard/events.out.tfevents.*") for path in folder.glob(pattern)]


def stored_settings(folder: Path) -> dict[str, Any]:
    """Empty if no run has started there."""
    return dict(RUN_FORMAT.read(folder / RUN_FILE).get("settings", {})) if (folder / RUN_FILE).exists() else {}


def check_run_folder(folder: Path, settings: TrainingSettings, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise ValueError("Choose one of --resume and --overwrite.")
    check_writable(folder / RUN_FILE)
    if overwrite or not any(path.suffix != ".partial" for path in files_of_run(folder)):
        return
    stored = stored_settings(folder)
    if not resume:
        raise ValueError(f"{folder} holds an earlier run. Pass --resume to go on, --overwrite, or another --out.")
    if not stored or (
        (folder / POLICY_FILE).exists() and _steps_done(folder) and not any(folder.glob("checkpoint-*.npz"))
    ):
        raise ValueError(f"{folder} has no checkpoint left to resume. Use --start-from {folder} with another --out.")
    if settings.steps != stored.get("steps") and RUN_FORMAT.read(folder / RUN_FILE).get("practice_games"):
        raise ValueError(
            f"The run in {folder} has gone on to practice, so its steps cannot change. "
            f"Use --start-from {folder} with another --out."
        )
    for name, value in dataclasses.asdict(settings).items():
        if name != "steps" and stored.get(name, value) != value:
            raise ValueError(
                f"The run in {folder} has {name} = {stored[name]!r}, not {value!r}. "
                "Resume with its settings (only steps may change), or start another run."
            )


def _steps_done(folder: Path) -> int:
    return int(RUN_FORMAT.read(folder / RUN_FILE).get("steps", 0))


def best_of(run: dict[str, Any]) -> str:
    """A sentence about the policy that the run kept."""
    best = max(reversed(run["curve"]), key=lambda point: point["win_rate"])
    rate = Estimate(best["win_rate"], best["low"], best["high"])
    origin = f"step {best['steps']:,}" + f" and {best['practice_games']:,} practice games" * bool(
        best["practice_games"]
    )
    return f"the policy of {origin} wins {rate} of {best['validation_deals']:,} validation deals."
