"""A Sphinx extension that puts a table of each learner's settings in training.md, from the learner's record."""

import inspect
import re

from solitaire_training import TrainingSettings
from solitaire_training.evaluation.wording import markdown_table
from solitaire_training.learners import LEARNERS

MARK = "<!-- settings_tables.py puts each learner's table here. -->"
FLAGS = {"learner", "variant", "steps", "minutes", "seed", "pool", "start_from"}  # `--help` has these
GAMES = ("gilbert", "gargantua")


def meanings_in(record):
    """From each "names: meaning" under `Attributes:`, in the docstrings of a record and its bases."""
    meanings = {}
    for kind in reversed(record.__mro__):
        _, _, attributes = inspect.cleandoc(kind.__doc__ or "").partition("Attributes:\n")
        for names, meaning in re.findall(r"^    (\w[\w, ]*): (.*(?:\n {8}.*)*)", attributes, re.MULTILINE):
            meanings |= dict.fromkeys(names.split(", "), " ".join(meaning.split()))
    return meanings


def defaults_of(learner, **given):
    """As text, with Gargantua's in brackets where they differ from Gilbert's."""
    first, second = (TrainingSettings(game, learner=learner, **given).as_json() for game in GAMES)
    return {
        name: f"`{value}`" if value == second[name] else f"`{value}` (`{second[name]}`)"
        for name, value in first.items()
        if name not in FLAGS
    }


def section_of(learner):
    record = type(TrainingSettings(GAMES[0], learner=learner))
    meanings = meanings_in(record)
    rows = [[f"`{name}`", default, meanings.get(name, "")] for name, default in defaults_of(learner).items()]
    summary = inspect.getdoc(record).partition("\n\n")[0]
    parts = [f"### {learner}", summary, markdown_table(["setting", "default", "meaning"], rows)]
    return "\n\n".join(parts + networks_of(learner) if hasattr(record, "sizes_on") else parts)


def networks_of(learner):
    """The defaults of `jax-ppo` that depend on its network and its device."""
    usual = defaults_of(learner)
    graph = defaults_of(learner, network="graph")
    changed = [f"`{name}` to {value}" for name, value in graph.items() if value != usual[name] and name != "network"]
    rows = []
    for network in ("mlp", "graph"):
        settings = TrainingSettings(GAMES[0], learner=learner, network=network)
        for device in ("CPU", "accelerator"):
            sizes = vars(settings.sizes_on(accelerator=device != "CPU"))
            rows.append([f"`{network}`", device, *(f"{size:,}" for size in sizes.values())])
    table = markdown_table(["network", "device", *(f"`{name}`" for name in sizes)], rows)
    return [f"`network=graph` changes {', '.join(changed)}. The sizes are:", table]


def add_tables(app, page, source):
    if page == "training":
        before, after = source[0].split(MARK)
        source[0] = before + "\n\n".join(map(section_of, LEARNERS)) + after


def setup(app):
    app.connect("source-read", add_tables)
