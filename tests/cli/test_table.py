"""The server's pages, in a real browser."""

import pytest
from browsing import DESKTOP, PHONE, serving

from solitaire_agents import load
from solitaire_env import VARIANTS, Game, GameRecord, Move
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training.coach import positions
from support import played

pytestmark = pytest.mark.slow

ENTER, RIGHT, DOWN = "\ue007", "\ue014", "\ue015"
SWITCHES = ("chance", "hints", "worth", "seen", "tutor", "tap")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def server(folder):
    with serving("--folder", folder) as started:
        yield started


class Seat:
    """A player at the table, with only the named parts of the coach switched on."""

    def __init__(self, browser, server, folder):
        self.browser, self.server, self.folder = browser, server, folder

    def sit(self, game, moves=(), size=DESKTOP, switches=()):
        self.path = self.folder / f"game-{len(list(self.folder.iterdir()))}.json"
        record_of(game, moves, "human").save(self.path)
        self.browser.open(f"{self.server.address}static/base.css")
        stored = {f"switch-{name}": str(name in switches).lower() for name in SWITCHES}
        self.browser.value("Object.assign(localStorage, arguments[0]).length", stored)
        self.browser.open(f"{self.server.address}play/{self.path.name}", size)
        self.reaches(len(moves))

    def reaches(self, count):
        """The saved moves, once the table shows that many."""
        self.browser.wait_for(f"document.getElementById('table')?.dataset.moves === '{count}'")
        return list(GameRecord.load(self.path).moves)

    def make(self, move):
        move = Move.parse(str(move))
        if move.card:
            self.browser.drag(move.card, move.source, move.target)
        else:
            self.browser.tap("stock")


@pytest.fixture
def seat(browser, server, folder):
    yield Seat(browser, server, folder)
    assert not browser.script_errors()
    browser.open("about:blank")


def cards_in_sight(game):
    view = view_of(game)
    tops = [pile.top for pile in view.foundations if pile.top]
    return sorted([*sum(view.face_up, ()), *view.waste[-view.rules.draw :], *view.reserve[-1:], *tops])


# Gilbert's deal 17 shows 6S 2H 7C AH 8S 2S 3S.
@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_cards_move_by_tap_drag_and_double_click(seat, browser, size):
    seat.sit(Game("gilbert", 17), size=size)
    browser.drag("7C", "t3", "t5")
    browser.wait_for_text("message", "takes a red Seven")
    browser.tap("t4", "AH", times=2)
    seat.reaches(1)
    browser.drag("2H", "t2", "t7")
    seat.reaches(2)
    browser.tap("t7", "2H")
    browser.tap("up")
    seat.reaches(3)
    browser.tap("stock", times=3)
    assert seat.reaches(6) == ["AH:t4-up", "2H:t2-t7", "2H:t7-up", "draw", "draw", "draw"]
    for control, count in (("undo", 5), ("restart", 0), ("redo", 1)):
        browser.click(control)
        seat.reaches(count)
        assert browser.cards() == cards_in_sight(GameRecord.load(seat.path).end())
    browser.driver.refresh()
    assert seat.reaches(1) == ["AH:t4-up"]


def test_it_plays_by_keyboard_and_names_its_cards(seat, browser):
    seat.sit(Game("gilbert", 17))
    browser.press(RIGHT + DOWN + RIGHT * 3)
    assert browser.driver.switch_to.active_element.accessible_name == "Ace of hearts, column 4"
    browser.press(ENTER + "f")
    seat.reaches(1)
    assert browser.value("document.getElementById('voice').textContent").startswith(
        "Ace of hearts to Ace pile. Column 4 turns up the "
    )
    browser.press("27")
    seat.reaches(2)
    browser.press("ddu")
    browser.wait_for("!document.getElementById('redo').disabled")
    assert seat.reaches(3) == ["AH:t4-up", "2H:t2-t7", "draw"]
    column = browser.find("[role=group]:has(> [data-place=t7])")
    assert column.accessible_name == "column 7: 6 face down, Three of spades, Two of hearts"


@pytest.mark.parametrize("variant", [*VARIANTS, "harp:draw=10"])
def test_the_longest_column_and_the_controls_fit_a_phone(seat, browser, variant):
    start = Game(variant, 1)
    moves = played(load("greedy", variant), start).moves
    heights = [max(map(len, game.layout()["tableau"])) for game in positions(start, moves)]
    seat.sit(start, moves[: heights.index(max(heights))], PHONE, ["seen"])
    assert browser.cards() == cards_in_sight(GameRecord.load(seat.path).end())
    assert browser.value("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [*PHONE]
    assert all(map(browser.is_on_screen, ["#table", "#undo", "#review", "#open-switches", "#new-game"]))
    table = browser.box("#table")
    for card in browser.value("[...document.querySelectorAll('.card')].map(c => c.getBoundingClientRect().toJSON())"):
        assert 0 <= card["left"] <= card["right"] - 30 <= table["right"] - 30
        assert table["top"] <= card["top"] < card["bottom"] <= table["bottom"]


def test_a_second_tab_follows_the_first(seat, browser):
    seat.sit(Game("gargantua", 2))
    first = browser.driver.current_window_handle
    browser.driver.switch_to.new_window()
    browser.open(f"{seat.server.address}play/{seat.path.name}")
    seat.reaches(0)
    browser.press("d")
    seat.reaches(1)
    browser.driver.close()
    browser.driver.switch_to.window(first)
    seat.reaches(1)
    browser.press("d")
    assert seat.reaches(2) == ["draw", "draw"]


def test_the_coach_gives_a_chance_a_hint_and_the_worth_of_a_move(seat, browser):
    seat.sit(Game("gargantua", 3), switches=["chance", "worth", "seen"])
    best = seat.server.do(seat.path.name, "advice")["hints"][0]
    browser.wait_for_text("chance", f"{best['chance']['value']:.0%}")
    browser.press("h")
    browser.wait_for("document.querySelector('.marks polygon')")
    move = Move.parse(best["moves"][0])
    browser.tap(move.source, move.card)
    browser.wait_for("document.querySelector('.tag.best')")
    browser.click("hints .hint")
    assert seat.reaches(len(best["moves"])) == best["moves"]
    for name, part in (("chance", "#meter"), ("seen", "#seen")):
        assert browser.is_on_screen(part)
        browser.click(f"switch-{name}")
        assert not browser.is_on_screen(part)


@pytest.fixture(scope="module")
def blunder(server, folder):
    """The moves of a game up to its costliest mistake, and the better line."""
    record_of(Game("gargantua", 3), ["draw"] * 10, "human").save(folder / "idle.json")
    review = server.do("idle.json", "review")
    number = review["mistakes"][0]
    return ["draw"] * number, review["judged"][number - 1]["best"]


def test_the_tutor_offers_to_take_a_mistake_back(seat, browser, blunder):
    moves, _ = blunder
    seat.sit(Game("gargantua", 3), moves[:-1], PHONE, ["tutor"])
    seat.make(moves[-1])
    browser.wait_for_text("tutor", "points: take it back?")
    assert browser.is_on_screen("#tutor-back")
    browser.click("tutor-back")
    assert seat.reaches(len(moves) - 1) == moves[:-1]


def test_a_mistake_is_retried_and_graded_and_the_game_is_left_alone(seat, browser, blunder, folder):
    moves, best = blunder
    saved = (folder / "idle.json").read_bytes()
    browser.open(f"{seat.server.address}review/idle.json#move-{len(moves)}", PHONE)
    browser.wait_for_text("cost", "This cost")
    assert not browser.is_on_screen("#answer")
    browser.click("retry")
    browser.wait_for("document.querySelector('.live')")
    seat.make(moves[-1])
    browser.wait_for_text("retry-words", "That costs")
    browser.click("retry-again")
    for move in best:
        browser.wait_for("document.querySelector('.live')")
        seat.make(move)
        browser.wait_for("/^(Nothing|Best|Good)/.test(document.getElementById('retry-words').innerText)")
        browser.value("document.getElementById('retry-words').prepend('Read: ')")
    assert "That keeps a chance of" in browser.text("retry-words")
    assert browser.is_on_screen("#table") and browser.is_on_screen("#retry-leave")
    assert (folder / "idle.json").read_bytes() == saved
    browser.open(f"{seat.server.address}games", PHONE)
    browser.wait_for("document.querySelector('.bars span')")
    assert "Drawing" in browser.text("kinds")
    assert browser.value("document.documentElement.scrollWidth") == PHONE[0]


def test_a_plainly_won_game_finishes_itself_and_opens_its_review(seat, browser):
    layout = {"tableau": [["QD", "KC"], ["KD", "QC"], ["KH", "QS"], ["KS", "QH"], [], [], []], "stock": []}
    layout |= {"face_down": [1, 0, 0, 0, 0, 0, 0], "foundations": {"up": ["JC", "JD", "JH", "JS"]}}
    seat.sit(Game.from_layout("klondike", layout))
    seat.make("KC:t1-t5")
    browser.wait_for_text("heading", "Move 1 of 9")
    assert GameRecord.load(seat.path).end().won


def test_an_agent_is_watched_on_a_deal_by_number(seat, browser, folder):
    seat.sit(Game("gilbert", 17))
    browser.press("n")
    browser.wait_for("document.querySelector('#deal-player option')")
    browser.find("#deal-player [value=greedy]").click()
    browser.find("#deal-number").send_keys("5" + ENTER)
    browser.wait_for("document.getElementById('table')?.dataset.moves > 1")
    browser.click("run")
    assert browser.text("title") == "Gilbert, deal 5: greedy"
    assert GameRecord.load(folder / "gilbert-greedy-5.json").moves[:2] == tuple(
        map(str, played(load("greedy", "gilbert"), Game("gilbert", 5)).moves[:2])
    )
    assert browser.value("performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")
