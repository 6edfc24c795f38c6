"""Positions and helpers that several test files use."""

import json
import random
import sys
import time
from collections import Counter

import numpy as np

from plain_rules import DECK, PlainGame
from solitaire_agents import load
from solitaire_agents.agent import play_and_record
from solitaire_env import VARIANTS, Game

CUSTOM_VARIANTS = ["gilbert:passes=2,draw=2,fill=any", "gargantua:draw=3,passes=unlimited,fill=8", "klondike:columns=3"]
MIXED_VARIANT = "gilbert:fill=any,reserve=1,slide=yes"
EVERY_VARIANT = [*VARIANTS, *CUSTOM_VARIANTS, MIXED_VARIANT]
SOLITAIRE = [sys.executable, "-m", "solitaire_cli"]


def quick(name, variant, seed=0):
    return load(name, variant, seed, budget={"planner": 30, "search": 100}.get(name))


def played(agent, game):
    """The ending and the moves of the agent's game from here."""
    return play_and_record(agent, [game])[0]


def names(moves):
    return sorted(map(str, moves))


def wander(variant, deal, moves=250):
    """Yield the live game before each move of a loose game: mostly useful moves, and some of every kind."""
    game, rng = Game(variant, deal), random.Random(deal)
    for _ in range(moves):
        yield game
        choices = game.useful_moves() if rng.random() < 0.85 else game.legal_moves()
        plays = [move for move in choices if move.card]
        if not game.legal_moves():
            return
        game.play(rng.choice(plays if plays and rng.random() < 0.9 else game.legal_moves()))


def position(variant, *runs, **more):
    """A game with these face-up runs, such as "8S 7H". The cards not mentioned follow those given as `stock`."""
    rules = Game(variant).rules
    tableau = [run.split() for run in runs] + [[]] * (rules.columns - len(runs))
    layout = {"tableau": tableau, "stock": [], "face_down": [0] * rules.columns} | more
    plain = PlainGame(rules, layout)
    rest = Counter(DECK * rules.decks) - Counter(plain.cards)
    return Game.from_layout(variant, layout | {"stock": [*layout["stock"], *rest.elements()]})


def random_action(mask, rng):
    allowed = mask.nonzero()[0]
    return int(rng.choice(allowed)) if len(allowed) else 0


SMALL_RUN = {"steps": 512, "envs": 8, "rollout": 16, "batch_size": 64, "evaluations": 2, "evaluation_deals": 20}


def last_checkpoint(folder):
    """Its arrays, apart from the one that holds timings."""
    with np.load(max(folder.glob("checkpoint-*.npz"))) as arrays:
        return {name: array for name, array in arrays.items() if name != "state"}


def wait_until(condition, process=None, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, "the process ended first"
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def outcomes(path):
    """The games in a file of `compare --json`, without their timings."""
    return [game | {"cpu_seconds": None} for game in json.loads(path.read_text())["games"]]
