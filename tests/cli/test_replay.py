"""`solitaire replay`: its verdicts, its GIF, and its page in a real browser."""

import dataclasses
import io
import re
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, SIDEWAYS, UPRIGHT
from PIL import Image, ImageSequence
from typer.testing import CliRunner

from solitaire_agents import load, solve
from solitaire_agents.agent import play_and_record
from solitaire_cli.main import app
from solitaire_cli.web.replay import animation
from solitaire_env import Game
from solitaire_env.formats.records import record_of
from solitaire_env.game.game import view_of
from solitaire_env.rendering.table import draw_table
from solitaire_training import review
from solitaire_training.coach.lines import after, in_words, positions
from solitaire_training.coach.turning_point import agents_decision, find_turning_point

pytestmark = pytest.mark.slow

NODES = 20_000
SMALL = "klondike:columns=5"  # small enough for the solver to decide every position
ODD_NAME = '</script><b id="injected">$data & "Ann"'
LEFT, RIGHT, HOME, END = "\ue012", "\ue014", "\ue011", "\ue010"


def played(variant, deal, agent="greedy"):
    start = Game(variant, deal)
    return record_of(start, play_and_record(load(agent, variant), [start])[0].moves, agent)


def reviewed(record, nodes=NODES, agent="heuristic"):
    return find_turning_point(record, load(agent, record.variant), nodes)


def replay(*arguments):
    return CliRunner().invoke(app, ["replay", *map(str, arguments)], catch_exceptions=False).stdout


def first_game(wanted):
    records = (played(SMALL, deal) for deal in range(200))
    return next(record for record in records if wanted(solve(record.start(), nodes=NODES).verdict, record.end()))


@pytest.fixture(scope="module")
def thrown_away():
    return first_game(lambda start, end: start == "winnable" and solve(end, nodes=NODES).verdict == "unwinnable")


@pytest.mark.parametrize("agent", ["heuristic", "greedy"])
def test_every_verdict_agrees_with_solving_that_position_alone(thrown_away, agent):
    result, seen = reviewed(thrown_away, agent=agent), set()
    for decision in result.decisions:
        assert sum(option.played for option in decision.options) == (decision.start < len(result.moves))
        for option in decision.options:
            alone = solve(after(result.games[decision.start], option.moves), nodes=NODES).verdict
            assert {alone, option.verdict} != {"winnable", "unwinnable"}
            seen.add(option.verdict)
    assert seen >= {"winnable", "unwinnable"}


def test_the_marked_move_loses_and_the_line_from_before_it_wins(thrown_away):
    result = reviewed(thrown_away)
    assert solve(result.games[result.fatal_move], nodes=50 * NODES).verdict == "unwinnable"
    assert after(result.games[result.fatal_move - 1], result.winning_line).won
    assert result.conclusion.startswith(f"Move {result.fatal_move} ({in_words(result.moves[result.fatal_move - 1])})")


def test_no_move_is_blamed_without_proof(thrown_away):
    cases = {
        "No move threw": reviewed(first_game(lambda start, end: end.won)),
        "No play could have won": reviewed(first_game(lambda start, end: start == "unwinnable")),
        "still be won when play stopped": reviewed(dataclasses.replace(thrown_away, moves=())),
        "could not tell": reviewed(record_of(Game("gargantua"), ["draw"], "Ann"), nodes=1),
    }
    for words, result in cases.items():
        assert words in result.conclusion
        assert result.fatal_move is None


@pytest.mark.parametrize("variant", ["gilbert", "gargantua"])
def test_preferences_favour_the_agents_own_move_and_use_no_unseen_card(variant):
    record, agent = played(variant, 1, "heuristic"), load("heuristic", variant)
    result = reviewed(dataclasses.replace(record, moves=record.moves[:70]), nodes=1)
    weighed = 0
    for decision in result.decisions[:-12]:  # the cut may fall among the draws towards a card
        game = result.games[decision.start]
        options = agents_decision(agent, game, decision.start, result.moves).options
        assert options == agents_decision(agent, game.resample(seed=1), decision.start, result.moves).options
        assert next(option.score for option in options if option.played) == options[0].score
        assert all(option.score is not None for option in options)
        weighed += not decision.looking
    assert weighed


def test_the_gif_shows_every_position(thrown_away):
    record = dataclasses.replace(thrown_away, moves=thrown_away.moves[:8])
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(animation(record))))
    for frame, game in zip(frames, positions(record.start(), record.moves), strict=True):
        error = np.abs(np.asarray(frame.convert("RGB"), int) - np.asarray(draw_table(view_of(game))))
        assert error.max() < 100
        assert error.mean() < 3


def test_the_readme_gif_is_under_a_megabyte():
    assert (Path(__file__).parents[2] / "docs/images/won-game.gif").stat().st_size < 10**6


def test_a_deal_and_its_record_give_the_same_page(tmp_path):
    played(SMALL, 4).save(tmp_path / "game.json")
    summary = replay(SMALL, "--agent", "greedy", "--deal", 4, "--out", tmp_path / "a.html", "--nodes", 1000)
    replay(tmp_path / "game.json", "--out", tmp_path / "b.html", "--nodes", 1000)
    assert f"{len(played(SMALL, 4).moves)} moves" in summary
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gilbert --out a.png", "End its name with .html"),
        ("gilbert --out folder.html", "is a folder"),
        ("gilbrt --out a.html", "Did you mean 'gilbert'"),
        ("gilbert --agent gredy --out a.gif", "Did you mean 'greedy'"),
        ("gilbert --nodes 0 --out a.html", "nodes must be"),
        ("missing.json --out a.html", "Cannot read missing.json"),
        ("game.json --deal 3 --out a.html", "Leave out --deal"),
    ],
)
def test_bad_arguments_name_the_remedy_and_write_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder.html").mkdir()
    with pytest.raises(ValueError, match=message):
        replay(*arguments.split())
    assert [path.name for path in tmp_path.iterdir()] == ["folder.html"]


@pytest.fixture(scope="module")
def page(thrown_away, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    dataclasses.replace(thrown_away, player=ODD_NAME).save(folder / "game.json")
    replay(folder / "game.json", "--out", folder / "game.html", "--nodes", NODES)
    return folder / "game.html"


def visible_cards(game):
    view = view_of(game)
    tops = [pile.top for pile in view.foundations if pile.top]
    return sorted([*sum(view.face_up, ()), *view.waste[-view.rules.draw :], *tops])


def test_keys_and_slider_step_through_the_game(browser, page, thrown_away):
    games = list(positions(thrown_away.start(), thrown_away.moves))
    browser.open(page.as_uri())
    for keys, position in ((LEFT, 0), (RIGHT * 5, 5), (LEFT, 4), (END + RIGHT, -1), (HOME, 0)):
        browser.press(keys)
        assert browser.cards() == visible_cards(games[position])
    browser.click("slider")
    middle = int(browser.value("document.getElementById('slider').value"))
    assert abs(middle - len(games) / 2) < 2
    assert browser.text("heading").startswith(f"Move {middle + 1} of")
    assert browser.cards() == visible_cards(games[middle])


def test_the_page_marks_the_fatal_move_and_steps_through_a_win(browser, page, thrown_away):
    browser.open(page.as_uri())
    browser.click("turning-point")
    assert browser.text("heading").startswith(f"Move {reviewed(thrown_away).fatal_move} of")
    assert browser.text("verdict") == "In hindsight, with every card seen: this move threw the win away."
    assert re.search(r"played.*lost", browser.value("document.querySelector('tr.played').textContent"))
    assert "winnable" in browser.text("options")
    browser.click("line")
    browser.press(END)
    assert (browser.text("heading"), browser.cards()) == ("Won", ["KC", "KD", "KH", "KS"])
    browser.press("w" + RIGHT)
    assert browser.text("verdict").endswith("the game can no longer be won.")


def test_the_curve_and_the_links_lead_to_their_moves(browser, page, thrown_away):
    browser.open(page.as_uri())
    browser.click("curve")
    assert abs(int(browser.text("heading").split()[1]) - len(thrown_away.moves) / 2) < 2
    worst = review(thrown_away).mistakes[0]
    browser.click("mistakes a")
    assert browser.text("heading").startswith(f"Move {worst.number} of")
    assert worst.kind in browser.text("cost")
    browser.open(f"{page.as_uri()}#move-4")
    browser.press("ww")
    assert browser.text("heading").startswith("Move 4 of")


def test_a_link_brings_the_table_into_sight(browser, page):
    browser.open(page.as_uri(), PHONE)
    browser.value("document.getElementById('mistakes').scrollIntoView()")
    assert not browser.is_on_screen("#table")
    browser.click("mistakes a")
    assert browser.is_on_screen("#table")


def test_the_planners_first_choice_is_marked_and_has_the_curves_chance(browser, page):
    browser.open(page.as_uri())
    for _ in range(6):
        first = browser.text("options").partition("%")[0]
        assert "first choice" in first
        assert browser.text("chance").startswith(f"Chance of winning: {first.split()[-1]}%")
        browser.press(RIGHT)


def test_on_the_winning_line_the_slider_the_curve_and_the_strip_share_a_scale(browser, page):
    browser.open(page.as_uri())
    browser.press("tw" + RIGHT * 3)
    share = browser.value("slider.value / slider.max")
    curve = browser.box("#curve")
    assert browser.box("#cursor")["x"] == pytest.approx(curve["x"] + share * curve["width"], abs=2)
    assert browser.box("#verdicts .winnable")["width"] == pytest.approx(curve["width"], abs=1)


def test_a_deal_that_cannot_be_won_is_called_so_at_the_top(browser, page, tmp_path):
    first_game(lambda start, end: start == "unwinnable").save(tmp_path / "game.json")
    replay(tmp_path / "game.json", "--out", tmp_path / "game.html", "--nodes", NODES)
    for path, is_hopeless in ((tmp_path / "game.html", True), (page, False)):
        browser.open(path.as_uri())
        assert ("could not be won" in browser.text("replay-top")) == is_hopeless


def test_space_plays_and_pauses_whichever_button_was_clicked(browser, page):
    browser.open(page.as_uri())
    browser.click("next")
    browser.press(" ")
    assert browser.text("play") == "Pause"
    browser.press(" ")
    assert browser.text("play") == "Play"


def test_the_summary_says_that_an_agent_gave_up(thrown_away, tmp_path):
    dataclasses.replace(thrown_away, moves=thrown_away.moves[:2]).save(tmp_path / "game.json")
    assert "The agent gave up" in replay(tmp_path / "game.json", "--out", tmp_path / "game.gif")


def test_names_stay_text_and_the_page_says_whose_opinions_it_gives(browser, page):
    browser.open(page.as_uri())
    assert browser.text("player") == ODD_NAME
    assert browser.value("document.getElementById('injected')") is None
    assert "“planner”, which did not play this game" in browser.text("preferences")
    assert "a solver that sees the hidden cards" in browser.value("document.body.innerText")
    assert browser.value("performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("size", [(740, 360), SIDEWAYS, UPRIGHT])
def test_the_table_and_its_steps_are_within_reach_on_a_small_phone(browser, page, size):
    browser.open(page.as_uri(), size)
    assert all(map(browser.is_on_screen, ["#table", "#first", "#next", "#next-mistake"]))


@pytest.mark.parametrize("variant", ["gilbert", "harp:draw=10"])
def test_the_page_fits_a_phone(browser, variant, tmp_path):
    record_of(Game(variant), ["draw"], "a_long_name" * 10).save(tmp_path / "game.json")
    replay(tmp_path / "game.json", "--out", tmp_path / "game.html", "--nodes", 1)
    browser.open((tmp_path / "game.html").as_uri(), PHONE)
    browser.press(END)
    rights = browser.value("[...document.querySelectorAll('.card')].map(card => card.getBoundingClientRect().right)")
    assert browser.value("document.documentElement.scrollWidth") == 360
    assert 330 < max(rights) < 360
    assert "could not tell" in browser.text("verdict")
    assert browser.value("document.getElementById('table').getBoundingClientRect().bottom") < 640
    assert browser.value("parseFloat(getComputedStyle(document.querySelector('.label span')).fontSize)") >= 12
