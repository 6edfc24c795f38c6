"""CPU time to a first result, with and without compiled code on disk, and memory for each game in a batch.

    python benchmarks/startup.py
    python benchmarks/startup.py --beside PATH    # and the ratios to a checkout of another release

Each case starts from its own empty Numba cache. Python's bytecode is cached throughout, as it is in an install.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np

from solitaire_env import GameBatch
from solitaire_env.engine.batched import EPISODE
from solitaire_env.engine.records import POSITION

THIS_CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGE_FOLDERS = (".", "agents", "training", "cli")
WARM_RUNS = 5

IMPORTS = "import gymnasium, solitaire_env, solitaire_agents; from solitaire_training import advise"
GAME = "from solitaire_env import Game; game = Game('gargantua', 3)"
CASES = {
    "env": "import gymnasium; env = gymnasium.make('solitaire_env:Gargantua-v0'); env.reset(seed=0); env.step(0)",
    "batch": "import gymnasium; e = gymnasium.make_vec('solitaire_env:Gargantua-v0', 2); e.reset(); e.step([0, 0])",
    "planner": f"{GAME}; from solitaire_agents import load; load('planner', 'gargantua').choose(game)",
    "hint": f"{GAME}; from solitaire_training import advise; advise(game)",
}
HELP = "import sys; from solitaire_cli.main import run; sys.argv = ['solitaire', '--help']; run()"


def cpu_seconds(code, checkout, scratch, cache):
    """Run code in a new Python, on a checkout's packages. `cache` names Numba's folder within `scratch`."""
    settings = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(checkout / folder) for folder in PACKAGE_FOLDERS),
        "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
        "NUMBA_CACHE_DIR": str(scratch / cache),
        "NUMBA_BOUNDSCHECK": "0",
        "SOLITAIRE_QUIET": "1",
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", code], cwd=scratch, env=settings, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def take_turns(code, checkouts, scratch, case, runs):
    """For each checkout, the median CPU time of some runs."""
    rounds = [
        [cpu_seconds(code, checkout, scratch, f"{case}-{index}") for index, checkout in enumerate(checkouts)]
        for _ in range(runs)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def show(name, times):
    ours, *others = times
    beside = "".join(f" beside {other:.2f} s = {ours / other:.2f}" for other in others)
    print(f"{name}: {ours:.2f} s{beside}", flush=True)


def report_starts(checkouts, cases):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        take_turns(IMPORTS, checkouts, scratch, "imports", runs=1)  # which writes the bytecode
        for case in cases:
            show(f"{case}, first ever", take_turns(CASES[case], checkouts, scratch, case, runs=1))
            show(f"{case}, after that", take_turns(CASES[case], checkouts, scratch, case, WARM_RUNS))
        show("solitaire --help", take_turns(HELP, checkouts, scratch, "help", WARM_RUNS))


def bytes_per_game(size):
    tracemalloc.start()
    envs = gymnasium.make_vec("solitaire_env:Gargantua-v0", size)
    envs.reset(seed=0)
    envs.step(np.zeros(size, int))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / size


def bytes_per_game_in_a_batch(size):
    tracemalloc.start()
    games = GameBatch("gargantua", range(size))
    games.step(np.zeros(size, int))
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / size, peak / size


def report_memory():
    print(f"state: {POSITION.itemsize + EPISODE.itemsize} bytes a game")
    bytes_per_game(1)
    for size in (1024, 8192, 65536):
        print(f"a vector env of {size:,} holds {bytes_per_game(size):.0f} bytes a game")
    bytes_per_game_in_a_batch(1)
    held, peak = bytes_per_game_in_a_batch(10**6)
    print(f"a GameBatch of a million holds {held:.0f} bytes a game, and {peak:.0f} at its peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, metavar="PATH", help="a checkout of another release")
    parser.add_argument("--only", nargs="+", choices=[*CASES, "memory"], default=[*CASES, "memory"])
    options = parser.parse_args()
    if options.beside and not (options.beside / "solitaire_env" / "__init__.py").exists():
        parser.error(f"{options.beside} is no checkout of this project")

    checkouts = [THIS_CHECKOUT, options.beside.resolve()] if options.beside else [THIS_CHECKOUT]
    if cases := [case for case in CASES if case in options.only]:
        report_starts(checkouts, cases)
    if "memory" in options.only:
        report_memory()


if __name__ == "__main__":
    main()
