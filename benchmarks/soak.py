"""Play random and hostile actions by the million, checking invariants and that memory stays flat.

python benchmarks/soak.py                                    # 100 million actions
NUMBA_BOUNDSCHECK=1 python benchmarks/soak.py --actions 5e6  # slower, with every index checked
"""

import argparse
import resource
import sys
import warnings

import numba
import numpy as np

from sampling import choose
from solitaire_env import VARIANTS, SolitaireVectorEnv
from solitaire_env.engine.cardsets import DECK, children_of, top_of
from solitaire_env.game.batch import state_of

ENVS = 1024
SETUPS = [(variant, {"moves": moves}) for variant in VARIANTS for moves in ("useful", "all")] + [
    ("gilbert", {"stock": "direct", "observation": "open"}),
    ("gargantua", {"observation": "full", "autoreset_mode": "SameStep"}),
]
MALFORMED = [np.full(ENVS, -1), np.full(ENVS, 2**40), np.zeros(ENVS), np.zeros(ENVS + 1, int), None]
STEPS_BETWEEN_AUDITS = 16
ROUNDS = 4
MOST_GROWTH_MB = 10


@numba.njit
def is_sound(position, decks):
    """Every card is there once for each deck, the face-up cards form runs, and the counts agree."""
    copies = np.zeros(DECK, np.int64)
    for card in position.talon[: position.talon_size]:
        copies[card] += 1
    for card in range(DECK):
        for pile in (position.up, position.up_twice, position.down):
            copies[card] += (pile >> card) & 1
    for column, run in enumerate(position.face_up):
        if position.face_down[column] and not run:
            return False
        for card in position.hidden[column, : position.face_down[column]]:
            copies[card] += 1
        while run:
            top = top_of(run)
            run &= ~top
            copies[int(np.log2(top) + 0.5)] += 1
            if run and not top & children_of(top_of(run)):
                return False
    in_order = 0 <= position.waste_size <= position.talon_seen <= position.talon_size
    return in_order and (copies == decks).all() and position.face_down.sum() == position.face_down_total


@numba.njit
def all_sound(positions, decks):
    return np.array([is_sound(position, decks) for position in positions]).all()


def refuses(envs, actions):
    try:
        envs.step(actions)
    except ValueError:
        return True
    return False


def soak(variant, options, steps, rng):
    envs = SolitaireVectorEnv(ENVS, variant, **options)
    _, info = envs.reset(seed=int(rng.integers(2**32)))
    actions = np.zeros(ENVS, np.int64)
    returns = np.zeros(ENVS)
    for step in range(steps):
        choose(info["action_mask"], rng.random(ENVS), actions)
        hostile = rng.random(ENVS) < 0.2
        had_moves = info["ending"] == "playing"
        actions[hostile] = rng.integers(envs.single_action_space.n, size=hostile.sum())
        observations, rewards, terminated, truncated, info = envs.step(actions)
        returns += rewards
        assert not (info["illegal_action"] & had_moves & ~hostile).any(), "a masked-in action was illegal"
        assert not rewards[info["illegal_action"]].any(), "an illegal action was rewarded"
        assert returns.min() > -1e-9 and returns.max() < 2 + 1e-9, "a return is out of range"
        returns[terminated | truncated] = 0
        if step % STEPS_BETWEEN_AUDITS == 0:
            assert all_sound(state_of(envs.games).positions, envs.rules.decks), "a position is corrupt"
            assert np.abs(observations).max() <= 1, "an observation is out of bounds"
            assert info["action_mask"][info["ending"] == "playing"].any(axis=1).all(), "a live mask is empty"
            assert refuses(envs, MALFORMED[rng.integers(len(MALFORMED))]), "malformed actions were accepted"


def peak_megabytes():
    units_in_a_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_in_a_megabyte


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--actions", type=float, default=1e8)
    rng = np.random.default_rng(0)
    peaks = []
    steps = int(np.ceil(parser.parse_args().actions / (ROUNDS * len(SETUPS) * ENVS)))
    warnings.filterwarnings("ignore", ".*ignore the action mask")
    for done in range(1, ROUNDS + 1):
        for variant, options in SETUPS:
            soak(variant, options, steps, rng)
        peaks.append(peak_megabytes())
        print(
            f"{done * steps * len(SETUPS) * ENVS:,} actions, invariants hold, peak memory {peaks[-1]:.0f} MB",
            flush=True,
        )
    return 1 if peaks[-1] - peaks[0] > MOST_GROWTH_MB else 0


if __name__ == "__main__":
    sys.exit(main())
