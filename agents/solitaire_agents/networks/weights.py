"""Stored weights. A network is a folder with `policy.json` and an .npz file."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.data import DATA
from solitaire_agents.networks.move_scorer.features import FEATURES_VERSION
from solitaire_agents.references import file_digest
from solitaire_env import InputError, Rules
from solitaire_env.engine import Floats
from solitaire_env.envs import ENV_VERSION
from solitaire_env.formats import JsonFormat, read_limited, write_atomically
from solitaire_env.game import get_rules
from solitaire_env.game.tally import SHIPPED_WEIGHTS, note

POLICY_FILE = "policy.json"
POLICY_FORMAT = JsonFormat("policy", 1)

# The kinds of network, as a description's "policy" names them.
MOVE_SCORER = "move-scorer"
MLP = "mlp"
VALUE = "value"
CARD_NETWORK = "cards"
GRAPH = "graph"
_FIT_EVERY_GAME = (CARD_NETWORK, GRAPH)

MAX_WEIGHTS_BYTES = 200 * 10**6

Arrays = Mapping[str, Any]


def pack_arrays(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    shrinks = any(array.dtype == np.int8 for array in arrays.values())  # floats hardly do
    (np.savez_compressed if shrinks else np.savez)(buffer, **arrays)
    return buffer.getvalue()


def unpack_arrays(content: bytes, most_bytes: int = MAX_WEIGHTS_BYTES) -> dict[str, Any]:
    """Read an .npz file without running anything in it. Any damage is a ValueError."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise InputError(f"it unpacks to over {most_bytes // 10**6} MB")
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return dict(arrays)
    except Exception as error:  # zipfile and NumPy raise a dozen kinds
        raise InputError(str(error)) from None


def version_stamp(rules: Rules) -> dict[str, Any]:
    return {"variant": rules.name, "env_version": ENV_VERSION, "features_version": FEATURES_VERSION}


def save_policy(folder: Path, rules: Rules, description: Mapping[str, Any], arrays: Arrays) -> None:
    """The description names its weights file and is replaced last, so the pair is whole at every moment."""
    content = pack_arrays(arrays)
    digest = hashlib.sha256(content).hexdigest()
    path = folder / f"weights-{digest[:8]}.npz"
    write_atomically(path, content)
    POLICY_FORMAT.write(
        folder / POLICY_FILE, {**version_stamp(rules), **description, "weights": path.name, "sha256": digest}
    )
    for old in set(weights_files(folder)) - {path}:
        old.unlink()


def weights_files(folder: Path) -> list[Path]:
    """Those that `save_policy` wrote, which are named after their content. A user's copy is not."""
    paths = (path for path in folder.glob("weights-????????.npz") if path.is_file())
    return [path for path in paths if path.name == f"weights-{file_digest(path)[:8]}.npz"]


def read_policy(folder: Path, rules: Rules) -> tuple[dict[str, Any], dict[str, Floats]]:
    if not (folder / POLICY_FILE).exists():
        raise InputError(f"{folder} has no {POLICY_FILE}. Give a folder that `solitaire train` wrote.")
    description = POLICY_FORMAT.read(folder / POLICY_FILE)
    check_made_for(folder, description, rules)
    path = folder / Path(str(description.get("weights"))).name
    content = read_limited(path, MAX_WEIGHTS_BYTES)
    try:
        if hashlib.sha256(content).hexdigest() != description.get("sha256"):
            raise InputError(f"its checksum is not the one in {POLICY_FILE}")
        arrays = {name: array.astype(np.float32) for name, array in unpack_arrays(content).items()}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise InputError("some weights are not finite")
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. Restore it, or train again.") from None
    note_if_shipped(content)
    return description, arrays


def note_if_shipped(content: bytes) -> None:
    """Tell the benchmark's tally of weights that come with the package, wherever they have been copied to."""
    alike = (path for path in DATA.rglob("*.*") if path.stat().st_size == len(content))
    if any(path.read_bytes() == content for path in alike):
        note(SHIPPED_WEIGHTS)


def check_made_for(path: Path, description: Mapping[str, Any], rules: Rules) -> None:
    if get_rules(str(description.get("variant"))) != rules and description.get("policy") not in _FIT_EVERY_GAME:
        raise InputError(f"{path} holds weights for {description['variant']}, not {rules.name}. Train or load others.")
    for key, label in (("env_version", "env version"), ("features_version", "move features version")):
        if description.get(key) != version_stamp(rules)[key]:
            raise InputError(
                f"{path} was made with {label} {description.get(key)!r}, and this release has "
                f"{version_stamp(rules)[key]}. Upgrade solitaire-env, or train again."
            )
