"""A Sphinx extension that writes a page for each env, in Gymnasium's manner, from the code."""

import inspect
from pathlib import Path

import gymnasium
from PIL import Image

from solitaire_env import SolitaireEnv, observation_map
from solitaire_training.evaluation.wording import markdown_table


def page_of(env_id, env):
    rules = env.unwrapped.rules
    facts = [
        ["Observation space", f"`{env.observation_space}`"],
        ["Import", f'`gymnasium.make("solitaire_env:{env_id}")`'],
        ["Step limit", f"{rules.step_limit:,}"],
        ["Decks, columns", f"{rules.decks}, {rules.columns}"],
        ["Cards in a draw, passes", f"{rules.draw}, {rules.passes or 'unlimited'}"],
        ["A gap takes", rules.fill],
        ["Foundations", "up from the Ace, and down from the King" if rules.two_way else "up from the Ace"],
    ]
    if rules.reserve:
        facts.append(["Reserve", f"{rules.reserve} Kings"])
    if rules.slide:
        facts.append(["An emptied column", "is refilled from the right"])
    parts = [
        [f"`{name}`", f"{part.slice.start} to {part.slice.stop - 1}", str(part.shape)]
        for name, part in observation_map(rules).items()
    ]
    layout = markdown_table(["part", "values", "shape"], parts)
    _summary, _, specification = inspect.getdoc(SolitaireEnv).partition("\n")
    specification = specification.replace("docs/rules.md", "[the rules page](../rules.md)")
    return "\n\n".join(
        [
            f"# {env_id.partition('-')[0]}",
            f"![A new deal]({rules.name}.png)",
            markdown_table(["Action space", f"`{env.action_space}`"], facts),
            specification.replace("## Rewards", f"The default observation of {env_id}:\n\n{layout}\n\n## Rewards"),
        ]
    )


def bisley_page(env_id, env):
    summary, _, specification = inspect.getdoc(env.unwrapped.__class__).partition("\n")
    guide = f'`gymnasium.make("solitaire_env:{env_id}")`. [Its page](../bisley.md) has the rules and the results.'
    return "\n\n".join(["# Bisley", "![A new deal](bisley.png)", f"{summary} {guide}", specification])


def write_pages(app):
    folder = Path(app.srcdir, "envs")
    folder.mkdir(exist_ok=True)
    for env_id, spec in gymnasium.registry.items():
        if str(spec.entry_point).startswith("solitaire_env"):
            env = gymnasium.make(env_id, render_mode="rgb_array")
            env.reset(options={"deal": 0})
            Image.fromarray(env.render()).save(folder / f"{env.unwrapped.rules.name}.png")
            page = page_of if isinstance(env.unwrapped, SolitaireEnv) else bisley_page
            (folder / f"{env.unwrapped.rules.name}.md").write_text(page(env_id, env), encoding="utf-8")


def point_to_pages(app, what, name, obj, options, lines):
    if obj is SolitaireEnv:
        lines[1:] = ["", "Each env's page, such as :doc:`envs/gargantua`, has the whole specification.", ""]


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", point_to_pages, priority=100)
