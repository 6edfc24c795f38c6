"""Monte Carlo tree search that never peeks: each simulation plays in its own reshuffle of the unseen cards.

python examples/tree_search.py [DEALS]
"""

import math
import sys
from collections import defaultdict

import solitaire_agents
from solitaire_training import compare

DEALS = int(sys.argv[1]) if len(sys.argv) > 1 else 40
VARIANT, SIMULATIONS, ROLLOUT_MOVES, EXPLORATION = "klondike", 16, 40, 0.05


class Node:
    def __init__(self):
        self.visits, self.total, self.children = 0, 0.0, defaultdict(Node)

    def promise(self, move):
        child = self.children[move]
        if not child.visits:
            return math.inf
        return child.total / child.visits + EXPLORATION * math.sqrt(math.log(self.visits) / child.visits)


class TreeSearch:
    def __init__(self):
        self.greedy = solitaire_agents.load("greedy", VARIANT)

    def choose(self, game):
        moves, root = game.useful_moves(), Node()
        if len(moves) < 2:
            return moves[0] if moves else None
        for seed in range(SIMULATIONS):
            self.simulate(root, game.resample(seed))
        return max(moves, key=lambda move: (root.children[move].visits, root.children[move].total))

    def simulate(self, root, world):
        path = [root]
        while (path[-1] is root or path[-1].visits) and (moves := world.useful_moves()):
            move = max(moves, key=path[-1].promise)
            world.play(move)
            path.append(path[-1].children[move])
        value = self.play_out(world.copy())
        for node in path:
            node.visits, node.total = node.visits + 1, node.total + value

    def play_out(self, world):
        for _ in range(ROLLOUT_MOVES):
            move = self.greedy.choose(world)
            if move is None or world.idle_redeals > 1:
                break
            world.play(move)
        return (world.foundation_cards - 3 * world.face_down_cards) / 100


print(compare({"greedy": "greedy", "tree search": TreeSearch()}, VARIANT, deals=DEALS))
