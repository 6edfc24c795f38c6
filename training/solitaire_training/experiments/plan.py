"""One run of an experiment, as it is asked for."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_agents.references import Reference
from solitaire_env import VALIDATION_DEALS
from solitaire_env.formats import read_pool, safe_name, write_pool
from solitaire_env.game import get_rules, make_setup, whole_number
from solitaire_training.experiments.suite import TASK_OPTIONS, TASKS, NamedTask, options_with
from solitaire_training.learning.settings import TrainingSettings, check_training_pool

TASK_POOL_FILE = "task-pool.json"
_OUTSIDE_DEFAULTS = options_with(forced_moves="skip") | {"steps": 3_000_000, "pool": None, "evaluation_deals": 1000}


@dataclass(frozen=True)
class OutsideSettings:
    """Everything on which an outside learner's run depends, apart from its code."""

    learner: str
    variant: str
    seed: int
    steps: int
    options: dict[str, str]
    pool: str | None
    evaluation_deals: int
    settings: dict[str, Any]  # those that only the learner reads

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> "OutsideSettings":
        rest: dict[str, Any] = {**_OUTSIDE_DEFAULTS, **values}
        rules = get_rules(rest.pop("variant"))
        options = {option: rest.pop(option) for option in TASK_OPTIONS}
        make_setup(rules, **options)
        check_training_pool(rules, rest["pool"])
        return cls(
            learner=rest.pop("learner"),
            variant=rules.name,
            seed=whole_number("seed", rest.pop("seed"), 0, 2**32 - 1),
            steps=whole_number("steps", rest.pop("steps"), 1),
            options=options,
            pool=rest.pop("pool"),
            evaluation_deals=whole_number("evaluation_deals", rest.pop("evaluation_deals"), 1, len(VALIDATION_DEALS)),
            settings=rest,
        )

    def as_json(self) -> dict[str, Any]:
        pool_digest = None
        if self.pool:
            pool_digest = hashlib.sha256(read_pool(get_rules(self.variant), self.pool).tobytes()).hexdigest()
        return dict(json.loads(json.dumps(vars(self) | {"pool_digest": pool_digest}, default=str)))  # TOML has dates


class PlannedRun(NamedTuple):
    label: str
    task: str  # a named task, or else the variant
    settings: TrainingSettings | OutsideSettings
    code: Reference | None  # the user's: an outside learner, or an agent to imitate

    @property
    def folder(self) -> Path:
        return Path(safe_name(self.task), self.label, f"seed-{self.settings.seed}")

    @property
    def named_task(self) -> NamedTask | None:
        return TASKS.get(self.task)

    def pool_in(self, folder: Path) -> str | None:
        """The pool to train on: the run's own, or else its task's, which is written into its folder."""
        task = self.named_task
        if self.settings.pool or task is None or task.pool is None:
            return self.settings.pool
        write_pool(folder / TASK_POOL_FILE, get_rules(task.variant), task.pool)
        return str(folder / TASK_POOL_FILE)
