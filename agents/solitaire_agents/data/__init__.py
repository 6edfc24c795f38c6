"""The weights and the solver's verdicts that come with the package."""

import operator
from pathlib import Path
from typing import Any

from solitaire_env import VARIANTS, InputError, Rules
from solitaire_env.game import ANY_CARD

__all__ = ["DATA", "nearest_weights"]

DATA = Path(__file__).parent


def nearest_weights(agent: str, rules: Rules) -> Path:
    """The folder of this agent's weights for these rules, or else for the most similar variant, which names it."""
    shipped = [name for name in VARIANTS if (DATA / agent / name).is_dir() and _adds_no_rule(VARIANTS[name], rules)]
    if not shipped:
        raise InputError(f"No {agent} weights come with the package. Give the folder of a training run.")

    def differences(name: str) -> list[bool]:
        return [*map(operator.ne, _traits(VARIANTS[name]), _traits(rules)), VARIANTS[name] != rules]

    return DATA / agent / min(shipped, key=differences)


def _adds_no_rule(variant: Rules, rules: Rules) -> bool:
    """A network that has learnt to count on a reserve or on slides is no use without them."""
    return bool(rules.reserve or not variant.reserve) and (rules.slide or not variant.slide)


def _traits(rules: Rules) -> tuple[Any, ...]:
    """The weightiest first. A network that has learnt that draws are free squanders limited passes."""
    return (
        rules.passes is None,
        rules.decks,
        rules.two_way,
        rules.reserve > 0,
        rules.slide,
        rules.draw == 1,
        rules.fill == ANY_CARD,
        rules.passes,
        rules.columns,
    )
