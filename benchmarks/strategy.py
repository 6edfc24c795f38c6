"""The figures of the strategy guide. strategy_pictures.py draws its positions.

python benchmarks/strategy.py VARIANT DEALS [advice] [memory] [rules]
"""

import random
import sys
from typing import NamedTuple

import numpy as np

from solitaire_agents import forbid, load, prefer
from solitaire_env import Game
from solitaire_env.game import positions_of, view_of
from solitaire_training import evaluate
from solitaire_training.coach import unseen_count
from solitaire_training.evaluation.statistics import paired_difference, wilson

PLANNER = "planner@budget=150"
MOST_MOVES = 3000


class Advice(NamedTuple):
    """Two players, each given as `prefer` or `forbid` and a rule."""

    followed: tuple
    opposite: tuple


def do(rule):
    return Advice((prefer, rule), (forbid, rule))


def avoid(rule):
    return Advice((forbid, rule), (prefer, rule))


# Both players turn cards readily. Forbidding the deepest turn would measure a refusal to turn cards.
DEEPEST = Advice((prefer, "turns_card and deepest"), (prefer, "turns_card and not deepest"))
TAKE_BACK = Advice((prefer, "from_foundation and takes_waiting"), (forbid, "from_foundation"))
IDLE_GAP = "empties_column and not to_gap and not filler_waiting"
IDLE_BUILD = "from_waste and to_card and not takes_waiting"
ADVICE = {
    "gargantua": {
        "first-pass": do(f"{IDLE_BUILD} and not last_pass"),
        "last-pass": do(f"{IDLE_BUILD} and last_pass"),
        "hurry-home": do("to_up and ahead > 2"),
        "keep-for-waiting": avoid("to_up and rank > 2 and takes_waiting and not turns_card"),
        "take-back": TAKE_BACK,
        "deepest": DEEPEST,
        "gaps": do(IDLE_GAP),
    },
    "gilbert": {
        "spare-the-stock": avoid(IDLE_BUILD),
        "king-pile": do("to_down and rank >= 9 and not from_foundation"),
        "middle-cards": avoid("to_foundation and not from_foundation and 4 <= rank <= 10 and not turns_card"),
        "take-back": TAKE_BACK,
        "deepest": DEEPEST,
        "gaps": avoid(IDLE_GAP),
    },
}
# From the first to the last. Whatever they leave open is decided at random.
RULES = {
    "gargantua": [
        (prefer, "turns_card and deepest"),
        (prefer, "turns_card"),
        (prefer, "from_waste and to_card"),
        (forbid, "draw"),
    ],
    "gilbert": [
        (prefer, "turns_card and deepest"),
        (prefer, "to_foundation and next_waiting"),
        (prefer, "to_up and ahead <= 2"),
        (forbid, "empties_column and not filler_waiting"),
        (prefer, "turns_card"),
        (prefer, "takes_waiting and not from_column and not to_foundation"),
        (prefer, "to_foundation and (rank <= 3 or rank >= 10)"),
    ],
}


def wins_by_player(variant, deals):
    """Which deals are won by the planner ("usual"), and by each (advice, "followed" or "opposite")."""
    planner = load(PLANNER, variant)
    wins = {"usual": evaluate(planner, variant, deals).won}
    for name, advice in ADVICE[variant].items():
        for side, (follow, rule) in advice._asdict().items():
            wins[name, side] = evaluate(follow(planner, rule), variant, deals).won
    return wins


def report_advice(variant, wins):
    usual = wins["usual"]
    print(f"{PLANNER} wins {wilson(int(usual.sum()), len(usual))} of {len(usual):,} test deals")
    print("| advice | against its opposite | followed, against the planner | opposite, against the planner |")
    for name in ADVICE[variant]:
        followed = wins[name, "followed"]
        opposite = wins[name, "opposite"]
        pairs = [(followed, opposite), (followed, usual), (opposite, usual)]
        print(f"| {name} | {' | '.join(paired_difference(*pair).as_points() for pair in pairs)} |")


def measure_advice(variant, deals):
    report_advice(variant, wins_by_player(variant, deals))


def wins_by_rules(variant, rules, deals):
    player = load("random", variant, stock="direct" if variant == "gilbert" else "draw")
    for follow, rule in reversed(rules):
        player = follow(player, rule)
    return evaluate(player, variant, deals).won


def measure_rules(variant, deals):
    """The list of rules, and what each adds: against leaving it out, and against its opposite in its place."""
    rules = RULES[variant]
    won = wins_by_rules(variant, rules, deals)
    print(f"The rules alone win {wilson(int(won.sum()), len(won))} of {len(won):,} test deals")
    print("| rule | against leaving it out | against its opposite |")
    for index, (follow, rule) in enumerate(rules):
        opposite = (forbid if follow is prefer else prefer, rule)
        if (follow, rule) == DEEPEST.followed:
            opposite = DEEPEST.opposite
        others = ([*rules[:index], *in_its_place, *rules[index + 1 :]] for in_its_place in ([], [opposite]))
        leads = (paired_difference(won, wins_by_rules(variant, other, deals)).as_points() for other in others)
        print(f"| {follow.__name__} {rule} | {' | '.join(leads)} |", flush=True)


def without_memory(game, rng):
    """With limited passes the stock is unseen again. With free ones, only the cards that draws bring up are known."""
    if game.rules.passes:
        believed = game.copy()
        positions_of(believed)["talon_seen"] = positions_of(believed)["waste_size"]
        return believed
    view = view_of(game)
    if None in view.stock:
        return game.copy()
    talon = [*view.waste, *view.stock]
    looked = game.copy()
    tops = {len(view.waste) - 1}
    for _ in range(2 * len(talon) // game.rules.draw + 3 if talon else 0):
        looked.play("draw")
        tops.add(int(positions_of(looked)["waste_size"][0]) - 1)
    covered = [slot for slot in range(len(talon)) if slot not in tops]
    for slot, card in zip(covered, rng.sample([talon[slot] for slot in covered], len(covered)), strict=True):
        talon[slot] = card
    piles = {"waste": talon[: len(view.waste)], "stock": talon[len(view.waste) :], "face_down": view.face_down}
    return Game.from_layout(game.rules, game.layout() | piles | {"redeals": max(view.redeals, 1), "idle_redeals": 0})


def wins_without_memory(planner, game):
    """It plans on what it believes, and thinks again whenever a card turns or the waste changes under it."""
    rng = random.Random(game.deal)
    moves_made = 0
    while not game.won and moves_made < MOST_MOVES:
        believed = without_memory(game, rng)
        unseen = unseen_count(believed)
        redeals = positions_of(game)["redeals"][0]
        while unseen_count(believed) == unseen and not game.won:
            move = planner.choose(believed)
            if move is None:
                return False
            believed.play(move)
            game.play(move)
            moves_made += 1
            was_redealt = positions_of(game)["redeals"][0] > redeals
            waste_has_changed = was_redealt if game.rules.passes else move.source == "w"
            if waste_has_changed:
                break
    return game.won


def measure_memory(variant, deals):
    planner = load(PLANNER, variant)
    forgetful = np.array([wins_without_memory(planner, Game(variant, deal)) for deal in range(deals)])
    print("without memory:", paired_difference(forgetful, evaluate(planner, variant, deals).won).as_points())


if __name__ == "__main__":
    jobs = {"advice": measure_advice, "memory": measure_memory, "rules": measure_rules}
    for job in sys.argv[3:] or jobs:
        jobs[job](sys.argv[1], int(sys.argv[2]))
