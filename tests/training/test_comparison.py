"""Evaluation, statistics, and the commands that report them."""

import csv
import json

import gymnasium
import numpy as np
import pytest
from PIL import Image
from rich.console import Console
from scipy.stats import binomtest

from solitaire_agents import Policy, load, solve
from solitaire_env import TEST_DEALS, VARIANTS, Game
from solitaire_training import compare, evaluate, winnable_deals
from solitaire_training.evaluation.plots import percent_formatter
from solitaire_training.evaluation.statistics import (
    mean_chance,
    paired_difference,
    unpaired_difference,
    wilson,
)
from solitaire_training.evaluation.winnability import shipped_verdicts
from solitaire_training.parallel import progress


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (3, 10), (10, 10), (812, 2000)])
def test_wilsons_interval_agrees_with_scipy(wins, games):
    assert wilson(wins, games)[1:] == pytest.approx(binomtest(wins, games).proportion_ci(method="wilson"))


def test_the_intervals_for_differences_cover_the_truth_95_times_in_100():
    rng, paired, unpaired = np.random.default_rng(0), [], []
    for _ in range(2000):
        luck, other_luck = rng.random((2, 300))
        baseline, better = luck < 0.4, (luck > 0.05) & (luck < 0.55)
        for covered, (_, low, high) in (
            (paired, paired_difference(better, baseline)),
            (unpaired, unpaired_difference(better, other_luck < 0.4)),
        ):
            covered.append(low < 0.1 < high)
    assert [np.mean(paired), np.mean(unpaired)] == pytest.approx([0.95, 0.95], abs=0.015)


def test_a_mean_of_chances_is_wilsons_for_wins_and_losses_and_narrower_for_estimates():
    assert mean_chance(np.array([1.0] * 3 + [0.0] * 7)) == pytest.approx(wilson(3, 10))
    assert mean_chance(np.zeros(10)) == pytest.approx(wilson(0, 10))
    assert wilson(3, 10).low < mean_chance(np.linspace(0.2, 0.4, 10)).low < 0.3


def last_action(observation, mask):
    return mask.nonzero()[0][-1]


class LastAction:
    def choose(self, game):
        return max(game.useful_moves(), key=game.action, default=None)


def test_a_function_an_object_and_the_env_itself_play_the_same_games():
    by_function, by_object = (evaluate(agent, "gilbert", 30).games for agent in (last_action, LastAction()))
    env = gymnasium.make("solitaire_env:Gilbert-v0")
    for deal, (one, other) in enumerate(zip(by_function, by_object, strict=True)):
        (observation, info), moves = env.reset(options={"deal": deal}), 0
        while info["ending"] == "playing":
            observation, *_, info = env.step(last_action(observation, info["action_mask"]))
            moves += 1
        assert one[:4] == (deal, info["ending"], env.unwrapped.game.foundation_cards, moves)
        assert other[2] == one[2]
        assert other.won == one.won


def test_a_function_that_sees_hidden_cards_is_labelled():
    assert "last_action (sees hidden cards)" in str(compare([last_action], "gilbert", 3, observation="open"))


def test_a_function_that_ignores_the_mask_runs_into_the_step_limit_with_a_warning():
    with pytest.warns(UserWarning, match="ignore the action mask"):
        assert evaluate(lambda observation, mask: 127, "gargantua", 2).endings == {"step_limit": 2}


@pytest.mark.parametrize("agent", [lambda observation, mask: 0.5, lambda observation, mask: -1, 7])
def test_something_that_is_no_policy_is_refused(agent):
    with pytest.raises(ValueError, match=r"whole number|Cannot play"):
        evaluate(agent, "gilbert", 2)


@pytest.mark.slow
def test_compare_writes_a_row_for_each_agent_and_deal(solitaire, tmp_path):
    files = {
        option: tmp_path / "new" / f"out.{suffix}"
        for option, suffix in (("--json", "json"), ("--csv", "csv"), ("--plot", "png"))
    }
    status, table, _ = solitaire(
        "compare", "gargantua", "--agents", "random, greedy", "--deals", 50, *sum(files.items(), ())
    )
    assert status == 0
    assert set(tmp_path.glob("new/*")) == set(files.values())
    results, rows = (
        json.loads(files["--json"].read_text()),
        list(csv.DictReader(files["--csv"].read_text().splitlines())),
    )
    assert list(results["agents"]) == ["random-all", "random", "greedy"]
    assert [(row["agent"], int(row["deal"])) for row in rows] == [
        (game["agent"], game["deal"]) for game in results["games"]
    ]
    wins = sum(int(row["won"]) for row in rows if row["agent"] == "greedy")
    assert len(rows) == 150
    assert str(wilson(wins, 50)) in table
    assert "sees hidden cards" in table
    assert results["agents"]["random-all"]["versus_baseline"]["value"] == -wins / 50
    assert Image.open(files["--plot"]).width > 500


def test_a_brief_comparison_is_the_first_table_and_its_footnote(solitaire):
    words = ["compare", "gilbert", "--agents", "random,greedy", "--deals", 20]
    whole = solitaire(*words)[1]
    table, footnote = solitaire(*words, "--brief")[1].strip().rsplit("\n", 1)
    assert whole.startswith(table) and "won [95%]" in table and "cards home" not in table
    assert footnote == "* random-all has moves=all, where greedy has moves=useful."


def won_by(comparison):
    return {name: evaluation.won.tolist() for name, evaluation in comparison.evaluations.items()}


def test_the_baselines_also_play_under_the_stock_of_the_agents_that_they_are_set_against(tmp_path):
    comparison = compare(["blind", "ppo", last_action], "gilbert", 300)
    assert list(won_by(comparison)) == [
        "blind",
        "blind@stock=direct",
        "ppo",
        "last_action",
        "greedy",
        "greedy@stock=direct",
    ]
    direct = evaluate("greedy", "gilbert", 300, stock="direct").won.tolist()
    assert won_by(comparison)["greedy@stock=direct"] == direct != won_by(comparison)["greedy"]
    assert comparison.difference("ppo", "greedy@stock=direct").as_points() in str(comparison)
    assert comparison.difference("last_action", "greedy").as_points() in str(comparison)
    assert "*" not in str(comparison)


@pytest.mark.parametrize(
    ("agents", "baseline", "rows"),
    [
        (["ppo"], None, ["ppo", "greedy@stock=direct"]),
        (["greedy"], "blind", ["greedy", "blind"]),
        (["ppo"], "heuristic", ["ppo", "heuristic"]),
    ],
)
def test_whatever_a_comparison_measures_against_has_a_row(agents, baseline, rows):
    comparison = compare(agents, "gilbert", 20, baseline=baseline)
    assert list(comparison.evaluations) == rows
    assert comparison.difference(rows[0], baseline or "greedy").as_points() in str(comparison)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"observation": "full", "forced_moves": "skip", "actions": "cards"}, None),
        ({"moves": "all"}, "* mine has moves=all, where greedy has moves=useful."),
        ({"max_episode_steps": 9}, "* mine has max_episode_steps=9, where greedy has max_episode_steps=None."),
    ],
)
def test_only_a_difference_that_can_change_a_result_is_starred_and_it_is_named(options, note):
    lines = compare([Policy(last_action, name="mine", **options)], "gilbert", 2).brief().splitlines()
    assert [line for line in lines if line.startswith("*")] == ([note] if note else [])


@pytest.mark.parametrize("is_watched", [True, False])
def test_compare_shows_progress_only_where_someone_watches(monkeypatch, capsys, is_watched):
    monkeypatch.setattr(progress, "_CONSOLE", Console(stderr=True, force_terminal=is_watched))
    compare(["greedy"], "gilbert", 7)
    assert ("7/7" in capsys.readouterr().err) == is_watched


def test_a_name_stays_text_in_a_spreadsheet_a_table_and_a_plot(tmp_path):
    comparison = compare({"=SUM(A1) [/b] $\\x$": "greedy"}, "gilbert", 2)
    comparison.save_csv(tmp_path / "out.csv")
    comparison.save_plot(tmp_path / "out.svg")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=SUM")
    assert "=SUM(A1) [/b] $\\x$" in str(comparison)


@pytest.mark.parametrize("variant", ["gargantua", "gilbert", "klondike"])
@pytest.mark.slow
def test_shipped_verdicts_cover_the_test_deals_and_hold(variant):
    verdicts = shipped_verdicts(VARIANTS[variant]).verdicts
    assert list(verdicts) == list(TEST_DEALS)
    assert all(verdicts[game.deal] != "unwinnable" for game in evaluate("ppo", variant, 1000).games if game.won)
    for deal in range(25):
        assert solve(Game(variant, deal), nodes=30_000).verdict in ("unknown", verdicts[deal])


def test_evaluation_can_keep_to_winnable_deals(solitaire):
    count = sum(deal < 40 for deal in winnable_deals("gilbert"))
    assert count < 40
    assert f"gilbert, {count} test deals" in solitaire("compare", "gilbert", "--deals", 40, "--winnable-only")[1]


def test_solve_counts_unknowns_and_writes_verdicts_and_a_pool(solitaire, tmp_path):
    pool, verdicts, deals = tmp_path / "pool.json", tmp_path / "verdicts.json", range(20_000, 20_030)
    _, report, _ = solitaire(
        "solve", "gilbert", "--deals", "20000:20030", "--nodes", 5000, "--pool", pool, "--out", verdicts
    )
    expected = [solve(Game("gilbert", deal), nodes=5000).verdict for deal in deals]
    wins, unknown = expected.count("winnable"), expected.count("unknown")
    assert f"{unknown} unknown" in report
    assert f"{wins / 30:.2%} to {(wins + unknown) / 30:.2%}" in report
    env = gymnasium.make("solitaire_env:Gilbert-v0", deals=pool)
    assert {expected[env.reset(seed=seed)[1]["deal"] - 20_000] for seed in range(50)} == {"winnable"}
    assert f"{wins / 30:.2%}" in solitaire("compare", "gilbert", "--deals", "20000:20030", "--verdicts", verdicts)[1]
    with pytest.raises(ValueError, match="pool for gilbert"):
        gymnasium.make("solitaire_env:Klondike-v0", deals=pool)


def test_tuning_is_seeded_and_gives_an_agent(solitaire, tmp_path):
    for name in ("a.json", "b.json"):
        assert solitaire("tune", "klondike", "--out", tmp_path / name, "--generations", 2, "--games", 10)[0] == 0
    first, second = (json.loads((tmp_path / name).read_text())["weights"] for name in ("a.json", "b.json"))
    assert first == second
    assert any(first.values())
    assert load(tmp_path / "a.json", "klondike").choose(Game("klondike")) is not None


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_a_study_reports_paired_differences(solitaire, tmp_path, variant):
    assert solitaire("study", variant, "--deals", 40, "--out", tmp_path, "--workers", 1)[0] == 0
    study = json.loads((tmp_path / "study.json").read_text())
    usual, changed = (evaluate("heuristic", name, 40).won for name in (variant, f"{variant}:fill=any"))
    assert study["win_rate"]["value"] == usual.mean()
    assert study["differences"]["rules"]["A gap takes any card"] == paired_difference(changed, usual)._asdict()
    assert ("king-pile" in study["differences"], "passes" in study["differences"]) == (
        variant == "gilbert",
        variant != "gilbert",
    )
    assert {path.stem for path in tmp_path.glob("*.png")} == set(study["differences"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("compare gilbret", "Did you mean 'gilbert'"),
        ("compare gilbert:passes=0", "passes must be"),
        ("compare gilbert --agents gredy", "Did you mean 'greedy'"),
        ("compare gilbert --agents ,", "at least one agent"),
        ("compare gilbert --agents .", "has no policy.json"),
        ("compare gilbert --agents model.zip", "may be a pickle"),
        ("compare gilbert --deals 0", "holds no deal"),
        ("compare gilbert --deals -5", "Give deals as"),
        ("compare gilbert --deals 10001", "10,000 test deals"),
        ("compare gilbert --deals 0:999999999999", "from 1 to 5,000,000"),
        ("compare gilbert --plot out.txt", "End its name"),
        ("compare gilbert --csv .", "is a folder"),
        ("compare gilbert --workers 0", "number of workers"),
        ("compare gilbert --deals 20000:20002 --winnable-only", "no verdicts"),
        ("solve gilbert --deals 10 --pool pool.json", "test or validation deal"),
        ("solve gilbert --seconds 0", "above 0"),
        ("train gilbert --out x --steps 0", "steps must be"),
        ("train gilbert --out x --set entrpy=0", "Did you mean 'entropy'"),
        ("train gargantua --out x --set stock=direct", "unlimited passes"),
    ],
)
@pytest.mark.slow
def test_a_wrong_command_gets_one_line_and_leaves_nothing_behind(solitaire, tmp_path, monkeypatch, arguments, reason):
    monkeypatch.chdir(tmp_path)
    status, output, errors = solitaire(*arguments.split())
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert reason in errors
    assert not list(tmp_path.iterdir())


def test_a_percent_tick_has_only_the_decimals_that_it_needs():
    assert percent_formatter().format_ticks([0.0, 0.025, 0.1 + 0.2, 1.0]) == ["0%", "2.5%", "30%", "100%"]
