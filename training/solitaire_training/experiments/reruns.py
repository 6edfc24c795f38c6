"""The record that an experiment keeps in each run's folder, and whether that run still stands."""

import hashlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_agents.networks import POLICY_FILE
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat
from solitaire_training.experiments.plan import TASK_POOL_FILE, OutsideSettings, PlannedRun
from solitaire_training.experiments.results import RunResult
from solitaire_training.experiments.user_modules import edited_module
from solitaire_training.learning.runs import stored_settings
from solitaire_training.parallel.progress import notify

_FORMAT = JsonFormat("experiment run", 1, most_bytes=100 * 10**6)
_FILE = "experiment-run.json"
# Release 0.2.0 kept the record of an outside learner, and the inputs of one of ours, in these.
_EARLIER_FORMATS = {
    "outside-run.json": JsonFormat("outside run", 1, most_bytes=100 * 10**6),
    "inputs.json": JsonFormat("run inputs", 1),
}
_SETTINGS_THAT_NAME_FILES = ("pool", "start_from", "imitate")


def write_record(folder: Path, planned: PlannedRun, content: Mapping[str, Any]) -> None:
    """Store a run's progress or its result, with all that it was made from."""
    code = planned.code.digest if planned.code else None
    _FORMAT.write(folder / _FILE, {**content, "settings": planned.settings.as_json(), "code": code, **_inputs(planned)})


def read_record(folder: Path) -> dict[str, Any]:
    """It is empty if no run has started there."""
    record: dict[str, Any] = {}
    for name, file_format in {_FILE: _FORMAT, **_EARLIER_FORMATS}.items():
        if (folder / name).exists():
            record = file_format.read(folder / name)
            break
    trained_with = stored_settings(folder)  # `solitaire train` may have used the folder too
    if trained_with:
        if Path(trained_with.get("pool") or "").name == TASK_POOL_FILE:
            trained_with["pool"] = None
        record["settings"] = trained_with
    return record


def refuse_other_run(folder: Path, planned: PlannedRun) -> None:
    """Refuse a folder with work that was done under other settings: a result, or the checkpoints of our learners."""
    record = read_record(folder)
    change = _changed_setting(record, planned)
    if change and ("test_wins" in record or stored_settings(folder)):
        raise InputError(
            f"The run in {folder} was made with {change}. Give the learner a new label, choose another --out, "
            "or delete that folder."
        )


def standing_result(folder: Path, planned: PlannedRun, test_deals: int) -> RunResult | None:
    """The result in the folder, if it has one that still stands. A run that is out of date is set aside."""
    refuse_other_run(folder, planned)
    record = read_record(folder)
    if not record:
        return None
    change = _changed_setting(record, planned) or _changed_code(record, planned)
    is_finished = "test_wins" in record
    needs_more_deals = is_finished and len(record["test_wins"]) < test_deals
    if needs_more_deals and isinstance(planned.settings, OutsideSettings):  # whose policy is not kept
        change = change or "fewer test deals"
    if change:
        names = (folder.with_name(f"{folder.name}.outdated-{number}") for number in itertools.count(1))
        aside = folder.rename(next(name for name in names if not name.exists()))
        notify(f"{folder} was made with {change}, so it is run again. The old run is in {aside}.")
        return None
    if not is_finished or needs_more_deals:
        return None
    return RunResult.from_json(record).on_first(test_deals)


def _changed_setting(record: Mapping[str, Any], planned: PlannedRun) -> str | None:
    """Even `steps` must be the same, since a learning rate falls over them."""
    if "settings" not in record:
        return None
    settings = planned.settings.as_json()
    for name in ["learner", *settings]:
        earlier = record["settings"].get(name, settings[name])  # a setting may be newer than the run
        if earlier != settings[name]:
            return f"{name} = {earlier!r}, not {settings[name]!r}"
    for name, digest in _inputs(planned).items():
        if record.get(name, digest) != digest:
            return f"{name} = {settings[name]!r} before that file changed"
    return None


def _changed_code(record: Mapping[str, Any], planned: PlannedRun) -> str | None:
    if planned.code is None:
        return None
    if record.get("code", planned.code.digest) != planned.code.digest:
        return f"other code for {planned.code.name}"
    module = edited_module(record.get("modules", {}), planned.code)
    return f"other code in {module}" if module else None


def _inputs(planned: PlannedRun) -> dict[str, str]:
    """A digest of each file that a setting names. A policy's description holds its weights' checksum."""
    digests = {}
    for name in _SETTINGS_THAT_NAME_FILES:
        value = getattr(planned.settings, name, None)
        if not isinstance(value, str):
            continue
        path = Path(value, POLICY_FILE) if Path(value).is_dir() else Path(value)
        if path.is_file():
            digests[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return digests
