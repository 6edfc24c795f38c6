"""The record that an experiment keeps in each run's folder, and whether that run still stands."""

import contextlib
import hashlib
import itertools
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from solitaire_agents.networks import POLICY_FILE
from solitaire_agents.references import Reference, file_digest
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat
from solitaire_training.benchmark.plan import TASK_POOL_FILE, VALIDATION_SETTINGS, OutsideSettings, PlannedRun
from solitaire_training.benchmark.results import EXPERIMENT_RESULTS, RunResult
from solitaire_training.learners import stored_settings
from solitaire_training.parallel.progress import notify
from solitaire_training.run.folder import CPU_FILE, RUN_FILE

_FORMAT = JsonFormat("experiment run", 1, most_bytes=100 * 10**6)
_FILE = "experiment-run.json"
ERROR_FILE = "error.txt"
TALLY_FOLDER = ".tally"
# Release 0.2.0 kept the record of an outside learner, and the inputs of one of ours, in these.
_EARLIER_FORMATS = {
    "outside-run.json": JsonFormat("outside run", 1, most_bytes=100 * 10**6),
    "inputs.json": JsonFormat("run inputs", 1),
}
_SETTINGS_THAT_NAME_FILES = ("pool", "start_from", "imitate")


class CodeWatch:
    """The user's modules that a run imports, over all its sittings. Make one before it starts."""

    def __init__(self, code: Reference | None, record: Mapping[str, Any]) -> None:
        self._code = code
        self._earlier: dict[str, str] = record.get("modules", {})
        self._started = time.time()

    def digests(self) -> dict[str, str]:
        return self._earlier | self._code.modules(self._started) if self._code else {}


def is_our_file(path: Path) -> bool:
    """Whether a file in a run's folder is the benchmark's, and not the learner's."""
    ours = (_FILE, ERROR_FILE, TASK_POOL_FILE, CPU_FILE, TALLY_FOLDER, *_EARLIER_FORMATS)
    return path.name in ours


def write_record(folder: Path, planned: PlannedRun, content: Mapping[str, Any]) -> None:
    """Store a run's progress or its result, with all that it was made from."""
    _FORMAT.write(folder / _FILE, {"settings": planned.settings.as_json(), **content, **_inputs(planned)})


def read_record(folder: Path) -> dict[str, Any]:
    """It is empty if no run has started there."""
    record: dict[str, Any] = {}
    for name, file_format in {_FILE: _FORMAT, **_EARLIER_FORMATS}.items():
        if (folder / name).exists():
            record = file_format.read(folder / name)
            break
    if is_from_0_3_or_before(record):  # which passed this setting on to an outside learner
        record.get("settings", {}).get("settings", {}).pop("evaluations", None)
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


def refuse_other_report(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder that holds no experiment, and in which the report would replace a file."""
    taken = [out / name for name in names if (out / name).exists()]
    if taken and not any(any(out.glob(f"*/*/seed-*/{name}")) for name in (_FILE, *_EARLIER_FORMATS, RUN_FILE)):
        with contextlib.suppress(InputError):
            EXPERIMENT_RESULTS.read(out / "results.json")
            return
        raise InputError(f"The report would replace {taken[0]}, which no experiment wrote. Choose another --out.")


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


def is_from_0_3_or_before(record: Mapping[str, Any]) -> bool:
    return "code" in record or "modules" not in record


def _changed_setting(record: Mapping[str, Any], planned: PlannedRun) -> str | None:
    """Even `steps` must be the same, since a learning rate falls over them."""
    if "settings" not in record:
        return None
    settings = planned.settings.as_json()
    for name in ["learner", *settings]:
        if name in VALIDATION_SETTINGS and is_from_0_3_or_before(record):
            continue  # each learner had its own, and the report says what they were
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
    if "modules" not in record and record.get("code") not in (None, *_digests_of_0_2(planned.code)):
        return f"other code for {planned.code.name}"
    module = planned.code.edited_among(record.get("modules", {}))
    return f"other code in {module}" if module else None


def _digests_of_0_2(code: Reference) -> list[str]:
    """That release stored one digest of the learner's module and those that it imports: with none, or with all."""
    sources = {
        key.removesuffix(".py").removesuffix("/__init__").replace("/", "."): Path(code.folder, key).read_bytes()
        for key in code.sources
    }
    alone = [(name, source) for name, source in sources.items() if name == code.name.partition(":")[0]]
    return [hashlib.sha256(repr(each).encode()).hexdigest() for each in (alone, sorted(sources.items()))]


def _inputs(planned: PlannedRun) -> dict[str, str]:
    """A digest of each file that a setting names. A policy's description holds its weights' checksum."""
    digests = {}
    for name in _SETTINGS_THAT_NAME_FILES:
        value = getattr(planned.settings, name, None)
        if not isinstance(value, str):
            continue
        path = Path(value, POLICY_FILE) if Path(value).is_dir() else Path(value)
        if path.is_file():
            digests[name] = file_digest(path)
    return digests
