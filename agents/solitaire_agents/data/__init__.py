"""The weights and the solver's verdicts that come with the package."""

from pathlib import Path

__all__ = ["DATA"]

DATA = Path(__file__).parent
