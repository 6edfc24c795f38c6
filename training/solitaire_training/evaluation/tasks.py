"""Say which task was played, and how its steps were counted."""

from collections.abc import Mapping
from typing import Any

from solitaire_agents import Agent
from solitaire_agents.agent import plays_one_at_a_time
from solitaire_agents.loading import PLAYING_OPTIONS
from solitaire_agents.players import BASELINE, BuiltInAgent, CompiledAgent, picks_from_stock
from solitaire_env.game import DEFAULT_OPTIONS

EVERY_MOVE = "every move"
MARK = "*"  # on a row that is not like for like


def task_of(agent: Agent) -> dict[str, str]:
    """The options that an agent's games rest on. One that reads the game itself remembers what "full" shows."""
    is_baseline = isinstance(agent, CompiledAgent) and agent.players.dtype == BASELINE
    reads_game = (isinstance(agent, BuiltInAgent) and not is_baseline) or plays_one_at_a_time(agent)
    known = dict(vars(DEFAULT_OPTIONS))
    if reads_game:
        known["observation"] = "full"
    known |= agent.options
    known["stock"] = "direct" if picks_from_stock(agent) else "draw"
    return {option: known[option] for option in PLAYING_OPTIONS}


def describe_options(options: Mapping[str, Any]) -> str:
    """Those that are not the env's defaults, or else "default"."""
    defaults = vars(DEFAULT_OPTIONS)
    return " ".join(f"{name}={value}" for name, value in options.items() if value != defaults.get(name)) or "default"


def describe_counting(options: Mapping[str, Any]) -> str:
    """Say which moves count as steps under these options."""
    free = []
    if options["stock"] == "direct":
        free.append("draws")
    if options["forced_moves"] == "skip":
        free.append("forced moves")
    return f"all but {' and '.join(free)}" if free else EVERY_MOVE
