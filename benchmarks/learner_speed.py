"""A learner's steps per CPU-second at its defaults, beside a checkout of another release.

python benchmarks/learner_speed.py --beside PATH [--learner ppo-cards] [--variant gargantua]
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from startup import THIS_CHECKOUT, cpu_seconds

TRAINING = """
import sys
from solitaire_cli.main import run
sys.argv = ["solitaire", "train", "{variant}", "--learner", "{learner}", "--steps", "{steps}", "--out", "run"]
sys.argv += ["--set", "evaluations=4", "--set", "evaluation_deals=1", "--overwrite"]
run()
"""


def steps_a_second(options, checkout, scratch, cache):
    """From the first validation on, which leaves out starting and compiling."""
    cpu_seconds(TRAINING.format(**vars(options)), checkout, scratch, cache)
    _, first, *_, last = json.loads((scratch / "run/run.json").read_text())["curve"]
    return (last["steps"] - first["steps"]) / (last["cpu_seconds"] - first["cpu_seconds"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, metavar="PATH", required=True)
    parser.add_argument("--learner", default="ppo-cards")
    parser.add_argument("--variant", default="gargantua")
    parser.add_argument("--steps", type=int, default=131_072)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(options.rounds):
            ours = steps_a_second(options, THIS_CHECKOUT, Path(folder), "ours")
            theirs = steps_a_second(options, options.beside.resolve(), Path(folder), "theirs")
            ratios.append(ours / theirs)
            print(f"{ours:,.0f} steps per CPU-second, beside {theirs:,.0f}", flush=True)
    print(f"median: {statistics.median(ratios):.2f} times as fast")


if __name__ == "__main__":
    main()
