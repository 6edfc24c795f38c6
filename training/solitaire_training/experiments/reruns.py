"""Keep an experiment from reporting a run that was made with other settings."""

import hashlib
from pathlib import Path

from solitaire_agents.networks import POLICY_FILE
from solitaire_env import InputError
from solitaire_env.formats import JsonFormat
from solitaire_training.learning.runs import check_run_folder, stored_settings
from solitaire_training.learning.settings import TrainingSettings

OUTSIDE_FILE = "outside-run.json"
_INPUTS_FILE, _INPUTS_FORMAT = "inputs.json", JsonFormat("run inputs", 1)
_NAMING_FILES = ("pool", "start_from", "imitate")


def check_same_run(folder: Path, settings: TrainingSettings) -> None:
    """Even `steps` must be the same, since the learning rate falls over them."""
    if (folder / OUTSIDE_FILE).exists():
        raise run_changed(folder, "an outside learner")
    if stored := stored_settings(folder):
        # A setting that is newer than the run had its default then.
        earlier = TrainingSettings(settings.variant, learner=settings.learner).as_json() | stored
        for name, value in settings.as_json().items():
            if earlier.get(name, value) != value:
                raise run_changed(folder, f"{name} = {earlier[name]!r}, not {value!r}")
        noted = _INPUTS_FORMAT.read(folder / _INPUTS_FILE) if (folder / _INPUTS_FILE).exists() else {}
        for name, digest in _inputs(settings).items():
            if noted.get(name, digest) != digest:
                raise run_changed(folder, f"{name} = {getattr(settings, name)!r} before that file changed")
    check_run_folder(folder, settings, resume=True, overwrite=False)


def note_inputs(folder: Path, settings: TrainingSettings) -> None:
    if inputs := _inputs(settings):
        _INPUTS_FORMAT.write(folder / _INPUTS_FILE, inputs)


def _inputs(settings: TrainingSettings) -> dict[str, str]:
    """A digest of each file that a setting names. A policy's description holds its weights' checksum."""
    paths = {name: Path(value) for name in _NAMING_FILES if (value := getattr(settings, name))}
    files = {name: path / POLICY_FILE if path.is_dir() else path for name, path in paths.items()}
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items() if path.is_file()}


def run_changed(folder: Path, setting: str) -> InputError:
    return InputError(
        f"The run in {folder} was made with {setting}. Give the learner a new label, choose another --out, "
        "or delete that folder."
    )
