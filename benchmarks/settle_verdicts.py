"""Solve test deals again, and add what is decided to the shipped verdicts. A contradiction stops it.

python benchmarks/settle_verdicts.py VARIANT NODES [--deals N]

Without --deals it takes only the undecided ones.
"""

import argparse
import sys

from solitaire_agents.players import DATA
from solitaire_agents.solver import UNKNOWN
from solitaire_env.game import get_rules
from solitaire_training.evaluation.winnability import VERDICTS_FORMAT, Winnability, shipped_verdicts, solve_deals


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant")
    parser.add_argument("nodes", type=int)
    parser.add_argument("--deals", type=int)
    parser.add_argument("--memory-mb", type=int, default=800)
    options = parser.parse_args()

    rules = get_rules(options.variant)
    known, path = shipped_verdicts(rules), DATA / "verdicts" / f"{rules.name}.json"
    deals = range(options.deals) if options.deals else known.deals_with(UNKNOWN)
    found = solve_deals(rules, deals, nodes=options.nodes, memory_mb=options.memory_mb)
    print(found)
    verdicts = dict(known.verdicts)
    for deal, verdict in found.verdicts.items():
        if verdicts.get(deal, UNKNOWN) == UNKNOWN:
            verdicts[deal] = verdict
        elif verdict not in (UNKNOWN, verdicts[deal]):
            sys.exit(f"Deal {deal} is shipped as {verdicts[deal]}, and now found {verdict}.")
    commands = VERDICTS_FORMAT.read(path).get("commands", []) if path.exists() else []
    commands.append(" ".join(["python benchmarks/settle_verdicts.py", *sys.argv[1:]]))
    settled = Winnability(rules, verdicts)
    settled.save(path, {"moves": "all", "commands": commands})
    print(settled)


if __name__ == "__main__":
    main()
