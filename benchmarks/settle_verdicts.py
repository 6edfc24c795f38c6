"""Solve test deals again, and add what is decided to the shipped verdicts. A contradiction stops it.

python benchmarks/settle_verdicts.py VARIANT NODES [--deals N | --after DEAL --first N]

Without --deals it takes only the undecided ones.
"""

import argparse
import sys
from collections import Counter

from solitaire_agents.players import DATA
from solitaire_agents.solver import UNKNOWN
from solitaire_env.game import get_rules
from solitaire_training.evaluation.winnability import VERDICTS_FORMAT, Winnability, shipped_verdicts, solve_deals

DEALS_BETWEEN_SAVES = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant")
    parser.add_argument("nodes", type=int)
    parser.add_argument("--deals", type=int)
    parser.add_argument("--after", type=int, default=-1, help="take undecided deals past this one")
    parser.add_argument("--first", type=int, help="of the undecided deals")
    parser.add_argument("--memory-mb", type=int, default=800)
    options = parser.parse_args()

    rules = get_rules(options.variant)
    known, path = shipped_verdicts(rules), DATA / "verdicts" / f"{rules.name}.json"
    undecided = [deal for deal in known.deals_with(UNKNOWN) if deal > options.after]
    deals = range(options.deals) if options.deals else undecided[: options.first]
    commands = VERDICTS_FORMAT.read(path).get("commands", []) if path.exists() else []
    commands.append(" ".join(["python benchmarks/settle_verdicts.py", *sys.argv[1:]]))
    verdicts, counts = dict(known.verdicts), Counter()
    for start in range(0, len(deals), DEALS_BETWEEN_SAVES):
        some = deals[start : start + DEALS_BETWEEN_SAVES]
        for deal, verdict in solve_deals(
            rules, some, nodes=options.nodes, memory_mb=options.memory_mb
        ).verdicts.items():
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
