"""Where an agent loses deals that the solver, which sees every card, can win.

    python benchmarks/lost_games.py gargantua gilbert --agent ppo

For each such validation deal it finds, by bisection, the move after which the solver finds no win. The
budget is small, so this is the move that made the win hard to find, and not always one that made it impossible.
"""

import argparse
import bisect
from collections import Counter

from solitaire_agents import load, solve
from solitaire_agents.agent import play_and_record
from solitaire_env import VALIDATION_DEALS, Game
from solitaire_training.evaluation.statistics import wilson


def kind_of(move):
    if move.card is None:
        return "a draw"
    source = "the waste" if move.source == "w" else "a column"
    target = {"up": "an Ace pile", "down": "a King pile"}.get(move.target, "a column")
    return f"from {source} to {target}"


def fault_in(agent, deal, nodes):
    """None if the agent won, or the solver did not."""
    start = Game(agent.rules, deal)
    ending, moves = play_and_record(agent, [start])[0]

    def lost_after(count):
        game = start.copy()
        for move in moves[:count]:
            game.play(move)
        return solve(game, nodes=nodes).verdict != "winnable"

    if ending == "won" or lost_after(0):
        return None
    if not lost_after(len(moves)):
        return "none: a move outside the mask could still win"
    moves_until_lost = bisect.bisect_left(range(len(moves)), True, key=lost_after)
    return kind_of(moves[moves_until_lost - 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--agent", default="ppo")
    parser.add_argument("--games", type=int, default=100, help="lost games to study")
    parser.add_argument("--nodes", type=int, default=100_000)
    options = parser.parse_args()
    for variant in options.variants:
        agent = load(options.agent, variant)
        faults = Counter()
        for deal in VALIDATION_DEALS:
            fault = fault_in(agent, deal, options.nodes)
            if fault is not None:
                faults[fault] += 1
            if faults.total() == options.games:
                break
        print(f"{variant}, {faults.total()} games lost by {options.agent}")
        for fault, count in faults.most_common():
            print(f"  {wilson(count, faults.total())}  {fault}", flush=True)


if __name__ == "__main__":
    main()
