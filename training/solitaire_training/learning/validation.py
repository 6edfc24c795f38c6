"""Evaluate a run on validation deals, and keep its best policy."""

from pathlib import Path

from solitaire_agents.players import policy_agent, save_policy
from solitaire_env import VALIDATION_DEALS
from solitaire_env.game import get_rules
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.learning.runs import CurvePoint, Run
from solitaire_training.learning.trainer import Trainer


def is_validation_due(run: Run) -> bool:
    return not run.curve or _stage(run, run.steps, run.practice_games) > _stage(run, *run.curve[-1][:2])


def _stage(run: Run, steps: int, practice_games: int) -> tuple[int, int]:
    count, settings = run.settings.evaluations, run.settings
    return steps * count // settings.steps, practice_games * count // max(settings.practice_games, 1)


def validate(trainer: Trainer, run: Run, folder: Path) -> CurvePoint:
    """Add a point to the run's curve. If no earlier one is higher, the policy in the folder is replaced."""
    rules, deals, weights = get_rules(run.settings.variant), run.settings.evaluation_deals, trainer.weights()
    agent = policy_agent("validation", rules, trainer.description, weights, 0)
    rate = evaluate(agent, rules, VALIDATION_DEALS[:deals]).win_rate
    point = CurvePoint(run.steps, run.practice_games, run.cpu_seconds, deals, *rate)
    if all(rate.value >= earlier.win_rate for earlier in run.curve):
        origin = {key: value for key, value in run.as_json().items() if key in ("command", "settings", "started_from")}
        save_policy(
            folder, rules, trainer.description | origin | {"seed": run.settings.seed} | point._asdict(), weights
        )
    run.curve.append(point)
    return point
