"""Measure the floors and ceilings that every report shows, and train the scores of the agent `blind`.

python benchmarks/references.py

It skips whatever is there already. Delete an agent's entries from references.json when its games change.
"""

from solitaire_agents.data import DATA
from solitaire_agents.players import best_stock_option
from solitaire_agents.trained import BLIND_FORMAT
from solitaire_env import VARIANTS
from solitaire_training import evaluate
from solitaire_training.benchmark.plan import TEST_DEAL_COUNT
from solitaire_training.benchmark.references import (
    MOST_BLIND_STEPS,
    REFERENCES,
    REFERENCES_FILE,
    REFERENCES_FORMAT,
    deals_of,
    learn_blindly,
    reference_agent,
    reference_key,
)
from solitaire_training.benchmark.results import win_rate_of, wins_as_text
from solitaire_training.benchmark.tasks import TASKS, options_with


def ship_blind_scores(variant):
    """Under the default options they are the floor of the task `default-10m`."""
    path = DATA / "blind" / f"{variant}.json"
    if not path.exists():
        stocks = sorted({"draw", best_stock_option(VARIANTS[variant])})
        ranks = [learn_blindly(variant, options_with(stock=stock), MOST_BLIND_STEPS, None, seed=0) for stock in stocks]
        BLIND_FORMAT.write(path, {stock: each.tolist() for stock, each in zip(stocks, ranks, strict=True)}, indent=None)


def measure(name, task, wins):
    agent = None
    for kind, deals in deals_of(task, TEST_DEAL_COUNT).items():
        key = reference_key(name, task, kind)
        if len(wins.get(key, "")) < len(deals):
            agent = agent or reference_agent(name, task)
            wins[key] = wins_as_text(evaluate(agent, task.variant, deals))
            REFERENCES_FORMAT.write(REFERENCES_FILE, {"wins": wins})
            print(f"{key}: {win_rate_of(wins[key])}", flush=True)


def main():
    for variant in ("gargantua", "gilbert", "klondike"):
        ship_blind_scores(variant)
    wins = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"] if REFERENCES_FILE.exists() else {}
    for name in REFERENCES:
        for task in TASKS.values():
            measure(name, task, wins)


if __name__ == "__main__":
    main()
