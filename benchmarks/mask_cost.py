"""How many winnable test deals the useful mask makes unwinnable, with all cards known.

python benchmarks/mask_cost.py gargantua gilbert klondike
"""

import argparse

from solitaire_env import VARIANTS
from solitaire_training import winnable_deals
from solitaire_training.evaluation.statistics import wilson
from solitaire_training.evaluation.winnability import solve_deals
from solitaire_training.parallel.deals import Harness
from solitaire_training.parallel.jobs import Workers


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variants", nargs="+", choices=VARIANTS)
    parser.add_argument("--deals", type=int, default=1000, help="the first this many that are winnable")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for variant in options.variants:
        deals = winnable_deals(variant)[: options.deals]
        harness = Harness(Workers(options.workers))
        result = solve_deals(VARIANTS[variant], deals, nodes=options.nodes, moves="useful", harness=harness)
        lost = len(result.deals_with("unwinnable"))
        unknown = len(result.deals_with("unknown"))
        print(
            f"{variant}, {len(deals):,} winnable deals: {lost} proved lost and {unknown} unknown, "
            f"so {wilson(lost, len(deals))} to {wilson(lost + unknown, len(deals))}",
            flush=True,
        )


if __name__ == "__main__":
    main()
