"""The two solvers that `solitaire solve` can turn to, behind one interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solitaire_agents import Solution, solve
from solitaire_agents.bisley import solve as solve_bisley
from solitaire_cli.table.opening import asks_for_bisley
from solitaire_env import Game, InputError, Rules
from solitaire_env.bisley import BISLEY, BisleyGame, read_file
from solitaire_env.formats import read_game_file
from solitaire_env.game import get_rules
from solitaire_training.evaluation import Winnability, solve_deals
from solitaire_training.evaluation.bisley import solve_deals as solve_bisley_deals
from solitaire_training.parallel import Harness


@dataclass(frozen=True)
class Solver:
    target: str
    variant: str | None
    options: dict[str, Any]

    @property
    def rules(self) -> Rules:
        return get_rules(self.target)

    def solve_one(self, path: Path | None, deal: int) -> Solution:
        game = read_game_file(path, self.variant).fully_known("the solver") if path else Game(self.target, deal)
        return solve(game, **self.options)

    def solve_many(self, deals: Sequence[int], harness: Harness) -> Winnability:
        return solve_deals(self.rules, deals, harness=harness, **self.options)


@dataclass(frozen=True)
class BisleySolver:
    limits: dict[str, Any]
    rules = BISLEY

    def solve_one(self, path: Path | None, deal: int) -> Solution:
        return solve_bisley(read_file(path).end() if path else BisleyGame(deal), **self.limits)

    def solve_many(self, deals: Sequence[int], harness: Harness) -> Winnability:
        return solve_bisley_deals(BISLEY, deals, harness=harness, **self.limits)


def solver_for(
    target: str, variant: str | None, limits: dict[str, Any], moves: str, relaxations: bool
) -> Solver | BisleySolver:
    if not asks_for_bisley(target, variant):
        return Solver(target, variant, limits | {"moves": moves, "relaxations": relaxations})
    if moves != "all" or not relaxations:
        raise InputError("Bisley's solver tries every move and has no easier games. Leave out those options.")
    return BisleySolver(limits)
