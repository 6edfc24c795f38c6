"""What a release does and stores, for later ones to be held to.

To pin a release, list what it adds in a module like `added_in_0_2_0.py`, name that in `RELEASES`, and run
`python tests/released/golden.py VERSION` on the release's own code. That writes its folder, which never changes again.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import added_in_0_1_0
import added_in_0_2_0
import added_in_0_3_0

HERE = Path(__file__).resolve().parent
RELEASES = {"0.1.0": added_in_0_1_0, "0.2.0": added_in_0_2_0, "0.3.0": added_in_0_3_0}


def additions_up_to(version):
    return list(RELEASES.values())[: list(RELEASES).index(version) + 1]


def facts_of(version):
    """Play is pinned by the release that brought it, and each kind of stored file by every release since."""
    facts = dict(RELEASES[version].PLAY)
    for additions in additions_up_to(version):
        facts |= additions.STORED
    return facts


def pin(version):
    (HERE / version).mkdir()
    os.chdir(HERE / version)
    for additions in additions_up_to(version):
        additions.store()
    facts = {name: fact() for name, fact in facts_of(version).items()}
    Path("facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    for leftover in ("games", "__pycache__"):
        shutil.rmtree(leftover, ignore_errors=True)


if __name__ == "__main__":
    pin(sys.argv[1])
