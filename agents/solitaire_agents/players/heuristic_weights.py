"""The heuristic's weights, each set in one JSON file, and those that come with the package."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents.data import DATA
from solitaire_agents.networks.weights import check_made_for, note_if_shipped, version_stamp
from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.heuristic import HABITS, HEURISTIC
from solitaire_env import InputError, Rules
from solitaire_env.engine import Records
from solitaire_env.formats import JsonFormat
from solitaire_env.game import get_rules, one_of

HEURISTIC_FORMAT = JsonFormat("heuristic", 1)


def best_stock_option(rules: Rules) -> str:
    """Where passes are unlimited, draws are free, so an agent may pick among all the cards that they reach."""
    return "direct" if rules.passes is None else "draw"


def heuristic_agent(rules: Rules, heuristics: Records, seed: int, name: str = "heuristic") -> CompiledAgent:
    return CompiledAgent(name, rules, "useful", best_stock_option(rules), heuristics, seed)


def shipped_heuristic(rules: Rules) -> Records:
    """Rules of a user's own get the weights of the nearest variant."""
    nearest = rules.name.partition(":")[0]
    return read_heuristic(DATA / "heuristic" / f"{nearest}.json", get_rules(nearest))


def save_heuristic(path: Path, rules: Rules, weights: Mapping[str, float], origin: Mapping[str, Any]) -> None:
    HEURISTIC_FORMAT.write(path, {**version_stamp(rules), **origin, "weights": dict(weights)})


def read_heuristic(path: Path, rules: Rules) -> Records:
    """Habits that the file leaves out weigh 0."""
    description = HEURISTIC_FORMAT.read(path)
    check_made_for(path, description, rules)
    note_if_shipped(path.read_bytes())
    weights = description.get("weights")
    heuristics = np.zeros(1, HEURISTIC)
    if not isinstance(weights, dict):
        raise InputError(f"{path} has no 'weights'. Make one with `solitaire tune`.")
    for habit, weight in weights.items():
        if type(weight) not in (int, float) or not abs(weight) <= 10**6:
            raise InputError(f"{path}: the weight of {habit} must be a number within a million of 0, not {weight!r}")
        heuristics[one_of(f"habit in {path}:", habit, HABITS)] = weight
    return heuristics
