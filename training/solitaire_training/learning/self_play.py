"""The planner plays training deals, and each position that it weighed is given a target for the network."""

from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks.nnue import ValueNetwork, sigmoid
from solitaire_agents.search import LOSS, NO_NODE, Tree, back_up, parent_of, plan, position_of, principal_variation
from solitaire_agents.solver import is_as_good_as_won
from solitaire_env.engine import (
    POSITION,
    UNLIMITED,
    Generator,
    Integers,
    Position,
    Records,
    RulesRecord,
    Setup,
    deal,
    draw_deal,
    look_through_stock,
    new_move_list,
    new_position,
    play,
    random_below,
    uniform_record,
)
from solitaire_env.engine.lowlevel import copy_record, kernel

SAMPLE = np.dtype(
    [
        ("position", POSITION),  # blanked
        ("target", np.float32),
        ("on_line", np.bool_),  # it was played through, so its target comes from what followed
        ("ends_line", np.bool_),  # it was a search's goal
    ],
    align=True,
)
MOST_SAMPLES_IN_A_GAME = 4096

SCHEDULE = uniform_record(
    np.float64,
    "learning_rate",
    "td_lambda",
    "credit",  # for a lost game, times the share of cards turned
    "on_line",  # the share of positions on the way to a goal that become samples
    "off_line",  # the share of other expanded positions that do
)
# Taken off the logit that a search backs up. The best of many guesses is too high, and would feed on itself.
_DISCOUNT = 0.03


class SelfPlayer(NamedTuple):
    """One thread's memory for playing."""

    generators: Records
    pool: Integers
    tree: Tree
    samples: Records  # of the game in progress


@kernel
def _happens(generator: Generator, probability: float) -> bool:
    return random_below(generator, 2**24) < probability * 2**24


@kernel
def _credit_for_loss(position: Position, rules: RulesRecord, schedule: Any) -> float:
    """The target of a lost position: some credit for the cards turned."""
    return float(schedule.credit * (1 - position.face_down_total / rules.dealt_face_down))


@kernel
def _sample_off_line(player: SelfPlayer, rules: RulesRecord, schedule: Any, best: float, count: int) -> int:
    """Add expanded positions, with the values backed up to them. None can be better than the `best` line found."""
    tree = player.tree
    back_up(tree)
    for branch in tree.branches[1 : tree.counts[0].branches]:
        if _happens(player.generators[0], schedule.off_line) and count < len(player.samples) // 2:
            sample = player.samples[count]
            logit = tree.nodes[branch.node].backed_up
            copy_record(branch.position, sample.position)
            if logit <= LOSS:
                sample.target = _credit_for_loss(branch.position, rules, schedule)
            else:
                sample.target = sigmoid(min(logit - _DISCOUNT, best))
            sample.on_line = sample.ends_line = False
            count += 1
    return count


@kernel
def _sample_line(player: SelfPlayer, setup: Setup, schedule: Any, goal: int, count: int) -> int:
    """Add positions on the way to the goal, and then the goal with its value. With no goal, add the root."""
    node = last = max(goal, 0)
    while node and count < len(player.samples) // 2:
        node = parent_of(player.tree, node)
        if _happens(player.generators[0], schedule.on_line):
            position_of(player.tree, node, setup, player.samples[count].position)
            player.samples[count].on_line = True
            player.samples[count].ends_line = False
            count += 1
    sample = player.samples[count]
    position_of(player.tree, last, setup, sample.position)
    sample.target = sigmoid(player.tree.nodes[last].value)
    sample.on_line = True
    sample.ends_line = goal != NO_NODE
    return count + 1


@kernel
def _set_targets(samples: Records, count: int, outcome: float, td_lambda: float) -> None:
    """TD(lambda) along the line played. A goal's `target` comes in as the value that the network gave it."""
    later = outcome
    for index in range(count - 1, -1, -1):
        sample = samples[index]
        if sample.on_line:
            estimate = sample.target
            sample.target = later
            if sample.ends_line:
                later = td_lambda * later + (1 - td_lambda) * estimate


@kernel
def play_training_game(
    network: ValueNetwork, setup: Setup, planning: Any, schedule: Any, player: SelfPlayer
) -> tuple[int, int, bool]:
    """Play a new deal and fill `player.samples`. Return the samples, the moves, and whether it was won."""
    rules = setup.rules
    position = new_position()
    line = new_move_list()
    count = 0
    position.face_up[:] = 0
    position.face_down[:] = 0
    deal(position, rules, draw_deal(player.generators[0], player.pool))
    if rules.passes == UNLIMITED:
        look_through_stock(position, rules)
    while not is_as_good_as_won(position):
        goal = plan(network, position, setup, planning, player.tree)
        count = _sample_off_line(player, rules, schedule, player.tree.nodes[max(goal, 0)].value, count)
        count = _sample_line(player, setup, schedule, goal, count)
        if goal == NO_NODE:
            break
        principal_variation(position, setup, player.tree, goal, line)
        for move in line.items[: line.count]:
            play(position, rules, move)
    won = is_as_good_as_won(position)
    outcome = 1.0 if won else _credit_for_loss(position, rules, schedule)
    _set_targets(player.samples, count, outcome, schedule.td_lambda)
    return count, max(position.moves_played, 1), won
