"""The figures and pictures of the strategy guides.

python benchmarks/strategy.py VARIANT DEALS [advice] [memory] [rules] [pictures]
"""

import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from solitaire_agents import forbid, load, prefer
from solitaire_agents.maxims.traits import traits_of
from solitaire_env import VALIDATION_DEALS, Game, GameBatch, Move
from solitaire_env.game import positions_of, view_of
from solitaire_env.rendering.table import draw_table
from solitaire_training import advise, evaluate
from solitaire_training.coach import after, describe, unseen_count
from solitaire_training.evaluation.statistics import paired_difference

PLANNER = "planner@budget=150"
PICTURES = Path(__file__).parents[1] / "docs/images/strategy"


class Advice(NamedTuple):
    ignored: tuple  # a player who does the opposite
    always: tuple | None  # a player who knows no exception
    shows: object  # given the traits of the best line's moves and of a worse line's, whether they make the point


def first(line, *traits):
    return all(line[0][trait] for trait in traits)


def has(line, trait):
    return any(move[trait] for move in line)


def deepest_first(best, worse):
    return first(best, "turns_card", "deepest") and first(worse, "turns_card") and not first(worse, "deepest")


def takes_back(best, worse):
    return first(best, "from_foundation") and not has(worse, "from_foundation")


def spares_column(best, worse):
    return first(worse, "empties_column") and not has(best, "empties_column")


DEEPEST = Advice((forbid, "turns_card and deepest"), (prefer, "turns_card and deepest"), deepest_first)
TAKE_BACK = Advice((forbid, "from_foundation"), None, takes_back)
GAPS = Advice(
    (prefer, "empties_column and not to_gap"), (forbid, "empties_column and not filler_waiting"), spares_column
)
ADVICE = {
    "gargantua": {
        "last-pass": Advice(
            (forbid, "draw and waste_fits and last_pass"),
            None,
            lambda best, worse: first(best, "draw", "waste_fits", "last_pass") and first(worse, "from_waste"),
        ),
        "first-pass": Advice(
            (forbid, "from_waste and to_card and not takes_waiting and not last_pass"),
            (forbid, "draw and waste_fits and not last_pass"),
            lambda best, worse: (
                first(best, "from_waste", "to_card") and first(worse, "draw") and not has(best, "last_pass")
            ),
        ),
        "hold-back": Advice(
            (prefer, "to_up and ahead > 2"),
            (forbid, "to_up and ahead > 2"),
            lambda best, worse: first(worse, "to_up", "needed") and worse[0]["ahead"] > 2 and not has(best, "to_up"),
        ),
        "take-back": TAKE_BACK,
        "deepest": DEEPEST,
        "gaps": GAPS,
    },
    "gilbert": {
        "spare-the-stock": Advice(
            (prefer, "from_waste"),
            (forbid, "from_waste and to_card and not takes_waiting"),
            lambda best, worse: has(worse, "from_waste") and not has(best, "from_waste"),
        ),
        "king-pile": Advice(
            (forbid, "to_down and rank >= 9"),
            (prefer, "to_down and rank >= 9 and not from_foundation"),
            lambda best, worse: has(best, "to_down") and not has(worse, "to_down"),
        ),
        "middle-cards": Advice(
            (prefer, "to_foundation and not from_foundation and 4 <= rank <= 10"),
            (forbid, "to_foundation and 4 <= rank <= 10 and not turns_card"),
            lambda best, worse: (
                first(worse, "to_foundation") and 4 <= worse[0]["rank"] <= 10 and not has(best, "to_foundation")
            ),
        ),
        "take-back": TAKE_BACK,
        "deepest": DEEPEST,
        "gaps": GAPS,
    },
}
# From the first to the last. Whatever they leave open is decided at random.
RULES = {
    "gargantua": [
        (prefer, "to_foundation and next_waiting"),
        (prefer, "turns_card and deepest"),
        (prefer, "turns_card"),
        (prefer, "from_waste and to_card"),
        (forbid, "covers_homeward"),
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


def measure_advice(variant, deals):
    planner = load(PLANNER, variant)
    usual = evaluate(planner, variant, deals)
    print(usual)
    for name, advice in ADVICE[variant].items():
        for how, player in (("ignored", advice.ignored), ("always", advice.always)):
            if player is None:
                continue
            follow, rule = player
            change = paired_difference(evaluate(follow(planner, rule), variant, deals).won, usual.won)
            print(f"{name}, {how} ({follow.__name__} {rule}): {change.as_points()}", flush=True)


def measure_rules(variant, deals):
    follower = load("random", variant, stock="direct" if variant == "gilbert" else "draw")
    for follow, rule in reversed(RULES[variant]):
        follower = follow(follower, rule)
    print("the rules alone:", evaluate(follower, variant, 10_000).win_rate, "of 10,000 test deals")


def without_memory(game, rng):
    """With limited passes the stock is unseen again. With free ones, only the cards that draws bring up are known."""
    if game.rules.passes:
        believed = game.copy()
        positions_of(believed)["talon_seen"] = positions_of(believed)["waste_size"]
        return believed
    layout = game.layout()
    view = view_of(game)
    if None in view.stock:
        return game.copy()
    talon = [*view.waste, *view.stock]
    looked = game.copy()
    tops = {len(view.waste) - 1}
    draws_in_two_passes = 2 * len(talon) // game.rules.draw + 3 if talon else 0
    for _ in range(draws_in_two_passes):
        looked.play("draw")
        tops.add(int(positions_of(looked)["waste_size"][0]) - 1)
    covered = [slot for slot in range(len(talon)) if slot not in tops]
    for slot, card in zip(covered, rng.sample([talon[slot] for slot in covered], len(covered)), strict=True):
        talon[slot] = card
    piles = {"waste": talon[: len(view.waste)], "stock": talon[len(view.waste) :], "face_down": view.face_down}
    return Game.from_layout(game.rules, layout | piles | {"redeals": max(view.redeals, 1), "idle_redeals": 0})


def wins_without_memory(planner, game):
    """It plans on what it believes, and thinks again whenever a card turns or the waste changes under it."""
    rng = random.Random(game.deal)
    most_moves = 3000
    while not game.won and most_moves > 0:
        believed = without_memory(game, rng)
        unseen = unseen_count(believed)
        redeals = positions_of(game)["redeals"][0]
        while unseen_count(believed) == unseen and not game.won:
            move = planner.choose(believed)
            if move is None:
                return False
            believed.play(move)
            game.play(move)
            most_moves -= 1
            redealt = positions_of(game)["redeals"][0] > redeals
            waste_changed = redealt if game.rules.passes else move.source == "w"
            if waste_changed:
                break
    return game.won


def measure_memory(variant, deals):
    planner = load(PLANNER, variant)
    forgetful = np.array([wins_without_memory(planner, Game(variant, deal)) for deal in range(deals)])
    print("without memory:", paired_difference(forgetful, evaluate(planner, variant, deals).won).as_points())


def traits_along(game, moves):
    """With free passes, the draws that lead to a card are passed over."""
    steps = [(move, traits_of(after(game, moves[:made]), move)) for made, move in enumerate(moves)]
    return [traits for move, traits in steps if game.rules.passes or move != Move()] or [steps[0][1]]


def draw_pictures(variant, deals):
    """For each piece of advice, the clearest position in the planner's games in which both lines are short."""
    planner = load(PLANNER, variant)
    found = {}
    games = GameBatch(variant, VALIDATION_DEALS[:deals], **planner.options)
    while not games.ended.all():
        unseen = list(map(unseen_count, games))
        games.step(planner.act(games))
        for game, before, value in zip(games, unseen, planner.values(games), strict=True):
            has_turned_a_card = unseen_count(game) < before
            must_look_first = not game.rules.passes and None in view_of(game).stock
            if has_turned_a_card and 0.2 < value < 0.85 and not must_look_first:
                note_examples(found, game, advise(game, planner, reshuffles=6).hints)
    PICTURES.mkdir(exist_ok=True)
    pictured = set()
    for name, examples in sorted(found.items(), key=lambda item: len(item[1])):
        checked = {}
        examples = [(margin, game) for margin, game in examples if game.key() not in pictured]
        for _, game in sorted(examples, key=lambda example: -example[0])[:6]:
            note_examples(checked, game, advise(game).hints, keep_hints=True)
        if name in checked:
            _, (game, best, worse) = max(checked[name], key=lambda example: example[0])
            pictured.add(game.key())
            draw_table(view_of(game)).quantize(64).save(PICTURES / f"{variant}-{name}.png", optimize=True)
            print(f"{name}, deal {game.deal}\n{game}\nstock: {' '.join(filter(None, view_of(game).stock))}")
            print(*(f"{hint.outcome} {describe(hint.moves)}" for hint in (best, worse)), sep="\n")


def note_examples(found, game, hints, keep_hints=False):
    short = [hint for hint in hints if sum(move.card is not None for move in hint.moves) <= 4]
    if short[:1] != hints[:1] or not hints:
        return
    best = traits_along(game, hints[0].moves)
    for worse in short[1:]:
        for name, advice in ADVICE[game.rules.name].items():
            if advice.shows(best, traits_along(game, worse.moves)):
                if keep_hints:
                    example = (hints[0].chance.low - worse.chance.high, (game, hints[0], worse))
                else:
                    example = (hints[0].chance.value - worse.chance.value, game)
                found.setdefault(name, []).append(example)


if __name__ == "__main__":
    jobs = {"advice": measure_advice, "memory": measure_memory, "rules": measure_rules, "pictures": draw_pictures}
    for job in sys.argv[3:] or jobs:
        jobs[job](sys.argv[1], int(sys.argv[2]))
