"""The value learner's kernels: the planner plays, and the network learns what came of its positions."""

from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.players import (
    HIDDEN_WIDTH,
    SUM_WIDTH,
    ValueNetwork,
    accumulate,
    chance_of,
    logit_of,
    new_accumulator,
    new_activations,
    slots_used,
)
from solitaire_agents.search import LOSS, NO_NODE, Tree, back_up, parent_of, plan, position_of, spell_line
from solitaire_agents.solver import is_as_good_as_won
from solitaire_env.engine import (
    GENERATOR,
    POSITION,
    UNLIMITED,
    Floats,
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
from solitaire_env.engine.lowlevel import add_to_row, copy_record, dot_with_row, entry, kernel, short_range

SAMPLE = np.dtype(
    [("position", POSITION), ("target", np.float32), ("on_line", np.bool_), ("ends_line", np.bool_)], align=True
)
MOST_SAMPLES_IN_A_GAME = 4096

# What one thread keeps between rounds.
WORKER = np.dtype([("generator", GENERATOR), *uniform_record(np.int64, "samples", "steps", "games", "wins").descr])
SCHEDULE = uniform_record(
    np.float64,
    "learning_rate",
    "layer_rate",  # of the dense layers, as a share of the learning rate
    "td_lambda",
    "credit",  # for a lost game, times the share of cards turned
    "off_line",  # the share of expanded positions that are given the search's value as a target
    "on_line",
    "reuse",  # updates for each new sample
    "adaptive",
    "discount",
)


class Learning(NamedTuple):
    """One thread's memory."""

    workers: Records
    tree: Tree
    game: Records  # the samples of the game in progress
    replay: Records
    pool: Integers
    squares: Floats


@kernel
def _chance(generator: Generator) -> float:
    return random_below(generator, 2**24) / 2**24


@kernel
def _note_search(learning: Learning, rules: RulesRecord, schedule: Any, goal: int, count: int) -> int:
    """Add samples from the tree to the game's, and return how many it then has. The goal's comes last."""
    tree, game, generator = learning.tree, learning.game, learning.workers[0].generator
    back_up(tree)
    for branch in tree.branches[1 : tree.counts[0].branches]:
        if _chance(generator) < schedule.off_line and count < len(game) // 2:
            copy_record(branch.position, game[count].position)
            backed_up = min(tree.nodes[branch.node].backed_up - schedule.discount, tree.nodes[max(goal, 0)].value)
            game[count].target = (
                _consolation(branch.position, rules, schedule) if backed_up <= LOSS else chance_of(backed_up)
            )
            game[count].on_line = game[count].ends_line = False
            count += 1
    node = max(goal, 0)
    while node and count < len(game) // 2:
        node = parent_of(tree, node)
        if _chance(generator) < schedule.on_line:
            position_of(tree, node, rules, game[count].position)
            game[count].on_line, game[count].ends_line = True, False
            count += 1
    position_of(tree, max(goal, 0), rules, game[count].position)
    game[count].target = chance_of(tree.nodes[max(goal, 0)].value)
    game[count].on_line, game[count].ends_line = True, goal != NO_NODE
    return count + 1


@kernel
def _consolation(position: Position, rules: RulesRecord, schedule: Any) -> float:
    return float(schedule.credit * (1 - position.face_down_total / rules.dealt_face_down))


@kernel
def _set_targets(game: Records, count: int, outcome: float, td_lambda: float) -> None:
    """TD(lambda) along the line played. A goal's `target` comes in as the value that the search gave it."""
    later = outcome
    for index in range(count - 1, -1, -1):
        sample = game[index]
        if sample.on_line:
            estimate, sample.target = sample.target, later
            if sample.ends_line:
                later = td_lambda * later + (1 - td_lambda) * estimate


@kernel
def _play_game(network: ValueNetwork, setup: Setup, planning: Any, schedule: Any, learning: Learning) -> int:
    """Play a training deal, fill `learning.game`, and return the number of samples."""
    rules, worker, position, line, count = setup.rules, learning.workers[0], new_position(), new_move_list(), 0
    position.face_up[:], position.face_down[:] = 0, 0
    deal(position, rules, draw_deal(worker.generator, learning.pool))
    if rules.passes == UNLIMITED:
        look_through_stock(position, rules)
    while not is_as_good_as_won(position):
        goal = plan(network, position, setup, planning, learning.tree)
        count = _note_search(learning, rules, schedule, goal, count)
        if goal == NO_NODE:
            break
        spell_line(position, rules, learning.tree, goal, line)
        for move in line.items[: line.count]:
            play(position, rules, move)
    won = is_as_good_as_won(position)
    _set_targets(learning.game, count, 1.0 if won else _consolation(position, rules, schedule), schedule.td_lambda)
    worker.games, worker.wins, worker.steps = (
        worker.games + 1,
        worker.wins + won,
        worker.steps + max(position.moves_played, 1),
    )
    return count


@kernel
def _descend(network: ValueNetwork, rules: RulesRecord, sample: Any, schedule: Any, squares: Floats) -> None:
    """One step of gradient descent on the cross-entropy between the network's chance and the sample's target."""
    accumulator, activations, slopes = new_accumulator(), new_activations(), new_activations()
    accumulate(network, sample.position, rules, accumulator)
    error = np.float32(sample.target - chance_of(logit_of(network, accumulator, activations)))
    row_step = np.float32(schedule.learning_rate) * error
    layer_step = row_step * np.float32(schedule.layer_rate)
    for unit in range(HIDDEN_WIDTH):
        slopes.hidden[unit] = network.output_weights[unit] if activations.hidden[unit] > 0 else np.float32(0)
    for unit in short_range(SUM_WIDTH):
        slopes.sums[unit] = 0
        if activations.sums[unit] > 0:
            slopes.sums[unit] = dot_with_row(network.hidden_weights, slopes.hidden, unit)
            add_to_row(network.hidden_weights, slopes.hidden, unit, layer_step * activations.sums[unit])
    add_to_row(network.output_weights, activations.hidden, 0, layer_step)
    add_to_row(network.hidden_bias, slopes.hidden, 0, layer_step)
    add_to_row(network.row_bias, slopes.sums, 0, layer_step)
    network.output_bias[0] += layer_step
    rows, active = accumulator.slots.rows, 0
    for slot in short_range(slots_used(rules)):
        rows[active] = rows[slot]
        active += rows[slot] != 0
    for row in rows[:active]:
        add_to_row(network.rows, slopes.sums, row, row_step * squares[row])
    if schedule.adaptive and error > 0.05:
        for row in rows[:active]:
            squares[len(network.rows) + row] += 1


@entry
def play_and_learn(
    networks: Records, setups: Records, plannings: Records, schedules: Records, learning: Learning, steps: int
) -> None:
    """Play whole games until `steps` more moves are made. After each, learn from a draw of recent samples."""
    network, schedule, worker, replay = networks[0], schedules[0], learning.workers[0], learning.replay
    goal = worker.steps + steps
    while worker.steps < goal:
        count = _play_game(network, setups[0], plannings[0], schedule, learning)
        for sample in learning.game[:count]:
            copy_record(sample, replay[worker.samples % len(replay)])
            worker.samples += 1
        for _ in range(int(count * schedule.reuse + _chance(worker.generator))):
            sample = replay[random_below(worker.generator, min(worker.samples, len(replay)))]
            _descend(network, setups[0].rules, sample, schedule, learning.squares)
