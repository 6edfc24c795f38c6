"""Sort the Gilbert test deals that cannot be won by their cause, and write an example of each.

python benchmarks/unwinnable.py [DEALS]
"""

import sys
from collections import defaultdict
from pathlib import Path

from solitaire_agents import solve
from solitaire_agents.solver.strategy import is_deadlocked
from solitaire_env import VARIANTS, Game
from solitaire_env.formats import in_form
from solitaire_env.game import make_setup, positions_of
from solitaire_training.evaluation.statistics import wilson
from solitaire_training.evaluation.winnability import shipped_verdicts

POSITIONS = Path(__file__).parents[1] / "docs/positions"
NODES = 300_000


def cause_of(game):
    if is_deadlocked(make_setup(game.rules, "all"), positions_of(game)):
        return "locked"
    with_whole_stock = solve(Game.from_layout("gilbert:draw=1", game.layout()), nodes=NODES).verdict
    return {"winnable": "stock", "unwinnable": "no-room"}.get(with_whole_stock, "undecided")


def size_of_proof(game, cause):
    variant = "gilbert:draw=1" if cause == "no-room" else "gilbert"
    return solve(Game.from_layout(variant, game.layout()), nodes=20_000, relaxations=False).nodes


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400
    deals = shipped_verdicts(VARIANTS["gilbert"]).deals_with("unwinnable")[:count]
    by_cause = defaultdict(list)
    for deal in deals:
        by_cause[cause_of(Game("gilbert", deal))].append(Game("gilbert", deal))
    for cause, games in by_cause.items():
        print(cause, len(games), wilson(len(games), len(deals)))
        if cause != "undecided":
            game = min(games, key=lambda game: size_of_proof(game, cause))
            (POSITIONS / f"gilbert-lost-{cause}.txt").write_text(in_form(game, "text"), encoding="utf-8")
            print(f"deal {game.deal}")
