"""The compiled value learner beside one in torch, and what a second thread gains.

python benchmarks/value_learner.py [VARIANT]
"""

import statistics
import sys
import tempfile
import time

import numpy as np
import torch
from torch import nn

from solitaire_agents.networks.nnue.features import ROW_COUNT, SLOTS, find_rows
from solitaire_agents.networks.nnue.network import HIDDEN_WIDTH, SUM_WIDTH
from solitaire_agents.search import planning_for
from solitaire_env.engine.lowlevel.jit import entry
from solitaire_env.game.options import make_setup
from solitaire_env.game.rules import get_rules
from solitaire_training import TrainingSettings, train
from solitaire_training.value.learner import fresh_network, new_worker
from solitaire_training.value.self_play import SCHEDULE, descend, play_and_learn

BATCH = 256


@entry
def descend_all(networks, setups, replay):
    for sample in replay.samples:
        descend(networks[0], setups[0].rules, sample, 1e-3, replay)


@entry
def find_all_rows(setups, samples, slots):
    for index in range(len(samples)):
        find_rows(samples[index].position, setups[0].rules, slots[index])


class TorchNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.rows = nn.EmbeddingBag(ROW_COUNT, SUM_WIDTH, mode="sum", sparse=True)
        self.layers = nn.Sequential(
            nn.ReLU(), nn.Linear(SUM_WIDTH, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, 1)
        )


def descend_in_torch(network, optimiser, setups, samples):
    """Minibatches, with the rows found by the same compiled code."""
    for batch in np.array_split(samples, len(samples) // BATCH):
        slots = np.zeros(len(batch), SLOTS)
        find_all_rows(setups, batch, slots)
        active = slots["rows"] != 0
        counts = active.sum(axis=1)
        rows = torch.from_numpy(slots["rows"][active].astype(np.int64))
        offsets = torch.from_numpy(counts.cumsum() - counts)
        logits = network.layers(network.rows(rows, offsets))[:, 0]
        targets = torch.tensor(batch["target"].copy())
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, targets).backward()
        optimiser.step()


def samples_a_second(work, count):
    work()
    started = time.process_time()
    work()
    return count / (time.process_time() - started)


def compare_learners(variant):
    settings = TrainingSettings(variant, learner="value")
    rules = get_rules(variant)
    setups = make_setup(rules, "all")
    networks = fresh_network(np.random.default_rng(0))
    player, replay = new_worker(2 * settings.budget, np.empty(0, np.int64), np.ones(ROW_COUNT, np.float32))
    plannings = planning_for(rules, settings.budget, 2 * settings.budget)
    schedules = np.array([(1e-3, 0.5, 0.3, 0.4, 0.2)], SCHEDULE)
    while replay.added[0] < len(replay.samples):
        play_and_learn(networks, setups, plannings, schedules, player, replay, 10_000)
    network = TorchNetwork()
    optimiser = torch.optim.SGD(network.parameters(), 1e-3)
    count = len(replay.samples)
    ours = samples_a_second(lambda: descend_all(networks, setups, replay), count)
    theirs = samples_a_second(lambda: descend_in_torch(network, optimiser, setups, replay.samples), count)
    print(f"samples a second: {ours:,.0f} compiled, {theirs:,.0f} in torch: {ours / theirs:.1f}x")


def steps_in_a_run(variant, threads):
    settings = TrainingSettings(
        variant, learner="value", minutes=0.1, evaluations=1, evaluation_deals=1, start_from="planner"
    )
    with tempfile.TemporaryDirectory() as folder:
        return train(settings, folder, threads=threads)["steps"]


def main(variant="gilbert"):
    torch.set_num_threads(1)
    compare_learners(variant)
    gains = [steps_in_a_run(variant, 2) / steps_in_a_run(variant, 1) for _ in range(3)]
    print(f"two threads train {statistics.median(gains):.2f}x as fast as one, by the wall clock")


if __name__ == "__main__":
    main(*sys.argv[1:])
