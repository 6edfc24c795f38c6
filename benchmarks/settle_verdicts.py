"""Solve test deals again, and add what is decided to the shipped verdicts. A contradiction stops it.

python benchmarks/settle_verdicts.py VARIANT NODES [--deals N | --after DEAL --first N] [--beam]

Without --deals it takes only the undecided ones. With --beam, NODES is the width of a single beam search, which can be
far wider than the solver's own. It finds only wins.
"""

import argparse
import sys
from collections import Counter

import numpy as np

from solitaire_agents.data import DATA
from solitaire_agents.solver import UNKNOWN, WINNABLE
from solitaire_agents.solver.beam import FOR_LIMITED_PASSES, FOR_UNLIMITED_PASSES, BeamSearch
from solitaire_agents.solver.nodes import NODE, make_root
from solitaire_agents.solver.solution import verified_win
from solitaire_env import Game
from solitaire_env.game import get_rules, make_setup, positions_of
from solitaire_training.evaluation.winnability import VERDICTS_FORMAT, Winnability, shipped_verdicts, solve_deals

DEALS_BETWEEN_SAVES = 10


def beam_verdict(game, width):
    setups = make_setup(game.rules, "all")
    root = np.zeros(1, NODE)
    make_root(setups, positions_of(game), root)
    beam = BeamSearch(setups, root, width, FOR_LIMITED_PASSES if game.rules.passes else FOR_UNLIMITED_PASSES, width)
    while not beam.over:
        beam.deepen()
    if beam.line is None:
        return UNKNOWN
    verified_win(game, setups, beam.line, deadline=0)
    return WINNABLE


def verdicts_of(rules, deals, options):
    if options.beam:
        return {deal: beam_verdict(Game(rules, deal), options.nodes) for deal in deals}
    return solve_deals(rules, deals, nodes=options.nodes, memory_mb=options.memory_mb).verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant")
    parser.add_argument("nodes", type=int)
    parser.add_argument("--deals", type=int)
    parser.add_argument("--after", type=int, default=-1, help="take undecided deals past this one")
    parser.add_argument("--first", type=int, help="of the undecided deals")
    method = parser.add_mutually_exclusive_group()  # a beam's width sets its memory
    method.add_argument("--memory-mb", type=int, default=800)
    method.add_argument("--beam", action="store_true")
    options = parser.parse_args()

    rules = get_rules(options.variant)
    known = shipped_verdicts(rules)
    path = DATA / "verdicts" / f"{rules.name}.json"
    undecided = [deal for deal in known.deals_with(UNKNOWN) if deal > options.after]
    deals = range(options.deals) if options.deals else undecided[: options.first]
    commands = VERDICTS_FORMAT.read(path).get("commands", []) if path.exists() else []
    commands.append(" ".join(["python benchmarks/settle_verdicts.py", *sys.argv[1:]]))
    verdicts = dict(known.verdicts)
    counts = Counter()
    for start in range(0, len(deals), DEALS_BETWEEN_SAVES):
        some = deals[start : start + DEALS_BETWEEN_SAVES]
        for deal, verdict in verdicts_of(rules, some, options).items():
            counts[verdict] += 1
            if verdicts.get(deal, UNKNOWN) == UNKNOWN:
                verdicts[deal] = verdict
            elif verdict not in (UNKNOWN, verdicts[deal]):
                sys.exit(f"Deal {deal} is shipped as {verdicts[deal]}, and now found {verdict}.")
        Winnability(rules, verdicts).save(path, {"moves": "all", "commands": commands})
        print(dict(counts), flush=True)
    print(Winnability(rules, verdicts))


if __name__ == "__main__":
    main()
