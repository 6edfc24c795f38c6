"""Save agents' games as records. Agents are deterministic, so each game is played again to get its moves."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from solitaire_agents import Agent
from solitaire_agents.agent import labelled, play_and_record
from solitaire_env.families import new_game
from solitaire_env.formats import record_of, safe_name
from solitaire_env.game import AnyRules
from solitaire_training.parallel.deals import Harness, over_deals


def save_records(
    agents: Mapping[str, Agent], rules: AnyRules, deals: Sequence[int], folder: Path, harness: Harness
) -> int:
    """Write VARIANT-AGENT-DEAL.json for each agent and deal, and return the number of files."""
    for name, stem in record_stems(agents, rules).items():
        agent = agents[name]
        player = labelled(name, agent.sees_hidden_cards)
        games = over_deals(functools.partial(_moves_in, agent, rules), deals, f"{name}, records", None, harness)
        for deal, moves in zip(deals, games, strict=True):
            record_of(new_game(rules, deal), moves.split(), player).save(folder / f"{stem}-{deal}.json")
    return len(agents) * len(deals)


def record_stems(names: Iterable[str], rules: AnyRules) -> dict[str, str]:
    """For each agent, the start of its files' names. No two share one."""
    stems: dict[str, str] = {}
    for name in names:
        stem = f"{safe_name(rules.name)}-{safe_name(name)}"
        while stem in stems.values():
            stem += "_"
        stems[name] = stem
    return stems


def _moves_in(agent: Agent, rules: AnyRules, deals: Sequence[int]) -> list[str]:
    return [
        " ".join(map(str, game.moves)) for game in play_and_record(agent, [new_game(rules, deal) for deal in deals])
    ]
