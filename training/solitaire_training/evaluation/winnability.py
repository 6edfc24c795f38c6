"""The solver's verdicts on many deals."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents import solve
from solitaire_agents.data import DATA
from solitaire_agents.solver import (
    DEFAULT_MEMORY_MB,
    UNKNOWN,
    UNWINNABLE,
    WINNABLE,
    check_limits,
    check_method,
    verdict_of,
)
from solitaire_env import TEST_DEALS, InputError, Rules
from solitaire_env.families import new_game
from solitaire_env.formats import JsonFormat
from solitaire_env.game import AnyRules, check_deals, describe_deals, get_rules, variant_name
from solitaire_training.evaluation.statistics import Estimate, wilson
from solitaire_training.parallel.deals import QUIETLY, Harness, over_deals
from solitaire_training.parallel.jobs import Needs

VERDICTS_FORMAT = JsonFormat("verdicts", 1, most_bytes=20 * 10**6)
_LETTERS = {WINNABLE: "w", UNWINNABLE: "u", UNKNOWN: "?"}


@dataclass(frozen=True)
class Winnability:
    """Verdicts by deal number. The solver sees every card."""

    rules: AnyRules
    verdicts: dict[int, str]

    def deals_with(self, verdict: str) -> list[int]:
        return [deal for deal, given in self.verdicts.items() if given == verdict]

    @property
    def at_least(self) -> Estimate:
        """The share of deals that are winnable, if no unknown one is."""
        return wilson(len(self.deals_with(WINNABLE)), len(self.verdicts))

    @property
    def at_most(self) -> Estimate:
        """The same, if every unknown one is."""
        return wilson(len(self.verdicts) - len(self.deals_with(UNWINNABLE)), len(self.verdicts))

    def among(self, deals: Sequence[int]) -> "Winnability | None":
        """The verdicts for these deals, or None unless each has one."""
        known = all(deal in self.verdicts for deal in deals)
        return Winnability(self.rules, {deal: self.verdicts[deal] for deal in deals}) if known else None

    def bounds(self) -> str:
        least = self.at_least
        most = self.at_most
        span = f"{least.value:.2%}"
        if most.value > least.value:
            span += f" to {most.value:.2%}"
        return f"{span} (95% interval {least.low:.2%} to {most.high:.2%})"

    def __str__(self) -> str:
        counts = ", ".join(f"{len(self.deals_with(verdict)):,} {verdict}" for verdict in _LETTERS)
        return (
            f"{self.rules.name}, {describe_deals(list(self.verdicts))}, all cards known: {counts}\n"
            f"winnable: {self.bounds()}"
        )

    def save(self, path: Path, origin: dict[str, Any]) -> None:
        """The deals must be consecutive."""
        letters = "".join(_LETTERS[verdict] for verdict in self.verdicts.values())
        content = {"variant": self.rules.name, **origin, "first_deal": min(self.verdicts), "verdicts": letters}
        VERDICTS_FORMAT.write(path, content)


def read_verdicts(path: Path, rules: AnyRules) -> Winnability:
    content = VERDICTS_FORMAT.read(path)
    if variant_name(str(content.get("variant"))) != rules.name:
        raise InputError(f"{path} has verdicts for {content['variant']}, not {rules.name}. Give another file.")
    if content.get("moves") != "all":
        raise InputError(f"{path} was solved with only some moves, so it is no ceiling. Solve again with --moves all.")
    names = {letter: verdict for verdict, letter in _LETTERS.items()}
    try:
        verdicts = dict(enumerate(map(names.__getitem__, content["verdicts"]), content["first_deal"]))
    except (KeyError, TypeError):
        raise InputError(f"{path} is damaged. Make it again with `solitaire solve --out`.") from None
    return Winnability(rules, verdicts)


@functools.cache
def shipped_verdicts(rules: AnyRules) -> Winnability:
    """Those of the test deals. Empty for a variant that has none."""
    for path in (DATA / "verdicts").glob("*.json"):
        if path.stem == rules.name:
            return read_verdicts(path, rules)
    return Winnability(rules, {})


def verdicts_for(rules: AnyRules, deals: Sequence[int], path: Path | None) -> Winnability | None:
    """From the file if one is given, and else the shipped ones if they cover these deals."""
    known = (read_verdicts(path, rules) if path else shipped_verdicts(rules)).among(deals)
    if path and known is None:
        raise InputError(f"{path} lacks verdicts for some of these deals. Solve the same --deals.")
    return known


def only_winnable(rules: AnyRules, known: Winnability | None) -> list[int]:
    if known is None:
        raise InputError(
            f"There are no verdicts for these deals of {rules.name}. Make them with "
            f"`solitaire solve {rules.name} --deals A:B --out FILE`, and pass that file to `compare --verdicts`."
        )
    if not known.deals_with(WINNABLE):
        raise InputError("None of these deals is known to be winnable. Give more deals.")
    return known.deals_with(WINNABLE)


def winnable_deals(variant: str | Rules) -> list[int]:
    """The test deals that the solver has won, for evaluation. An env refuses them as a pool to train on."""
    rules = get_rules(variant)
    return only_winnable(rules, shipped_verdicts(rules).among(TEST_DEALS))


def solve_deals(
    rules: AnyRules,
    deals: Sequence[int],
    *,
    seconds: float | None = None,
    nodes: int | None = None,
    memory_mb: int = DEFAULT_MEMORY_MB,
    moves: str = "all",
    relaxations: bool = True,
    harness: Harness = QUIETLY,
) -> Winnability:
    deals = check_deals(deals)
    check_limits(seconds, nodes, memory_mb)
    check_method(rules, moves, relaxations)
    limits = {"seconds": seconds, "nodes": nodes, "memory_mb": memory_mb, "moves": moves, "relaxations": relaxations}
    work = functools.partial(_solve_each, rules, limits)
    identity = {"solve": rules.name, **limits}
    needs = Needs(memory_mb=memory_mb)
    verdicts = over_deals(work, deals, f"solving {rules.name}", identity, harness, needs=needs)
    return Winnability(rules, dict(zip(deals, verdicts, strict=True)))


def _solve_each(rules: AnyRules, limits: dict[str, Any], deals: Sequence[int]) -> list[str]:
    if not deals:
        solve(new_game(rules), nodes=1)  # compile
    return [verdict_of(new_game(rules, deal), **limits) for deal in deals]
