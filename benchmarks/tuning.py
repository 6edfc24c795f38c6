"""The same search for every baseline: three learning rates, on validation deals of both games.

python benchmarks/tuning.py [STEPS]
"""

import sys
import tempfile

from solitaire_training import Estimate
from solitaire_training.sb3 import TrainingSettings, train

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
RATES = {
    "ppo-mlp": (3e-4, 1e-3, 3e-3),
    "dqn-mlp": (1.5e-4, 5e-4, 1.5e-3),
    "ppo-cards": (1e-3, 3e-3, 1e-2),
}


def validation_rate(variant, learner, rate):
    settings = TrainingSettings(variant, STEPS, learner, learning_rate=rate, evaluations=1, evaluation_deals=1000)
    with tempfile.TemporaryDirectory() as folder:
        last = train(settings, folder)["curve"][-1]
    return Estimate(last["win_rate"], last["low"], last["high"])


print("| learner | learning rate | Gargantua | Gilbert |\n| --- | --- | --- | --- |")
for learner, rates in RATES.items():
    for rate in rates:
        cells = (str(validation_rate(variant, learner, rate)) for variant in ("gargantua", "gilbert"))
        print(f"| `{learner}` | {rate:g} | {' | '.join(cells)} |", flush=True)
