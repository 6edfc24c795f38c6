"""Time to the first step, with and without compiled code on disk, and memory for each game in a batch.

python benchmarks/startup.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc

import gymnasium
import numpy as np

from solitaire_env import GameBatch
from solitaire_env.engine.batched import EPISODE
from solitaire_env.engine.records import POSITION

FIRST_STEP = "import gymnasium; env = gymnasium.make('solitaire_env:Gargantua-v0'); env.reset(seed=0); env.step(0)"
FIRST_BATCH = "import gymnasium; e = gymnasium.make_vec('solitaire_env:Gargantua-v0', 2); e.reset(); e.step([0, 0])"


def seconds(command, cache):
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return time.perf_counter() - started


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


def main():
    for name, code in (("one env", FIRST_STEP), ("a batch", FIRST_BATCH)):
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (seconds([sys.executable, "-c", code], cache) for _ in range(6))
            print(f"{name}: first ever step {first:.1f} s, then {statistics.median(later):.2f} s")
    help_command = [shutil.which("solitaire", path=os.path.dirname(sys.executable)), "--help"]  # noqa: PTH120
    print(f"solitaire --help: {statistics.median(seconds(help_command, '') for _ in range(5)):.2f} s")
    print(f"state: {POSITION.itemsize + EPISODE.itemsize} bytes a game")
    bytes_per_game(1)
    for size in (1024, 8192, 65536):
        print(f"a vector env of {size:,} holds {bytes_per_game(size):.0f} bytes a game")
    bytes_per_game_in_a_batch(1)
    held, peak = bytes_per_game_in_a_batch(10**6)
    print(f"a GameBatch of a million holds {held:.0f} bytes a game, and {peak:.0f} at its peak")


if __name__ == "__main__":
    main()
