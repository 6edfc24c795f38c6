"""Measure the floors and ceilings that every report shows, and store each as it comes. It skips those already there.

python benchmarks/references.py

Delete an agent's entries from references.json when its games change.
"""

import time

from solitaire_training.experiments.experiment import TEST_DEAL_COUNT
from solitaire_training.experiments.references import (
    REFERENCES,
    REFERENCES_FILE,
    REFERENCES_FORMAT,
    measure_reference,
    reference_key,
)
from solitaire_training.experiments.results import win_rate_of
from solitaire_training.experiments.suite import TASKS


def main():
    wins = REFERENCES_FORMAT.read(REFERENCES_FILE)["wins"] if REFERENCES_FILE.exists() else {}
    for name in REFERENCES:
        for task in TASKS:
            key = reference_key(name, task)
            if key in wins:
                continue
            started = time.process_time()
            wins[key] = measure_reference(name, task, TEST_DEAL_COUNT)
            REFERENCES_FORMAT.write(REFERENCES_FILE, {"wins": wins})
            print(f"{name} on {task}: {win_rate_of(wins[key])}, in {time.process_time() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
