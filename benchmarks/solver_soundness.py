"""Check the solver's pruning against a search that tries every legal move, on positions from real games.

    python benchmarks/solver_soundness.py

The beam searches are switched off, since they would find the wins that wrong pruning loses.
"""

import argparse
import random
import sys
from collections import Counter

import numba
import numpy as np

import solitaire_agents
from solitaire_agents.agent import play_and_record
from solitaire_agents.solver import strategy
from solitaire_env import Game
from solitaire_env.engine.dealing import mix_in
from solitaire_env.engine.listing import list_moves
from solitaire_env.engine.lowlevel.intrinsics import copy_record
from solitaire_env.engine.records import POSITION, new_move_list
from solitaire_env.engine.rules import play
from solitaire_env.game.game import positions_of
from solitaire_env.game.options import make_setup

VARIANTS = (
    "gargantua",
    "gilbert",
    "klondike",
    "klondike-draw1",
    "gilbert:passes=2",
    "gargantua:columns=6",
    "pantagruel",
    "batsford",
    "moving-left",
    "klondike:reserve=1",
    "klondike:slide=yes",
    "klondike:columns=5,passes=1,fill=any,slide=yes",
)
UNPRUNED_VERDICTS = ("unwinnable", "winnable", "too large")


@numba.njit
def digest(position, rules):
    """Of the whole position, apart from the order of the columns that have no face-down card, where none slide."""
    total = mix_in(mix_in(np.uint64(0), position.up), position.up_twice | position.down)
    total = mix_in(mix_in(total, position.waste_size), position.redeals if rules.passes else 0)
    for card in position.talon[: position.talon_size]:
        total = mix_in(total, card)
    for card in position.reserve[: position.reserve_size]:
        total = mix_in(total, card)
    for column in range(rules.columns):
        hidden = position.face_down[column] * 16 + column if position.face_down[column] or rules.slide else 0
        total += mix_in(mix_in(np.uint64(1), hidden), position.face_up[column])
    return total


@numba.njit
def search_everything(setups, positions, waiting):
    """An index into UNPRUNED_VERDICTS. `waiting` is the stack of a depth-first search."""
    rules = setups[0].rules
    moves = new_move_list()
    count = 1
    copy_record(positions[0], waiting[0])
    seen = {digest(positions[0], rules)}
    while count:
        count -= 1
        if waiting[count].face_down_total == 0 and waiting[count].talon_size == 0:
            return 1
        if len(seen) > len(waiting) - 500:
            return 2
        copy_record(waiting[count], waiting[-1])
        list_moves(waiting[-1], rules, False, False, moves)
        for index in range(moves.count - 1, -1, -1):
            copy_record(waiting[-1], waiting[count])
            play(waiting[count], rules, moves.items[index])
            key = digest(waiting[count], rules)
            if key not in seen:
                seen.add(key)
                count += 1
    return 0


def late_position(variant, deal):
    """A position shortly before greedy play ran out of moves or won."""
    game = Game(variant, deal)
    share_played = random.Random(deal).uniform(0.3, 0.95)
    moves = play_and_record(solitaire_agents.load("greedy", variant), [game])[0].moves
    for move in moves[: int(len(moves) * share_played)]:
        game.play(move)
    return game


def give_up(beam):
    """Stands in for `BeamSearch.deepen`, which returns the work that it did."""
    beam.over = True
    return 1000


def check(game, truth):
    if truth == "too large":
        return truth
    verdict = solitaire_agents.solve(game, nodes=10**6).verdict
    if verdict == "unknown":
        return "undecided"
    return truth if verdict == truth else "CONTRADICTED"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variants", nargs="*", default=VARIANTS)
    parser.add_argument("--positions", type=int, default=500, help="for each variant")
    parser.add_argument("--limit", type=int, default=100_000, help="positions for each unpruned search")
    options = parser.parse_args()

    strategy.BeamSearch.deepen = give_up
    waiting = np.empty(options.limit, POSITION)
    contradictions = 0
    for variant in options.variants:
        counts = Counter()
        for deal in range(10_000, 10_000 + options.positions):
            game = late_position(variant, deal)
            truth = UNPRUNED_VERDICTS[search_everything(make_setup(game.rules, "all"), positions_of(game), waiting)]
            counts[check(game, truth)] += 1
        contradictions += counts["CONTRADICTED"]
        print(variant, dict(counts), flush=True)
    return 1 if contradictions else 0


if __name__ == "__main__":
    sys.exit(main())
