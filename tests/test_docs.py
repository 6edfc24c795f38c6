"""Tables in the docs that must keep up with the code."""

from pathlib import Path

from solitaire_agents.maxims.narrowing import TRAITS
from solitaire_agents.players import HABITS

DOCS = Path(__file__).parents[1] / "docs"


def test_every_feature_and_habit_is_documented_with_its_meaning():
    rows = (DOCS / "studies.md").read_text().splitlines()
    meanings = [*((name, trait.meaning) for name, trait in TRAITS.items()), *HABITS.items()]
    assert [name for name, meaning in meanings if f"| `{name}` | {meaning} |" not in rows] == []
