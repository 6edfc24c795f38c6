"""Several agents on the same deals."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from solitaire_agents import Agent, load
from solitaire_agents.agent import labelled
from solitaire_agents.loading import BASELINES, RANDOM_AMONG_ALL, resolve, takes_budget
from solitaire_agents.solver import WINNABLE
from solitaire_env import InputError, Rules
from solitaire_env.envs import ENV_VERSION
from solitaire_env.families import rules_of
from solitaire_env.formats import JsonFormat, write_atomically
from solitaire_env.game import AnyRules, check_deals, describe_deals, is_bisley, one_of
from solitaire_training.evaluation.playing import Evaluation, check_env_options, evaluate_agent
from solitaire_training.evaluation.plots import plot_win_rates
from solitaire_training.evaluation.statistics import Estimate, paired_difference, wilson
from solitaire_training.evaluation.winnability import Winnability, shipped_verdicts
from solitaire_training.evaluation.wording import EVERY_MOVE, MARK, describe_options
from solitaire_training.parallel.deals import QUIETLY, Harness
from solitaire_training.parallel.progress import is_watched, notify

RESULTS_FORMAT = JsonFormat("comparison", 1)
USUAL_BASELINE = "greedy"
_DIRECT = "@stock=direct"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `print` it for the table.

    Attributes:
        rules: the variant.
        deals: the deal numbers.
        evaluations: each agent's `Evaluation`, by name.
    """

    rules: AnyRules
    deals: list[int]
    evaluations: dict[str, Evaluation]
    _baseline: str
    _ceiling: Winnability | None
    _seed: int

    def difference(self, name: str, other: str) -> Estimate:
        """One agent's win rate less another's, paired by deal, with a 95% interval."""
        return paired_difference(self._named(name).won, self._named(other).won)

    def share_of_winnable(self, name: str) -> Estimate | None:
        """An agent's win rate on the deals that the solver has won. None without verdicts for every deal."""
        winnable = set(self._ceiling.deals_with(WINNABLE)) if self._ceiling else set()
        wins = sum(game.won for game in self._named(name).games if game.deal in winnable)
        return wilson(wins, len(winnable)) if winnable else None

    def brief(self) -> str:
        """The table of win rates alone, without each agent's endings, time and task."""
        return "\n".join([*self._headline(), self._footnote()]).rstrip()

    def save_json(self, path: str | os.PathLike[str]) -> None:
        """Write the summary, and a row for each agent and deal."""
        ceiling = None
        if self._ceiling:
            ceiling = {"at_least": self._ceiling.at_least._asdict(), "at_most": self._ceiling.at_most._asdict()}
        content = {
            "variant": self.rules.name,
            "env_version": ENV_VERSION,
            "seed": self._seed,
            "baseline": self._named(self._baseline).name,
            "moves_counted": EVERY_MOVE,
            "deals": len(self.deals),
            "ceiling_with_all_cards_known": ceiling,
            "agents": {name: self._summary(name) for name in self.evaluations},
            "games": self._rows(),
        }
        RESULTS_FORMAT.write(Path(path), content, indent=None)

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each agent and deal."""
        rows = self._rows()
        for row in rows:
            evaluation = self.evaluations[row["agent"]]
            row["agent"] = as_text(row["agent"])
            row["won"] = int(row["won"])
            row["variant"] = self.rules.name
            row["format_version"] = RESULTS_FORMAT.version
            row["task"] = describe_options(evaluation.options)
            row["like_baseline"] = int(not self._differences(evaluation))
            row["moves_counted"] = EVERY_MOVE
            row["baseline"] = as_text(self._baseline_for(evaluation).name)
        write_csv(Path(path), rows)

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the win rates with their intervals, as .png, .svg or .pdf."""
        rates = {name: evaluation.win_rate for name, evaluation in self.evaluations.items()}
        plot_win_rates(Path(path), self._title(), rates, self._tasks(), self._ceiling, self._footnote())

    def _named(self, name: str) -> Evaluation:
        """The evaluation of that name. What was added to a name may be left out."""
        for label in (name, labelled(name, sees_hidden_cards=True), f"{name}{_DIRECT}"):
            if label in self.evaluations:
                return self.evaluations[label]
        return self.evaluations[one_of("agent", name, self.evaluations)]

    def _baseline_for(self, evaluation: Evaluation) -> Evaluation:
        twin = self.evaluations.get(self._baseline + _DIRECT)
        return twin if twin and evaluation.options["stock"] == "direct" else self._named(self._baseline)

    def _differences(self, evaluation: Evaluation) -> list[str]:
        """The options in which a row differs from its baseline, and which can change the result of the same moves.

        What is observed changes no game. Skipping forced moves and naming moves by card matter only to useless moves.
        """
        own = evaluation.options
        other = self._baseline_for(evaluation).options
        options = ["moves", "stock", "max_episode_steps"]
        if own["moves"] == other["moves"] == "all":
            options += ["forced_moves", "actions"]
        return [option for option in options if own.get(option) != other.get(option)]

    def _tasks(self) -> list[str]:
        return [self._task(evaluation) for evaluation in self.evaluations.values()]

    def _task(self, evaluation: Evaluation) -> str:
        options = describe_options(evaluation.options)
        return f"{MARK} {options}" if self._differences(evaluation) else options

    def _footnote(self) -> str:
        lines = []
        if self._baseline + _DIRECT in self.evaluations:
            lines.append(f"An agent that picks among the stock's cards is set against {self._baseline}{_DIRECT}.")
        for evaluation in self.evaluations.values():
            if options := self._differences(evaluation):
                baseline = self._baseline_for(evaluation)
                own, other = (_in_words(each.options, options) for each in (evaluation, baseline))
                lines.append(f"{MARK} {evaluation.name} has {own}, where {baseline.name} has {other}.")
        return "\n".join(lines)

    def _title(self) -> str:
        return f"{self.rules.name}, {describe_deals(self.deals)}"

    def _rows(self) -> list[dict[str, Any]]:
        verdicts = self._ceiling.verdicts if self._ceiling else {}
        return [
            {"agent": name, "deal": game.deal, "won": game.won, **game._asdict(), "verdict": verdicts.get(game.deal)}
            for name, evaluation in self.evaluations.items()
            for game in evaluation.games
        ]

    def _summary(self, name: str) -> dict[str, Any]:
        evaluation = self.evaluations[name]
        baseline = self._baseline_for(evaluation)
        of_winnable = self.share_of_winnable(name)
        return {
            "win_rate": evaluation.win_rate._asdict(),
            "baseline": baseline.name,
            "versus_baseline": paired_difference(evaluation.won, baseline.won)._asdict(),
            "options": evaluation.options,
            "like_baseline": not self._differences(evaluation),
            "share_of_winnable": of_winnable._asdict() if of_winnable else None,
            "endings": evaluation.endings,
        } | {
            f"mean_{field}": float(np.mean([getattr(game, field) for game in evaluation.games]))
            for field in ("cards_home", "moves", "cpu_seconds")
        }

    def _wins_table(self) -> Table:
        has_verdicts = self._ceiling is not None and bool(self._ceiling.deals_with(WINNABLE))
        headings = ["won [95%]", f"vs {self._baseline}, points [95%]"]
        if has_verdicts:
            headings.append("of winnable [95%]")
        table = _table(*headings)
        for name, evaluation in self.evaluations.items():
            cells = [name, str(evaluation.win_rate), self._versus_baseline(evaluation)]
            if has_verdicts:
                cells.append(str(self.share_of_winnable(name)))
            table.add_row(*map(Text, cells))
        return table

    def _versus_baseline(self, evaluation: Evaluation) -> str:
        baseline = self._baseline_for(evaluation)
        if evaluation is baseline:
            return ""
        mark = MARK if self._differences(evaluation) else " "
        return paired_difference(evaluation.won, baseline.won).as_points() + mark

    def _games_table(self) -> Table:
        endings = sorted({ending for each in self.evaluations.values() for ending in each.endings} - {"won"})
        table = _table("cards home", "moves", "CPU/game", *(ending.replace("_", " ") for ending in endings))
        for name in self.evaluations:
            summary = self._summary(name)
            table.add_row(
                Text(name),
                f"{summary['mean_cards_home']:.1f}",
                f"{summary['mean_moves']:.0f}",
                _duration(summary["mean_cpu_seconds"]),
                *(f"{summary['endings'].get(ending, 0) / len(self.deals):.1%}" for ending in endings),
            )
        return table

    def _tasks_table(self) -> Table:
        table = _table()
        table.add_column("task")
        for name, evaluation in self.evaluations.items():
            table.add_row(Text(name), Text(self._task(evaluation)))
        return table

    def _headline(self) -> list[str]:
        parts = [f"{self._title()}\n", _text_of(self._wins_table())]
        if self._ceiling:
            solver = "solver" if is_bisley(self.rules) else "solver, sees hidden cards"
            parts.append(f"Ceiling ({solver}): {self._ceiling.bounds()}\n")
        return parts

    def __str__(self) -> str:
        parts = self._headline()
        parts.append(_text_of(self._games_table()))
        parts.append(_text_of(self._tasks_table()))
        parts.append(f"{self._footnote()}\nMoves are counted one by one, draws and forced ones too.".strip())
        return "\n".join(parts)

    __repr__ = __str__


def compare(
    agents: Iterable[Any] | Mapping[str, Any],
    variant: str | Rules,
    deals: int | Iterable[int] = 1000,
    *,
    seed: int = 0,
    baseline: str | None = None,
    **env_options: str,
) -> Comparison:
    """Play agents on the same deals. "random" is played under both masks.

    Where another agent picks from the stock, "random", "greedy" and "blind" are also played with `stock="direct"`,
    and each row is set against the baseline with its own `stock`. Progress is shown at a terminal and in a notebook.

    Args:
        agents: a list of anything that `evaluate` takes, or a dict of them by name.
        variant, deals, seed: as for `evaluate`.
        baseline: the agent that the table sets the others against, in place of greedy. It is added if missing.
        env_options: for the models and functions among the agents. The others keep their own.
    """
    rules = rules_of(variant)
    numbers = check_deals(deals)
    loaded = load_all(agents, rules, seed, options=check_env_options(env_options), baseline=baseline)
    return compare_loaded(loaded, rules, numbers, seed, Harness(progress=is_watched()), baseline=baseline)


def load_all(
    agents: Any,
    rules: AnyRules,
    seed: int,
    budget: int | None = None,
    options: Mapping[str, Any] | None = None,
    baseline: str | None = None,
) -> dict[str, Agent]:
    """Load every agent before any plays, so that a wrong name costs no time."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        agents = [agents]
    loaded: dict[str, Agent] = {}
    ours: dict[str, str] = {}  # the baselines among them, by label
    options_taken = False
    offers = {} if budget is None else {"budget": budget}
    labelled_agents = agents.items() if isinstance(agents, Mapping) else ((None, agent) for agent in agents)
    for name, given in labelled_agents:
        if isinstance(given, str) and given == "random" and not is_bisley(rules):
            loaded[RANDOM_AMONG_ALL] = load(RANDOM_AMONG_ALL, rules, seed)
        resolved = resolve(given, rules, seed, env_options=options or {}, offers=offers)
        agent = resolved.agent
        options_taken |= resolved.took_env_options
        name = agent.name if name is None else str(name)
        if name in loaded and name != RANDOM_AMONG_ALL:
            raise InputError(f"Two agents are called {name!r}. Give each once, or name them in a dict.")
        loaded[name] = agent
        if isinstance(given, str) and given in BASELINES:
            ours[name] = given
    if not loaded:
        raise InputError("Give at least one agent, such as greedy.")
    baseline = baseline or USUAL_BASELINE
    if baseline not in (*loaded, *BASELINES):
        loaded[baseline] = resolve(baseline, rules, seed, env_options=options or {}, offers=offers).agent
    if options and not options_taken:
        warnings.warn(
            f"No agent takes {', '.join(options)}: options given to compare are for bare models and functions. "
            "Give an agent its own with load or Policy.",
            stacklevel=3,
        )
    if budget is not None and not any(map(takes_budget, loaded.values())):
        notify("No agent here takes --budget: it is for planner, search and value networks.")
    return _with_baselines(loaded, ours, baseline, rules, seed)


def _with_baselines(
    loaded: dict[str, Agent], ours: dict[str, str], baseline: str, rules: AnyRules, seed: int
) -> dict[str, Agent]:
    """Add the baseline if it is missing, and also play each of `ours` under the `stock` of the other agents."""
    stocks = {agent.play_terms.options.stock for agent in loaded.values()}
    rows = {}
    for name, agent in loaded.items():
        rows[name] = agent
        if name in ours and "direct" in stocks:
            rows.setdefault(name + _DIRECT, load(ours[name] + _DIRECT, rules, seed))
    if baseline in loaded:
        return rows
    if "draw" in stocks:
        rows[baseline] = load(baseline, rules, seed)
    if "direct" in stocks:
        rows.setdefault(baseline + _DIRECT, load(baseline + _DIRECT, rules, seed))
    return rows


def compare_loaded(
    agents: Mapping[str, Agent],
    rules: AnyRules,
    deals: list[int],
    seed: int,
    harness: Harness = QUIETLY,
    verdicts: Winnability | None = None,
    baseline: str | None = None,
) -> Comparison:
    played = [evaluate_agent(name, agent, deals, harness) for name, agent in agents.items()]
    ceiling = (verdicts or shipped_verdicts(rules)).among(deals)
    return Comparison(rules, deals, {each.name: each for each in played}, baseline or USUAL_BASELINE, ceiling, seed)


def _in_words(task: Mapping[str, Any], options: Sequence[str]) -> str:
    return " and ".join(f"{option}={task.get(option)}" for option in options)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a name as a formula."""
    looks_like_a_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if looks_like_a_formula else cell


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue())


def _table(*headings: str) -> Table:
    table = Table("agent", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(Text(heading), justify="right")
    return table


def _text_of(table: Table) -> str:
    text = io.StringIO()
    Console(file=text, width=1000, color_system=None).print(table)
    return re.sub(" +\n", "\n", text.getvalue().replace("─", "-"))


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.2f} ms"
