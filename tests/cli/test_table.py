"""The server's pages, in a real browser."""

import re

import pytest
from browsing import DESKTOP, PHONE, serving

from solitaire_agents import load
from solitaire_env import VARIANTS, Game, GameRecord, Move
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training.coach import after, positions
from support import played

pytestmark = pytest.mark.slow

ENTER, ESCAPE, RIGHT, DOWN = "\ue007", "\ue00c", "\ue014", "\ue015"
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


def worth_tag(browser, move):
    """What the tag on a move's target reads, once its card has been picked up."""
    card = Move.parse(move)
    browser.press(ESCAPE)
    browser.tap(card.source, card.card)
    tag = f"document.querySelector('.target[data-move=\"{move}\"] .tag')"
    browser.wait_for(f"{tag} && {tag}.textContent !== '…'")
    return browser.value(f"{tag}.textContent")


def wait_for_the_tutor(browser, asked):
    """Until so many grades have come, and the page has had its turn."""
    is_grade = "each => each.name.endsWith('/worth') && each.responseStatus"
    browser.wait_for(f"performance.getEntriesByType('resource').filter({is_grade}).length >= {asked}")
    browser.driver.execute_async_script("setTimeout(arguments[0], 100)")


LOOK = ["draw"] * 8
GILBERT_5 = [*LOOK, "KC:t7-down", "2H:t5-t1", "AD:t5-up"]
GILBERT_23 = [*LOOK, "KH:t2-down", "4C:t6-t2", "3D:t5-t2", "AH:t5-up", "2C:t6-t2", "2H:t4-up"]


def test_each_hint_has_its_own_figure_as_a_tag_and_speaks_only_of_hints_in_sight(seat, browser):
    seat.sit(Game("gilbert", 5), GILBERT_5, switches=["hints", "worth"])
    hints = seat.server.do(seat.path.name, "advice")["hints"]
    browser.wait_for(f"document.querySelectorAll('.hint').length === {len(hints)}")
    chances = {hint["moves"][0]: hint["chance"]["value"] for hint in reversed(hints) if hint["moves"][0] != "draw"}
    assert len(chances) > 1
    for move, chance in chances.items():
        behind = round(100 * (hints[0]["chance"]["value"] - chance))
        assert worth_tag(browser, move) == (f"\N{MINUS SIGN}{behind}" if behind else "best")

    seat.sit(Game("gilbert", 5), [*LOOK, "KC:t7-down"], switches=["hints"])
    browser.wait_for("document.querySelectorAll('.hint').length === 4")
    assert "next line" in browser.text("hints")
    assert "next line" not in browser.find("#hints > li:last-child").text


def test_the_tutor_never_warns_of_the_first_hint_and_judges_a_clicked_line(seat, browser):
    seat.sit(Game("gilbert", 23), GILBERT_23, switches=["tutor"])
    best = seat.server.do(seat.path.name, "advice")["hints"][0]["moves"]
    for made, move in enumerate(best, 1):
        seat.make(move)
        seat.reaches(len(GILBERT_23) + made)
        wait_for_the_tutor(browser, made)
        assert not browser.is_on_screen("#tutor")

    seat.sit(Game("gilbert", 23), LOOK, switches=["tutor", "hints"])
    best, *_, worst = seat.server.do(seat.path.name, "advice")["hints"]
    behind = round(100 * (best["chance"]["value"] - worst["chance"]["value"]))
    assert len(worst["moves"]) > 1
    browser.wait_for("document.querySelector('.hint')")
    browser.click("hints > li:last-child .hint")
    browser.wait_for_text("tutor", f"That cost {behind} points")
    browser.click("tutor-back")
    assert seat.reaches(len(LOOK)) == LOOK


@pytest.fixture(scope="module")
def blunder(server, folder):
    """The moves of a game up to its costliest mistake, and the better line."""
    record_of(Game("gargantua", 3), ["draw"] * 10, "human").save(folder / "idle.json")
    review = server.do("idle.json", "review")
    number = review["mistakes"][0]
    return ["draw"] * number, review["judged"][number - 1]["better"]["moves"]


def test_the_tutor_offers_to_take_a_mistake_back(seat, browser, blunder):
    moves, _ = blunder
    seat.sit(Game("gargantua", 3), moves[:-1], PHONE, ["tutor"])
    seat.make(moves[-1])
    browser.wait_for_text("tutor", "points: take it back?")
    assert browser.is_on_screen("#tutor-back")
    browser.click("tutor-back")
    assert seat.reaches(len(moves) - 1) == moves[:-1]


def open_mistake(seat, moves, size=PHONE):
    seat.browser.open(f"{seat.server.address}review/idle.json#move-{len(moves)}", size)
    seat.browser.wait_for_text("cost", "This cost")


def retry(seat, moves):
    """Make the moves, each once the last has been graded."""
    browser = seat.browser
    for move in moves:
        browser.wait_for("document.querySelector('.live')")
        browser.value("document.getElementById('retry-words').prepend('Read: ')")
        seat.make(move)
        browser.wait_for("/^(Nothing|Best|Good|A )/.test(document.getElementById('retry-words').innerText)")
    return browser.text("retry-words")


def test_a_retry_has_the_reviews_verdicts_and_playing_on_keeps_its_moves(seat, browser, blunder, folder):
    moves, best = blunder
    saved = (folder / "idle.json").read_bytes()
    open_mistake(seat, moves)
    cost = re.search(r"[\d.]+ points", browser.text("cost"))[0]
    chance = re.search(r"\d+%", browser.text("chance"))[0]
    assert not browser.is_on_screen("#answer")
    browser.click("retry")
    assert re.match(rf"A (mistake|blunder). That costs {cost}", retry(seat, moves[-1:]))
    browser.click("retry-undo")
    browser.wait_for_text("retry-words", "Find a better move")
    assert browser.cards() == cards_in_sight(after(Game("gargantua", 3), moves[:-1]))
    assert retry(seat, best) == f"Best! That keeps a chance of {chance}."
    assert all(map(browser.is_on_screen, ["#table", "#seen", "#retry-leave", "#retry-play-on"]))
    assert "unseen" in browser.text("seen-stock")
    browser.click("retry-play-on")
    browser.wait_for("location.pathname.startsWith('/play/')")
    seat.path = folder / browser.value("location.pathname").rpartition("/")[2]
    assert seat.reaches(len(moves) - 1 + len(best)) == [*moves[:-1], *best]
    assert (folder / "idle.json").read_bytes() == saved


def test_a_retry_can_be_left_and_its_better_line_stepped_through(seat, browser, blunder):
    moves, best = blunder
    games = list(positions(after(Game("gargantua", 3), moves[:-1]), best))
    open_mistake(seat, moves, DESKTOP)
    for leave in (lambda: browser.press(ESCAPE), lambda: browser.click("retry-leave")):
        browser.click("retry")
        browser.wait_for("document.querySelector('.live')")
        leave()
        assert not browser.is_on_screen("#retrying") and not browser.is_on_screen("#answer")
    browser.click("retry")
    browser.click("retry-answer")
    for made, game in enumerate(games[:-1]):
        assert browser.text("heading").startswith(f"Better line, move {made + 1} of {len(best)}")
        assert browser.cards() == cards_in_sight(game)
        browser.click("next")
    assert len(browser.cards()) < len(cards_in_sight(games[-1])), "the card that the line turns stays face down"
    browser.click("line")
    assert browser.text("heading").startswith(f"Move {len(moves)} of")
    browser.press("b ")
    browser.wait_for_text("heading", "The line ends here")


def test_my_games_has_the_reviews_sum_of_mistakes(seat, browser, blunder):
    open_mistake(seat, blunder[0])
    points = re.search(r"Mistakes cost ([\d.]+) points", browser.text("summary"))[1]
    browser.open(f"{seat.server.address}games", PHONE)
    browser.wait_for("document.querySelector('.bars span')")
    assert f"mistakes cost {points}" in browser.find("li:has([title='idle.json'])").text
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
    browser.find("#deal-number").send_keys("6" + ENTER)
    browser.wait_for("document.getElementById('table')?.dataset.moves > 1")
    browser.click("run")
    assert browser.text("title") == "Gilbert, deal 6: greedy"
    assert GameRecord.load(folder / "gilbert-greedy-6.json").moves[:2] == tuple(
        map(str, played(load("greedy", "gilbert"), Game("gilbert", 6)).moves[:2])
    )
    assert browser.value("performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")
