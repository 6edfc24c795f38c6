"""Tune and run the benchmark's baselines, and merge each result into the shipped file as it comes.

python benchmarks/baselines.py [--tasks standard] [--workers N]

Every baseline gets one seed on each of its tasks, then three, then five, so it can be stopped at any time. Run it again
to resume. It skips whatever the file has, so delete a baseline's runs there to make them anew. Afterwards run
benchmarks/baseline_tables.py, for the docs.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import NamedTuple

from solitaire_training.benchmark import Failure, experiment_from
from solitaire_training.benchmark.plan import TEST_DEAL_COUNT
from solitaire_training.benchmark.results import BASELINE_SEEDS, EXPERIMENT_RESULTS
from solitaire_training.benchmark.running import run_each
from solitaire_training.benchmark.standings import marks_of
from solitaire_training.benchmark.tasks import TASKS, tasks_named
from solitaire_training.evaluation.seeds import FEWEST_SEEDS
from solitaire_training.parallel import Workers

ROOT = Path(__file__).resolve().parents[1]
SHIPPED_FILE = ROOT / "training/solitaire_training/benchmark/baselines.json"
LEARNING_RATES = (5e-4, 1.5e-3, 5e-3)
TUNING_STEPS = 2_000_000
TUNING_SECONDS = 30  # for an outside learner on an open task, which goes by time
TUNING_SEED = 100  # none of those that are reported
TRIAL_DEALS = 20


class Baseline(NamedTuple):
    label: str
    learner: str
    tasks: list[str]
    settings: dict  # its learning rate is tuned on each task, unless it is here


class NoBaselineError(Exception):
    """A run failed, or broke its task's terms."""


BASELINES = [
    Baseline("jax-ppo", "jax-ppo", ["default-10m", "sparse-10m", "200-deals-10m", "default-1b"], {}),
    Baseline("value", "value", ["open"], {}),
    Baseline("afterstate-td", "examples.afterstate_td:learn", ["open"], {}),
    Baseline("pqn", "examples.pqn:learn", ["default-10m"], {}),
    Baseline("jax-ppo-graph", "jax-ppo", ["cards-100m"], {"network": "graph"}),
    Baseline(
        "ppo-mlp",
        "ppo-mlp",
        ["default", "sparse", "all-moves"],
        {"learning_rate": 1e-3, "batch_size": 512, "rollout": 16},
    ),
    Baseline("ppo-cards", "ppo-cards", ["cards"], {"learning_rate": 5e-3}),
    Baseline("dqn-mlp", "dqn-mlp", ["default"], {"learning_rate": 1.5e-3}),
]


def read_arguments():
    labels = [baseline.label for baseline in BASELINES]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", default="standard", help="as for `solitaire benchmark`")
    parser.add_argument("--labels", nargs="+", choices=labels, default=labels, help="only these baselines")
    parser.add_argument("--seeds", type=int, default=BASELINE_SEEDS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, help="the folder for the runs: runs/baselines, or runs/baselines-trial")
    parser.add_argument("--into", type=Path, default=SHIPPED_FILE, help="the file to merge the results into")
    parser.add_argument("--trial", type=int, metavar="STEPS", help="try it out with this budget, and few deals")
    arguments = parser.parse_args()
    arguments.into = arguments.into.resolve()
    if arguments.trial and arguments.into == SHIPPED_FILE:
        parser.error("a trial is no baseline, so give it a file of its own with --into")
    usual_out = "runs/baselines-trial" if arguments.trial else "runs/baselines"
    arguments.out = Path(arguments.out or usual_out).resolve()
    return arguments


def read_stored(path):
    stored = EXPERIMENT_RESULTS.read(path) if path.exists() else {}
    return {"runs": stored.get("runs", []), "tuning": stored.get("tuning", [])}


def merge(path, part, entry):
    stored = read_stored(path)
    stored[part].append(entry)
    task_order = list(TASKS)
    stored["runs"].sort(key=lambda run: (task_order.index(run["task"]), run["label"], run["seed"]))
    EXPERIMENT_RESULTS.write(path, stored)


def stored_for(path, part, baseline, task):
    return [each for each in read_stored(path)[part] if each["label"] == baseline.label and each["task"] == task]


def outcomes_of(arguments, task, seeds, learners, folder, test_deals):
    """Yield the result or the failure of each run."""
    if arguments.trial:
        test_deals = min(test_deals, TRIAL_DEALS)
        trial = {"steps": arguments.trial, "evaluation_deals": TRIAL_DEALS}
        learners = {label: table | trial for label, table in learners.items()}
    experiment = experiment_from({"tasks": [task], "seeds": seeds, "test_deals": test_deals, "learners": learners})
    for _, outcome in run_each(experiment, arguments.out / folder, Workers(arguments.workers), arguments.device):
        yield outcome


def tuned_rate(arguments, baseline, task):
    """The learning rate whose short run ended best on validation deals. It is chosen only once all have been tried."""
    if "learning_rate" in baseline.settings:
        return baseline.settings["learning_rate"]
    tried = [each["learning_rate"] for each in stored_for(arguments.into, "tuning", baseline, task)]
    rates = {f"{baseline.label}-{rate:g}": rate for rate in LEARNING_RATES if rate not in tried}
    table = baseline.settings | {"learner": baseline.learner, "steps": TUNING_STEPS, "evaluations": 1}
    if TASKS[task].is_open and ":" in baseline.learner:
        table["seconds"] = TUNING_SECONDS
    learners = {label: table | {"learning_rate": rate} for label, rate in rates.items()}
    outcomes = outcomes_of(arguments, task, [TUNING_SEED], learners, "tuning", test_deals=1) if learners else []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            raise NoBaselineError(outcome)
        rate = rates[outcome.label]
        last = outcome.curve[-1]
        about = {"label": baseline.label, "task": task, "learning_rate": rate}
        found = {"steps": last.steps, "validation_deals": last.validation_deals, "win_rate": last.win_rate}
        merge(arguments.into, "tuning", about | found)
        print(f"{baseline.label} on {task}, tuning: {last.win_rate:.1%} at learning rate {rate:g}", flush=True)
    trials = stored_for(arguments.into, "tuning", baseline, task)
    return max(trials, key=lambda trial: (trial["win_rate"], -trial["learning_rate"]))["learning_rate"]


def run_baseline(arguments, baseline, task, seed_count):
    done = [run["seed"] for run in stored_for(arguments.into, "runs", baseline, task)]
    seeds = [seed for seed in range(seed_count) if seed not in done]
    if not seeds:
        return
    rate = tuned_rate(arguments, baseline, task)
    table = baseline.settings | {"learner": baseline.learner, "learning_rate": rate}
    for outcome in outcomes_of(arguments, task, seeds, {baseline.label: table}, "runs", TEST_DEAL_COUNT):
        if isinstance(outcome, Failure):
            raise NoBaselineError(outcome)
        marks = marks_of(outcome, outcome)
        if marks and not arguments.trial:
            raise NoBaselineError(f"{baseline.label} on {task} is no baseline: it {'; it '.join(marks)}.")
        run = outcome.as_json()
        del run["modules"]  # the paths are this machine's
        merge(arguments.into, "runs", run)
        found = f"{outcome.test} in {outcome.cpu_seconds:.0f} CPU-seconds"
        print(f"{baseline.label} on {task}, learning rate {rate:g}, seed {outcome.seed}: {found}", flush=True)


def main():
    arguments = read_arguments()
    os.chdir(ROOT)  # where `examples.pqn` is found
    tasks = tasks_named(arguments.tasks.split(","))
    chosen = [baseline for baseline in BASELINES if baseline.label in arguments.labels]
    work = [(baseline, task) for baseline in chosen for task in tasks_named(baseline.tasks) if task in tasks]
    given_up = []
    for seed_count in sorted({1, min(FEWEST_SEEDS, arguments.seeds), arguments.seeds}):
        for baseline, task in work:
            if (baseline, task) in given_up:  # to go on would ship only the seeds that went well
                continue
            try:
                run_baseline(arguments, baseline, task, seed_count)
            except NoBaselineError as error:
                given_up.append((baseline, task))
                print(error, file=sys.stderr, flush=True)
    if given_up:
        sys.exit(f"Unfinished: {', '.join(f'{baseline.label} on {task}' for baseline, task in given_up)}.")


if __name__ == "__main__":
    main()
