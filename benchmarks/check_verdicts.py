"""Compare the solver with another's verdicts: gzipped JSON lines with `variant`, `deal` (a layout) and `verdict`.

python benchmarks/check_verdicts.py FILE.jsonl.gz ...
"""

import gzip
import json
import sys
from collections import Counter

from solitaire_agents import solve
from solitaire_env import Game


def main(paths):
    pairs = Counter()
    for path in paths:
        with gzip.open(path, "rt") as lines:
            for record in map(json.loads, lines):
                ours = solve(Game.from_layout(record["variant"], record["deal"]), nodes=3_000_000).verdict
                pairs[record["verdict"], ours] += 1
    for (theirs, ours), count in sorted(pairs.items()):
        print(f"{count:5} theirs {theirs}, ours {ours}")
    contradictions = pairs["winnable", "unwinnable"] + pairs["unwinnable", "winnable"]
    return 1 if contradictions or not pairs else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
