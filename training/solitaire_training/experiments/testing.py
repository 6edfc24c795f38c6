"""Test the policy of a run. It is the same for our learners and for outside ones."""

from typing import Any

from solitaire_agents import Agent, Policy
from solitaire_agents.agent import labelled
from solitaire_agents.players import CompiledAgent
from solitaire_env import TEST_DEALS
from solitaire_training.evaluation.playing import evaluate_agent
from solitaire_training.evaluation.tasks import task_of
from solitaire_training.experiments.plan import PlannedRun
from solitaire_training.experiments.results import wins_as_text
from solitaire_training.parallel.processes import cpu_seconds_with_subprocesses


def results_of_test(agent: Agent, planned: PlannedRun, test_deals: int) -> dict[str, Any]:
    """Those fields of a `RunResult` that depend on the policy. `options` has only the ones that shape its play."""
    started = cpu_seconds_with_subprocesses()
    test = evaluate_agent(agent.name, agent, TEST_DEALS[:test_deals])
    game_seconds = (cpu_seconds_with_subprocesses() - started) / test_deals
    task = planned.named_task
    pool_wins = wins_as_text(evaluate_agent(agent.name, agent, task.pool)) if task and task.pool else None
    return {
        "label": labelled(planned.label, agent.sees_hidden_cards),
        "task": planned.task,
        "seed": planned.settings.seed,
        "options": task_of(agent),
        "test_wins": wins_as_text(test),
        "pool_wins": pool_wins,
        "game_seconds": round(game_seconds, 6),
        "may_look_ahead": _may_look_ahead(agent),
        "sees_hidden_cards": agent.sees_hidden_cards,
    }


def _may_look_ahead(agent: Agent) -> bool:
    """A `Policy` is given only observations, and our one-move players and networks do not search. Others might."""
    is_our_network = type(agent).__module__.startswith("solitaire_agents.networks.")
    return not (is_our_network or isinstance(agent, Policy | CompiledAgent))
