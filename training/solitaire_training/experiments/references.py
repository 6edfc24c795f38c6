"""The floor and the ceiling of a task, and the agents between them. Those of the named tasks ship with the package."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from solitaire_env.formats import JsonFormat
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.experiments.blind import learn_blindly
from solitaire_training.experiments.results import win_rate_of, wins_as_text
from solitaire_training.experiments.suite import QUICK, TASKS, NamedTask, options_with, variant_of
from solitaire_training.parallel.code import code_digest
from solitaire_training.parallel.progress import notify

FLOOR = "blind"
CEILING = "planner"
REFERENCES = (FLOOR, "greedy", "heuristic", CEILING)
REFERENCES_FILE = Path(__file__).with_name("references.json")
REFERENCES_FORMAT = JsonFormat("benchmark references", 1, most_bytes=20 * 10**6)
MOST_BLIND_STEPS = 10**7


class References(NamedTuple):
    """For each of `REFERENCES`, a 1 or a 0 for each test deal."""

    wins: dict[str, str]

    @property
    def can_score(self) -> bool:
        return self._rate(CEILING) > self._rate(FLOOR)

    def score(self, rate: float) -> float:
        """A win rate on the scale where the floor has 0 and the ceiling 1."""
        return (rate - self._rate(FLOOR)) / (self._rate(CEILING) - self._rate(FLOOR))

    def _rate(self, name: str) -> float:
        return win_rate_of(self.wins[name]).value


def shipped_references(task: str) -> References:
    """Those of a named task."""
    shipped = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"]
    return References({name: shipped[reference_key(name, task)] for name in REFERENCES})


def references_for(task: str, deals: int, cache: Path) -> References:
    """The shipped ones. Any others are measured on this many test deals, and kept in the file `cache`."""
    shipped = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"]
    stamp = {"code": code_digest(), "deals": deals}
    cached = REFERENCES_FORMAT.read(cache) if cache.exists() else {}
    measured = cached["wins"] if stamp.items() <= cached.items() else {}
    wins = {}
    for name in REFERENCES:
        key = reference_key(name, task)
        if key not in shipped and key not in measured:
            notify(f"Measuring {name} on {task}, for the report.")
            measured[key] = measure_reference(name, task, deals)
            REFERENCES_FORMAT.write(cache, stamp | {"wins": measured})
        wins[name] = shipped.get(key) or measured[key]
    return References(wins)


def reference_key(name: str, task: str) -> str:
    """All that a reference's games depend on. Tasks that agree in that share it."""
    if name != FLOOR:
        return f"{name} on {variant_of(task)}"
    terms = _terms_for_floor(task)
    pool = f" from {len(terms.pool)} deals" if terms.pool else ""
    return f"{name} on {terms.variant}, {terms.steps} steps{pool}, {_in_words(terms.options)}"


def measure_reference(name: str, task: str, deals: int) -> str:
    if name != FLOOR:
        return wins_as_text(evaluate(name, variant_of(task), deals))
    terms = _terms_for_floor(task)
    policy = learn_blindly(terms.variant, terms.options, terms.steps, terms.pool, seed=0)
    return wins_as_text(evaluate(policy, terms.variant, deals))


def _terms_for_floor(task: str) -> NamedTask:
    """A task with no options of its own has the floor of the default env."""
    named = TASKS.get(task) or NamedTask(QUICK, task, 500_000, {})
    return named._replace(options=named.options or options_with(), steps=min(named.steps, MOST_BLIND_STEPS))


def _in_words(options: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in options.items())
