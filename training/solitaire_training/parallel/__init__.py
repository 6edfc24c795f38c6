"""Long jobs: workers, Ray, progress, and the journal of what is finished."""

from solitaire_training.parallel.deals import Harness, Journals, journal_folder
from solitaire_training.parallel.jobs import Workers
from solitaire_training.parallel.processes import CONTEXT, Child, WorkerDiedError, stop_children

__all__ = ["CONTEXT", "Child", "Harness", "Journals", "WorkerDiedError", "Workers", "journal_folder", "stop_children"]
