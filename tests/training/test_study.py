"""What a study says of rules of thumb."""

import json
import re

from solitaire_agents import forbid, load
from solitaire_env import VARIANTS, Game
from solitaire_training.coach import positions, run_study, write_study_report
from solitaire_training.parallel.deals import QUIETLY
from support import played

TWOS = "to_up and rank == 2"
NEVER_MET = "to_up and home > 100 and face_down > 30"


def test_a_study_tells_a_rule_that_never_applied_from_one_that_did(tmp_path):
    deals = range(6)
    study = run_study(VARIANTS["gargantua"], deals, "heuristic", [TWOS, NEVER_MET], [], QUIETLY)
    report = write_study_report(tmp_path, study, "")
    counts = json.loads((tmp_path / "study.json").read_text())["changed"]["maxims"]

    agent = load("heuristic", "gargantua")
    changed = []
    for deal in deals:
        start = Game("gargantua", deal)
        moves = played(forbid(agent, TWOS), start).moves
        usual = map(agent.choose, positions(start, moves))
        changed.append(sum(one != other for one, other in zip(moves, usual, strict=False)))
    assert counts[f"Never: {TWOS}"] == {"games": sum(map(bool, changed)), "moves": sum(changed)}
    assert counts[f"Never: {NEVER_MET}"] == {"games": 0, "moves": 0}
    assert re.search(rf"Never: {TWOS} .*\| {sum(map(bool, changed))} +\| {sum(changed):,} ", report)


def test_a_delayed_move_waits_for_other_cards_but_not_for_a_draw(solitaire, tmp_path):
    arguments = ["--never", TWOS, "--delay", TWOS, "--deals", 200, "--workers", 1, "--out", tmp_path]
    assert solitaire("study", "gargantua", *arguments)[0] == 0
    study = json.loads((tmp_path / "study.json").read_text())
    assert study["differences"]["maxims"][f"Never: {TWOS}"]["high"] < -0.3
    assert abs(study["differences"]["maxims"][f"Delay: {TWOS}"]["value"]) < 0.05
    assert study["changed"]["maxims"][f"Delay: {TWOS}"]["games"] > 100
