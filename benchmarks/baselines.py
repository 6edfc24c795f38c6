"""Tune and run the benchmark's baselines, and merge each result into the shipped file as it comes.

python benchmarks/baselines.py [--tasks standard] [--workers N]

Run it again to resume. It skips whatever the file has, so delete a baseline's runs
there to make them anew. `standard` takes about five CPU-hours. The open tasks go by the clock, so keep cores free.
"""

import argparse
import os
from pathlib import Path
from typing import NamedTuple

from solitaire_training.experiments import Failure, experiment_from
from solitaire_training.experiments.groups import marks_of
from solitaire_training.experiments.results import EXPERIMENT_RESULTS
from solitaire_training.experiments.running import run_each
from solitaire_training.experiments.suite import tasks_named
from solitaire_training.parallel import Workers

SHIPPED_FILE = Path(__file__).parents[1] / "training/solitaire_training/experiments/baselines.json"
TUNING_STEPS = 2_000_000
TUNING_SEED = 100  # none of those that are reported


class Baseline(NamedTuple):
    label: str
    learner: str
    tasks: list[str]
    learning_rates: list[float]  # to try; one alone is taken as it is
    settings: dict


QUICK = {"evaluations": 5, "evaluation_deals": 300}
LONG_TASKS = ["default-10m", "sparse-10m", "200-deals-10m", "default-1b"]
BASELINES = [
    Baseline("jax-ppo", "jax-ppo", LONG_TASKS, [3e-4, 1e-3, 3e-3], {}),
    Baseline("jax-ppo-graph", "jax-ppo", ["cards-100m"], [3e-4, 1e-3, 3e-3], {"network": "graph"}),
    Baseline("pqn", "examples.pqn:learn", ["default-10m"], [3e-4, 1e-3, 3e-3], {}),
    Baseline("value", "value", ["open"], [1e-3, 3e-3, 1e-2], {}),
    Baseline(
        "ppo-mlp", "ppo-mlp", ["default", "sparse", "all-moves"], [1e-3], QUICK | {"batch_size": 512, "rollout": 16}
    ),
    Baseline("ppo-cards", "ppo-cards", ["cards"], [3e-3], QUICK),
    Baseline("dqn-mlp", "dqn-mlp", ["default"], [1.5e-3], QUICK),
]


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="standard", help="as for `solitaire benchmark`")
    parser.add_argument("--labels", help="only these baselines, by commas")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"), help="the folder for the runs")
    parser.add_argument("--into", type=Path, default=SHIPPED_FILE, help="the file to merge the results into")
    parser.add_argument("--trial", type=int, metavar="STEPS", help="try it out with this budget, and few deals")
    arguments = parser.parse_args()
    if arguments.trial and arguments.into.resolve() == SHIPPED_FILE.resolve():
        parser.error("a trial is no baseline, so give it a file of its own with --into")
    return arguments


def read_stored(path):
    stored = EXPERIMENT_RESULTS.read(path) if path.exists() else {}
    return {"runs": stored.get("runs", []), "tuning": stored.get("tuning", [])}


def merge(path, part, entry):
    stored = read_stored(path)
    stored[part].append(entry)
    stored["runs"].sort(key=lambda run: run["seed"])
    EXPERIMENT_RESULTS.write(path, stored)


def stored_for(path, part, baseline, task):
    return [each for each in read_stored(path)[part] if each["label"] == baseline.label and each["task"] == task]


def results_of(arguments, task, seeds, learners, folder, test_deals):
    """Yield the result of each run. A failure stops everything, as the choice of a rate must rest on all."""
    if arguments.trial:
        test_deals = min(test_deals, 20)
        trial = {"steps": arguments.trial, "evaluation_deals": 20}
        learners = {label: table | trial for label, table in learners.items()}
    experiment = experiment_from({"tasks": [task], "seeds": seeds, "test_deals": test_deals, "learners": learners})
    for _, outcome in run_each(experiment, arguments.out / folder, Workers(arguments.workers), arguments.device):
        if isinstance(outcome, Failure):
            raise SystemExit(str(outcome))
        yield outcome


def tuned_rate(arguments, baseline, task):
    """The learning rate whose short run did best on validation deals."""
    if len(baseline.learning_rates) == 1:
        return baseline.learning_rates[0]
    tried = [each["learning_rate"] for each in stored_for(arguments.into, "tuning", baseline, task)]
    table = baseline.settings | {"learner": baseline.learner, "steps": TUNING_STEPS}
    rates = {f"{baseline.label}-{rate:g}": rate for rate in baseline.learning_rates if rate not in tried}
    learners = {label: table | {"learning_rate": rate} for label, rate in rates.items()}
    if learners:
        for result in results_of(arguments, task, [TUNING_SEED], learners, "tuning", test_deals=1):
            best = max(result.curve, key=lambda point: point.win_rate)
            about = {"label": baseline.label, "task": task, "learning_rate": rates[result.label]}
            found = {"steps": result.steps, "validation_deals": best.validation_deals, "win_rate": best.win_rate}
            merge(arguments.into, "tuning", about | found)
    trials = stored_for(arguments.into, "tuning", baseline, task)
    return max(trials, key=lambda trial: (trial["win_rate"], -trial["learning_rate"]))["learning_rate"]


def run_baseline(arguments, baseline, task):
    done = [run["seed"] for run in stored_for(arguments.into, "runs", baseline, task)]
    seeds = [seed for seed in range(arguments.seeds) if seed not in done]
    if not seeds:
        return
    rate = tuned_rate(arguments, baseline, task)
    table = baseline.settings | {"learner": baseline.learner, "learning_rate": rate}
    for result in results_of(arguments, task, seeds, {baseline.label: table}, "runs", test_deals=2000):
        marks = marks_of(result, result)
        if marks and not arguments.trial:
            raise SystemExit(f"{baseline.label} on {task} is no baseline: it {'; it '.join(marks)}.")
        run = result.as_json()
        del run["modules"]  # the paths are this machine's
        merge(arguments.into, "runs", run)
        print(f"{baseline.label} on {task}, learning rate {rate:g}, seed {result.seed}: {result.test}", flush=True)


def main():
    arguments = read_arguments()
    arguments.out = arguments.out.absolute()
    arguments.into = arguments.into.absolute()
    os.chdir(Path(__file__).parents[1])  # where `examples.pqn` is found
    tasks = tasks_named(arguments.tasks.split(","))
    for baseline in BASELINES:
        if arguments.labels and baseline.label not in arguments.labels.split(","):
            continue
        for task in tasks_named(baseline.tasks):
            if task in tasks:
                run_baseline(arguments, baseline, task)


if __name__ == "__main__":
    main()
