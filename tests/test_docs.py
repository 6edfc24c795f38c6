"""Tables in the docs that must keep up with the code."""

from pathlib import Path

from solitaire_agents.maxims.narrowing import TRAITS
from solitaire_agents.players import HABITS

DOCS = Path(__file__).parents[1] / "docs"


def test_every_feature_and_habit_is_documented():
    page = (DOCS / "studies.md").read_text()
    entries = [f"| `{name}` | {trait.meaning} |" for name, trait in TRAITS.items()] + [f"`{name}`" for name in HABITS]
    assert [entry for entry in entries if entry not in page] == []
