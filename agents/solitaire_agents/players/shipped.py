"""The heuristic weights that come with the package."""

from solitaire_agents.players.compiled import CompiledAgent
from solitaire_agents.players.weights import DATA, read_heuristic
from solitaire_env import Rules
from solitaire_env.engine import Records
from solitaire_env.game import get_rules


def best_stock_option(rules: Rules) -> str:
    return "direct" if rules.passes is None else "draw"


def heuristic_agent(rules: Rules, players: Records, seed: int, name: str = "heuristic") -> CompiledAgent:
    return CompiledAgent(name, rules, "useful", best_stock_option(rules), players, seed)


def shipped_heuristic(rules: Rules) -> Records:
    """Rules of a user's own get the weights of the nearest variant."""
    nearest = rules.name.partition(":")[0]
    return read_heuristic(DATA / "heuristic" / f"{nearest}.json", get_rules(nearest))
