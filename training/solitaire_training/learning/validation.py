"""Evaluate a run on validation deals, and keep its best policy."""

from pathlib import Path

from solitaire_agents.networks import save_policy
from solitaire_agents.trained import policy_agent
from solitaire_env import VALIDATION_DEALS
from solitaire_env.game import get_rules
from solitaire_training.evaluation.playing import evaluate
from solitaire_training.evaluation.statistics import Estimate
from solitaire_training.learning.curve import CurvePoint
from solitaire_training.learning.runs import Run
from solitaire_training.learning.settings import TrainingSettings
from solitaire_training.learning.trainer import Trainer


def is_validation_due(run: Run) -> bool:
    return not run.curve or _evaluations_due(run, run) > _evaluations_due(run, run.curve[-1])


def _evaluations_due(run: Run, reached: Run | CurvePoint) -> tuple[int, int]:
    """How many evaluations were due by then, during the steps and during practice."""
    settings = run.settings
    count = settings.evaluations or 1
    if settings.steps:
        during_steps = reached.steps * count // settings.steps
    else:
        during_steps = int(count * min(run.share_at(reached), 1))
    during_practice = reached.practice_games * count // (settings.practice_games or 1)
    return during_steps, during_practice


def validation_rate(trainer: Trainer, settings: TrainingSettings, deals: int | None = None) -> Estimate:
    rules = get_rules(settings.variant)
    agent = policy_agent("validation", rules, trainer.description, trainer.weights(), 0)
    return evaluate(agent, rules, VALIDATION_DEALS[: deals or settings.evaluation_deals]).win_rate


def keep_if_best(trainer: Trainer, run: Run, folder: Path, point: CurvePoint) -> None:
    """Replace the policy in the folder, unless an earlier point of the curve is higher."""
    if all(point.win_rate >= other.win_rate for other in run.curve):
        origin = {key: value for key, value in run.as_json().items() if key in ("command", "settings", "started_from")}
        description = trainer.description | origin | {"seed": run.settings.seed} | point._asdict()
        save_policy(folder, get_rules(run.settings.variant), description, trainer.weights())
