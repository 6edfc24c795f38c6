"""The server's pages, in a real browser."""

import itertools
import re

import pytest
from browsing import DESKTOP, DOWN, ENTER, ESCAPE, PHONE, RIGHT, SIDEWAYS, UPRIGHT
from seating import LAST_CHOICE, cards_in_sight, lost_game, near_the_end

from solitaire_agents import load
from solitaire_env import VARIANTS, Game, GameRecord, Move
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training.coach import after, positions
from support import played

pytestmark = pytest.mark.slow


# Gilbert's deal 17 shows 6S 2H 7C AH 8S 2S 3S.
def test_cards_move_by_mouse(any_seat):
    check_cards_move(any_seat, DESKTOP)


def test_cards_move_by_finger(seat):
    check_cards_move(seat, PHONE)


def check_cards_move(seat, size):
    """By drag, double click and taps."""
    browser = seat.browser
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
        moves = seat.reaches(count)
        assert browser.cards() == cards_in_sight(after(Game("gilbert", 17), moves[:count]))
    browser.driver.refresh()
    assert len(seat.reaches(1)) == 5


def test_it_plays_by_keyboard_and_names_its_cards(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17))
    browser.press(RIGHT + DOWN + RIGHT * 3)
    assert browser.driver.switch_to.active_element.accessible_name == "Ace of hearts, column 4"
    browser.press(ENTER + "f")
    seat.reaches(1)
    assert browser.value("document.getElementById('voice').textContent").startswith(
        "Ace of hearts from column 4 to Ace pile of hearts. Column 4 turns up the "
    )
    assert browser.driver.switch_to.active_element.accessible_name == "Ace of hearts, Ace pile of hearts"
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


# For each card of a column, how far the foot of its rank lies under the next card, and the rank's size, in pixels.
RANKS = """[...document.querySelectorAll('.card[data-card][data-pile^=t]')].map((card) => {
    const box = card.getBoundingClientRect();
    const tops = [...document.querySelectorAll(`.card[data-pile=${card.dataset.pile}]`)]
        .map((other) => other.getBoundingClientRect().top).filter((top) => top > box.top);
    const inPixels = (name) => card.querySelector('text').getAttribute(name) * box.width / 100;
    return [box.top + inPixels('y') - Math.min(...tops, box.bottom), inPixels('font-size')];
})"""
CAPTIONS = "[...document.querySelectorAll('.label span, .place')].map(each => each.getBoundingClientRect().toJSON())"


@pytest.mark.parametrize(("size", "least_pixels"), [(UPRIGHT, 11), (SIDEWAYS, 15)])
@pytest.mark.parametrize("variant", ["gargantua", "batsford", "gilbert"])
def test_every_rank_and_caption_can_be_read_on_a_small_phone(seat, browser, variant, size, least_pixels):
    start = Game(variant, 7)
    moves = played(load("heuristic", variant), start).moves
    runs = [max(map(len, view_of(game).face_up)) for game in positions(start, moves)]
    seat.sit(start, moves[: runs.index(max(runs))], size)
    hidden, sizes = zip(*browser.value(RANKS), strict=True)
    assert max(hidden) < 0.5 and min(sizes) >= least_pixels
    for a, b in itertools.combinations(browser.value(CAPTIONS), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 0
    assert all(map(browser.is_on_screen, ["#table", "#undo", "#restart", "#finish", "#open-switches", "#open-help"]))


def test_the_help_opens_on_how_to_win(seat, browser):
    seat.sit(Game("gilbert", 17), size=UPRIGHT)
    browser.click("open-help")
    assert browser.is_on_screen("#help-heading") and browser.is_on_screen("#rules")
    assert browser.text("rules").startswith("You win when all 52 cards are on the foundations.")


def spoken(browser):
    return browser.value("document.getElementById('voice').textContent")


def test_a_slide_and_its_undoing_are_told_as_they_happened(seat, browser):
    start = Game("moving-left", 12)
    seat.sit(start)
    browser.press("12")
    assert seat.reaches(1) == ["5D:t1-t2"]
    slid, *_ = view_of(start).face_up[1]
    assert view_of(after(start, ["5D:t1-t2"])).face_up[0] == (slid, "5D")
    told = r"(Six of \w+) slides from column 2 to column 1. Now column 1: \1, Five of diamonds. Column 2 turns up the "
    assert re.match(told, spoken(browser))
    assert browser.driver.switch_to.active_element.accessible_name == "Five of diamonds, column 1"
    browser.click("undo")
    seat.reaches(0)
    assert re.match(
        r"Now at move 0. Six of \w+ from column 1 to column 2. Column 2 turns .* face down", spoken(browser)
    )
    assert browser.value("document.activeElement.dataset.name") == slid, "the disabled button gave up the focus"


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
    moved = {Move.parse(move).card for move in worst["moves"]} - {None}
    assert len(re.findall(r" to (?:column|Ace pile|King pile)|with \d more", spoken(browser))) >= len(moved) > 1
    browser.click("tutor-back")
    assert seat.reaches(len(LOOK)) == LOOK
    assert " to column " in spoken(browser)


@pytest.fixture(scope="module")
def blunder(table_server, table_folder):
    """The moves of a game up to its costliest mistake, and the better line."""
    record_of(Game("gargantua", 3), ["draw"] * 10, "human").save(table_folder / "idle.json")
    review = table_server.do("idle.json", "review")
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


def test_with_the_tutor_off_t_takes_nothing_back(seat, browser, blunder):
    moves, _ = blunder
    seat.sit(Game("gargantua", 3), moves[:-1], switches=["tutor"])
    seat.make(moves[-1])
    browser.wait_for_text("tutor", "take it back?")
    browser.click("switch-tutor")
    browser.press("td")
    assert seat.reaches(len(moves) + 1) == [*moves, "draw"]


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


def test_a_retry_has_the_reviews_verdicts_and_playing_on_keeps_its_moves(seat, browser, blunder):
    folder = seat.folder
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
    files = len(list(folder.glob("*.json")))
    browser.hold_answers()
    browser.click_at("#retry-play-on", times=2)
    browser.release_answers()
    browser.wait_for("location.pathname.startsWith('/play/')")
    assert seat.reaches(len(moves) - 1 + len(best)) == [*moves[:-1], *best]
    assert (folder / "idle.json").read_bytes() == saved
    assert len(list(folder.glob("*.json"))) == files + 1
    record = GameRecord.load(seat.path)
    assert (record.copied_from, record.copied_moves) == ("idle.json", len(moves) - 1)


def test_a_retry_or_a_review_that_fails_can_be_tried_again(seat, browser, blunder):
    moves, _ = blunder
    open_mistake(seat, moves, SIDEWAYS)
    browser.fail_once("retry")
    browser.click("retry")
    browser.wait_for_text("notice", "does not answer")
    browser.fail_once("worth")
    browser.click("notice-retry")
    browser.wait_for("document.querySelector('#seen-stock small')")
    seat.make(moves[-1])
    browser.wait_for_text("notice", "does not answer")
    browser.click("notice-retry")
    browser.wait_for_text("retry-words", "That costs")

    lost_game().save(seat.folder / "unreviewed.json")
    browser.open(f"{seat.server.address}games")
    browser.wait_for_text("review-all", "Review")
    browser.fail_once("review")
    browser.click("review-all")
    browser.wait_for_text("notice", "does not answer")
    browser.click("notice-dismiss")
    browser.wait_for("!document.getElementById('review-all').disabled")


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


def test_a_plainly_won_game_finishes_itself_and_waits_for_the_player(seat, browser):
    seat.sit(near_the_end())
    browser.value("!!(window.setTimeout = ((timer) => (work, delay) => timer(work, delay / 100))(setTimeout))")
    seat.make(LAST_CHOICE)
    browser.wait_for_text("ending", "You won!")
    assert GameRecord.load(seat.path).end().won
    assert browser.value("document.activeElement.id") == "ending-heading"
    browser.driver.execute_async_script("setTimeout(arguments[0], 30_000)")  # on the page's quickened clock
    browser.click("ending-review")
    browser.wait_for_text("heading", "Move 1 of 9")


def test_an_agent_is_watched_on_a_deal_by_number(seat, browser):
    seat.sit(Game("gilbert", 17))
    browser.press("n")
    browser.wait_for("document.querySelector('#deal-player option')")
    browser.find("#deal-player [value=greedy]").click()
    browser.find("#deal-number").send_keys("6" + ENTER)
    browser.wait_for("document.getElementById('table')?.dataset.moves > 1")
    browser.click("run")
    assert browser.text("title") == "Gilbert, deal 6: greedy"
    assert GameRecord.load(seat.folder / "gilbert-greedy-6.json").moves[:2] == tuple(
        map(str, played(load("greedy", "gilbert"), Game("gilbert", 6)).moves[:2])
    )
    assert browser.value("performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))")
