"""The planner plays training deals, each position that it weighed gets a target, and the network learns from those.

The descent is compiled too, as torch's `EmbeddingBag` is several times slower.
"""

from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.networks.nnue import (
    HIDDEN_WIDTH,
    SUM_WIDTH,
    ValueNetwork,
    accumulate,
    logit_of,
    new_accumulator,
    new_activations,
    sigmoid,
    slots_used,
)
from solitaire_agents.search import LOSS, NO_NODE, Tree, back_up, parent_of, plan, position_of, principal_variation
from solitaire_agents.solver import is_as_good_as_won
from solitaire_env.engine import (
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


_LAYER_RATE = np.float32(0.5)  # every sample changes the dense layers, so they take smaller steps than a row


class Replay(NamedTuple):
    """One thread's latest samples, and what it has seen of the rows."""

    samples: Records
    added: Integers  # one count
    row_uses: Floats
    row_rates: Floats  # by which each row's steps are multiplied


@kernel
def _descend_layers(network: ValueNetwork, activations: Any, step: np.float32, slopes: Any) -> None:
    """Change the dense layers, and leave in `slopes.sums` the logit's gradient with respect to the rows' sum."""
    for unit in range(HIDDEN_WIDTH):
        slopes.hidden[unit] = network.output_weights[unit] if activations.hidden[unit] > 0 else np.float32(0)
    for unit in short_range(SUM_WIDTH):
        slopes.sums[unit] = 0
        if activations.sums[unit] > 0:
            slopes.sums[unit] = dot_with_row(network.hidden_weights, slopes.hidden, unit)
            add_to_row(network.hidden_weights, slopes.hidden, unit, step * activations.sums[unit])
    add_to_row(network.output_weights, activations.hidden, 0, step)
    add_to_row(network.hidden_bias, slopes.hidden, 0, step)
    add_to_row(network.row_bias, slopes.sums, 0, step)
    network.output_bias[0] += step


@kernel
def descend(network: ValueNetwork, rules: RulesRecord, sample: Any, rate: float, replay: Replay) -> None:
    """One step on the cross-entropy between the network's chance and the sample's target."""
    accumulator = new_accumulator()
    activations = new_activations()
    slopes = new_activations()
    accumulate(network, sample.position, rules, accumulator)
    step = np.float32(rate * (sample.target - sigmoid(logit_of(network, accumulator, activations))))
    _descend_layers(network, activations, step * _LAYER_RATE, slopes)
    rows = accumulator.slots.rows
    active = 0
    # Pack the rows that are switched on. This has no branch, which the processor could not predict.
    for slot in short_range(slots_used(rules)):
        rows[active] = rows[slot]
        active += rows[slot] != 0
    for row in rows[:active]:
        add_to_row(network.rows, slopes.sums, row, step * replay.row_rates[row])
        replay.row_uses[row] += 1


@entry
def play_and_learn(
    networks: Records,
    setups: Records,
    plannings: Records,
    schedules: Records,
    player: SelfPlayer,
    replay: Replay,
    steps: int,
) -> tuple[int, int, int]:
    """Play whole games for this many moves, and after each learn from as many recent samples as it gave.

    Return the moves, the games and the wins.
    """
    moves = games = wins = 0
    while moves < steps:
        count, played, won = play_training_game(networks[0], setups[0], plannings[0], schedules[0], player)
        moves += played
        games += 1
        wins += won
        for sample in player.samples[:count]:
            copy_record(sample, replay.samples[replay.added[0] % len(replay.samples)])
            replay.added[0] += 1
        for _ in range(count):
            kept = min(replay.added[0], len(replay.samples))
            sample = replay.samples[random_below(player.generators[0], kept)]
            descend(networks[0], setups[0].rules, sample, schedules[0].learning_rate, replay)
    return moves, games, wins
