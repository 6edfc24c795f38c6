"""Long jobs: workers, Ray, progress, and the journal of what is finished."""

from solitaire_training.parallel.deals import Harness
from solitaire_training.parallel.jobs import Workers
from solitaire_training.parallel.journal import Journals, journal_folder

__all__ = ["Harness", "Journals", "Workers", "journal_folder"]
