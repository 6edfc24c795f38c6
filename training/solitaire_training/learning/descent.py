"""Stochastic gradient descent for the value network, a sample at a time.

It is compiled, as torch's `EmbeddingBag` is several times slower: benchmarks/value_learner.py measures both.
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
from solitaire_env.engine import Floats, Integers, Records, RulesRecord, random_below
from solitaire_env.engine.lowlevel import add_to_row, copy_record, dot_with_row, entry, kernel, short_range
from solitaire_training.learning.self_play import SelfPlayer, play_training_game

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
