"""Make a value learner's run into shipped weights: 8 bits each, a default budget, and a calibration.

It takes the run's last weights. They gain from the falling learning rate, by less than validation can show.

python benchmarks/ship_planner.py gilbert runs/gilbert --budget 600
"""

import argparse
from pathlib import Path

from scipy.optimize import minimize
from scipy.special import log_expit, logit

from calibration import chances_and_wins
from solitaire_agents import load
from solitaire_agents.data import DATA
from solitaire_agents.networks.nnue.network import value_arrays, value_network_from
from solitaire_agents.networks.weights import read_policy, save_policy
from solitaire_env import VALIDATION_DEALS
from solitaire_env.game.rules import get_rules
from solitaire_training.run.folder import RunFolder


def platt_scaling(chances, won):
    """The slope and the offset under which these outcomes are likeliest, with a unit prior around no change."""
    uncertain = (chances > 0) & (chances < 1)
    logits = logit(chances[uncertain])
    signs = 2.0 * won[uncertain] - 1

    def surprise(fit):
        slope, offset = fit
        prior = ((slope - 1) ** 2 + offset**2) / 2
        return prior - log_expit(signs * (slope * logits + offset)).sum()

    return minimize(surprise, (1, 0)).x.round(3).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variant")
    parser.add_argument("run", type=Path)
    parser.add_argument("--budget", type=int, required=True)
    parser.add_argument("--deals", type=int, default=3000, help="validation deals to calibrate on")
    options = parser.parse_args()
    rules = get_rules(options.variant)
    folder = DATA / "planner" / options.variant
    description, _ = read_policy(options.run, rules)
    checkpoint = RunFolder(options.run).read_checkpoint()
    arrays = value_arrays(value_network_from(checkpoint.group("weights/")), in_eight_bits=True)
    description |= checkpoint.state["run"]["curve"][-1] | {"budget": options.budget, "calibration": [1, 0]}
    save_policy(folder, rules, description, arrays)
    chances, won = chances_and_wins(load(folder, rules), VALIDATION_DEALS[: options.deals])
    description["calibration"] = platt_scaling(chances, won)
    save_policy(folder, rules, description, arrays)
    print(f"Wrote {folder}, with calibration {description['calibration']}")


if __name__ == "__main__":
    main()
