"""Write an agent's games as a Minari data set."""

import contextlib
import json
import os
import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from solitaire_agents import Agent
from solitaire_agents.agent import play_and_record
from solitaire_env import VALIDATION_DEALS, Game, GameBatch, InputError, Move, Rules
from solitaire_env.envs import env_id
from solitaire_env.extras import require
from solitaire_env.formats import Folder, check_writable, draft_for, real_path, write_atomically
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.parallel.progress import progress_bar, signals_deferred

_FORMAT_VERSION = 1
_GAMES_AT_A_TIME = 50
# Minari takes no namespace of one letter, and takes a folder named `data` for the inside of a set.
_DATASET_ID = re.compile(r"(?!\w/[^/]*$)((?!data/)[A-Za-z0-9][\w-]*/)*[A-Za-z0-9][\w-]*-v\d+")
_NAMESPACE_FILE = "namespace_metadata.json"
_RETURN_OF_A_WIN = 2.0
_REFERENCE_DEALS = VALIDATION_DEALS[:1000]


def default_dataset_id(agent: Agent) -> str:
    return f"solitaire/{_id_part(agent.rules.name)}-{_id_part(Path(agent.name).name)}-v0"


def _id_part(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


def _default_root() -> Path:
    """Where Minari looks for data sets."""
    if os.environ.get("MINARI_DATASETS_PATH"):
        return Path(os.environ["MINARI_DATASETS_PATH"])
    try:
        return Path.home() / ".minari" / "datasets"
    except RuntimeError:
        raise InputError(
            "There is no home folder for Minari's data sets. Give a folder with --out, or in MINARI_DATASETS_PATH."
        ) from None


def dataset_folder(dataset_id: str, root: Path | None) -> Folder:
    if not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(f"{dataset_id!r} is no Minari id. Write one like solitaire/my-games-v0.")
    return Folder((root or _default_root()) / dataset_id, ["data"])


def write_dataset(agent: Agent, deals: Sequence[int], observation: str, dataset_id: str, root: Path | None) -> Estimate:
    """Return the agent's win rate. The set appears whole or not at all, in place of any with its id."""
    require("data")
    import minari

    root = root or _default_root()
    folder = dataset_folder(dataset_id, root).path
    env = _make_env(agent, observation)
    check_writable(folder / "data" / "metadata.json")
    data = real_path(folder / "data")
    namespaces = _missing_namespaces(root, dataset_id)
    for path in namespaces:
        check_writable(path)
    chunks = [deals[start : start + _GAMES_AT_A_TIME] for start in range(0, len(deals), _GAMES_AT_A_TIME)]
    with _draft_folder(data) as draft, progress_bar(shown=True) as bar:
        with _datasets_in(draft), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # Minari asks for an author and a link
            player = agent.label
            dataset = minari.create_dataset_from_buffers(
                dataset_id,
                [],
                env=env,
                algorithm_name=player,
                description=f"Games of {agent.rules.name} by {player}",
                ref_min_score=_random_return(agent.rules),
                ref_max_score=_RETURN_OF_A_WIN,
                num_episodes_average_score=len(_REFERENCE_DEALS),
            )
        dataset.storage.update_metadata({"solitaire_env_format_version": _FORMAT_VERSION})
        wins = 0
        for chunk in bar.track(chunks, description=f"{agent.name}'s games, {_GAMES_AT_A_TIME} at a time"):
            played = play_and_record(agent, [Game(agent.rules, deal) for deal in chunk])
            episodes = [_episode(env, deal, game.moves) for deal, game in zip(chunk, played, strict=True)]
            wins += sum(bool(episode["infos"]["is_success"][-1]) for episode in episodes)
            dataset.update_dataset_from_buffer([minari.data_collector.EpisodeBuffer(**each) for each in episodes])
        with signals_deferred():
            _put_in_place(Path(draft, dataset_id, "data"), data, Path(draft, ".replaced"))
            for path in namespaces:
                write_atomically(path, json.dumps({"description": "Games of solitaire, with action masks"}))
    return wilson(wins, len(deals))


def _missing_namespaces(root: Path, dataset_id: str) -> list[Path]:
    """The files by which Minari knows the folders above a data set."""
    paths = (root / namespace / _NAMESPACE_FILE for namespace in list(Path(dataset_id).parents)[:-1])
    return [path for path in paths if not path.exists()]


def _random_return(rules: Rules) -> float:
    """The mean return of random useful moves. It is the same for every set of a variant, so that scores compare."""
    games = GameBatch(rules, _REFERENCE_DEALS)
    rng = np.random.default_rng(0)
    total = 0.0
    while not games.ended.all():
        games = games[~games.ended]
        rows, actions = games.masks().nonzero()
        counts = np.bincount(rows)
        last_of_each_game = counts.cumsum() - 1
        total += games.step(actions[last_of_each_game - rng.integers(counts)]).sum()
    return float(total / len(_REFERENCE_DEALS))


@contextlib.contextmanager
def _draft_folder(data: Path) -> Iterator[Path]:
    draft = draft_for(data)
    try:
        draft.mkdir(parents=True)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _put_in_place(new: Path, data: Path, aside: Path) -> None:
    if data.exists():
        for old in (data, *data.iterdir()):
            successor = new / old.relative_to(data)
            if successor.exists():
                shutil.copymode(old, successor)
        data.replace(aside)
    new.replace(data)


def _make_env(agent: Agent, observation: str) -> gymnasium.Env[Any, Any]:
    """The env that Minari's `recover_environment` will make again."""
    name = agent.rules.name
    options: dict[str, Any] = {"variant": name, "observation": observation, "moves": agent.options["moves"]}
    return gymnasium.make(env_id(name.partition(":")[0]), max_episode_steps=agent.rules.step_limit, **options)


def _episode(env: gymnasium.Env[Any, Any], deal: int, moves: list[Move]) -> dict[str, Any]:
    """A game that the agent gives up is marked as truncated."""
    first_observation, first_info = env.reset(options={"deal": deal})
    game = env.get_wrapper_attr("game")
    actions = []
    steps = []
    for move in moves or [Move()]:
        actions.append(game.action(move))
        steps.append(env.step(actions[-1]))
    observations, rewards, terminations, truncations, infos = zip(*steps, strict=True)
    infos = (first_info, *infos)
    return {
        "options": {"deal": deal},
        "observations": np.array([first_observation, *observations]),
        "actions": np.array(actions),
        "rewards": list(rewards),
        "terminations": list(terminations),
        "truncations": [*truncations[:-1], truncations[-1] or not terminations[-1]],
        "infos": {key: np.array([info[key] for info in infos]) for key in ("action_mask", "is_success", "deal")},
    }


@contextlib.contextmanager
def _datasets_in(folder: Path) -> Iterator[None]:
    """Minari takes its root folder only from the environment."""
    before = os.environ.get("MINARI_DATASETS_PATH")
    os.environ["MINARI_DATASETS_PATH"] = str(folder)
    try:
        yield
    finally:
        if before is None:
            del os.environ["MINARI_DATASETS_PATH"]
        else:
            os.environ["MINARI_DATASETS_PATH"] = before
