"""An input acts once, on the position that the player saw, however slow the server is."""

import psutil
import pytest
from browsing import SIDEWAYS, UPRIGHT
from seating import WIN, near_the_end

from solitaire_agents import load
from solitaire_env import Game, GameRecord
from solitaire_training.evaluation.winnability import winnable_deals
from support import played, wait_until

pytestmark = pytest.mark.slow

CONTROLS = "[...document.querySelectorAll('#controls button')].map(each => each.getBoundingClientRect().toJSON())"


def test_quick_keys_are_all_kept(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gargantua", 3))
    browser.hold_answers()
    browser.press("1f7f93")
    browser.release_answers()
    assert seat.reaches(3) == ["AS:t1-up", "AS:t7-up", "8H:t9-t3"]


def test_quick_picks_are_kept_but_not_one_of_a_card_that_has_gone(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17))
    browser.hold_answers()
    browser.drag("AH", "t4", "up")
    browser.drag("AH", "t4", "t3")
    browser.tap("t2", "2H")
    browser.tap("t7", "3S")
    browser.tap("stock", times=2)
    browser.release_answers()
    assert seat.reaches(4) == ["AH:t4-up", "2H:t2-t7", "draw", "draw"]


def test_a_hint_that_is_clicked_again_is_played_once(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17), switches=["hints"])
    browser.wait_for("document.querySelector('.hint')")
    browser.hold_answers()
    browser.click_at(".hint", times=2)
    browser.value("document.querySelector('.hint').click()")  # as a phone sends it, with no count of clicks
    browser.press("4f")
    browser.release_answers()
    browser.wait_for("document.querySelector('.spot[data-place=up][data-name=AH]')")
    assert seat.reaches(2) == ["draw", "AH:t4-up"]


def test_finish_and_take_over_act_once_and_no_control_moves(seat, browser):
    seat.sit(near_the_end(), WIN, UPRIGHT)
    places = browser.value(CONTROLS)
    browser.click("undo")
    seat.reaches(len(WIN) - 1)
    assert browser.find("#finish").is_enabled() and browser.value(CONTROLS) == places
    browser.hold_answers()
    browser.click_at("#finish", times=2)
    browser.release_answers()
    assert seat.reaches(len(WIN)) == WIN
    assert (len(seat.new_files()), browser.text("message"), browser.value(CONTROLS)) == (1, "", places)

    seat.sit(Game("gilbert", 31), ["draw"], player="greedy")
    browser.hold_answers()
    browser.click_at("#take-over", times=2)
    browser.release_answers()
    browser.wait_for("document.getElementById('title')?.innerText === 'Gilbert, deal 31'")
    assert [record.player for record in seat.new_files()] == ["greedy, then human"]


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS])
def test_a_tap_beside_the_coachs_sheet_only_closes_it(seat, browser, size):
    seat.sit(Game("gilbert", 17), ["draw"], size)
    for beside in (".spot[data-place=stock]", "#restart"):
        browser.click("open-switches")
        assert browser.is_on_screen("#switches")
        browser.click_at(beside)
        browser.wait_for("!document.getElementById('switches').open")
    browser.press("4f")
    browser.wait_for("document.querySelector('.spot[data-place=up][data-name=AH]')")
    assert seat.reaches(2) == ["draw", "AH:t4-up"]


def test_f_only_sends_home_and_a_double_click_sends_a_held_card(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17))
    browser.press("2f")
    browser.wait_for_text("message", "Not there")
    browser.press("4")
    browser.tap("t4", "AH", times=2)
    assert seat.reaches(1) == ["AH:t4-up"]


def test_keys_work_under_a_cyrillic_layout(seat, browser):
    def press(**key):
        browser.value(
            "document.body.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))", key | {"bubbles": True}
        )

    seat.sit(Game("gilbert", 17))
    press(key="\N{CYRILLIC SMALL LETTER VE}", code="KeyD")
    assert seat.reaches(1) == ["draw"]
    press(key="\N{CYRILLIC SMALL LETTER YA}", code="KeyZ", ctrlKey=True)
    assert seat.reaches(0) == []


def test_back_shows_the_position_as_it_is(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17))
    browser.press("dd")
    seat.reaches(2)
    browser.find("a[href='/games']").click()
    browser.wait_for("document.querySelector('#game-rows li')")
    seat.server.do(seat.path.name, "play", moves=["draw"])
    browser.driver.back()
    seat.reaches(3)
    browser.press("d")
    assert (seat.reaches(4), browser.text("message")) == (["draw"] * 4, "")
    assert seat.server.request(f"/api/games/{seat.path.name}")[1]["Cache-Control"] == "no-store"


def test_inputs_for_a_position_that_has_gone_are_dropped(seat, browser):
    seat.sit(Game("gilbert", 17))
    browser.hold_answers()
    seat.server.do(seat.path.name, "play", moves=["AH:t4-up"])
    browser.press("ddd")
    browser.release_answers()
    browser.wait_for_text("message", "moved on in another tab")
    browser.press("2f")
    assert seat.reaches(2) == ["AH:t4-up", "2H:t2-up"]


def test_a_server_that_hangs_is_shown_and_clicks_do_not_pile_up(any_seat):
    seat, browser = any_seat, any_seat.browser
    seat.sit(Game("gilbert", 17))
    browser.press("d")
    seat.reaches(1)
    server = psutil.Process(seat.server.process.pid)
    server.suspend()
    try:
        browser.press("d")
        browser.wait_for_text("notice", "slow to answer")
        browser.tap("stock", times=3)
        browser.click("notice-retry")
    finally:
        server.resume()
    seat.reaches(2)
    browser.wait_for("document.getElementById('notice').hidden")
    browser.press("4f")
    assert seat.reaches(3) == ["draw", "draw", "AH:t4-up"]


def test_a_move_that_fails_can_be_tried_again(seat, browser):
    seat.sit(Game("gilbert", 17), size=UPRIGHT)
    browser.fail_once("play")
    browser.drag("AH", "t4", "up")
    browser.wait_for_text("notice", "does not answer")
    browser.click("notice-retry")
    assert seat.reaches(1) == ["AH:t4-up"]


def test_the_controls_and_the_coach_answer_while_an_agent_thinks(seat, browser):
    home = seat.folder.parent
    seat.sit(Game("gilbert", 32), ["draw"] * 2, switches=["chance"], player="slow:policy")
    browser.click("run")
    wait_until((home / "asked").exists)
    browser.click("undo")
    seat.reaches(1)
    best = seat.server.do(seat.path.name, "advice")["hints"][0]
    browser.wait_for_text("chance", f"{best['chance']['value']:.0%}")
    browser.click("hint")
    browser.wait_for("document.querySelector('.hint')")
    browser.click("switch-chance")
    browser.click("undo")
    seat.reaches(0)
    assert browser.value("document.getElementById('chance').textContent") == "…", "no figure of another position"
    (home / "go").touch()
    browser.press("rrr")
    assert len(seat.reaches(3)) == 3


def open_dialog(seat):
    seat.sit(Game("gilbert", 17))
    seat.browser.press("n")
    seat.browser.wait_for("document.querySelector('#deal-player option')")


def test_your_agent_is_watched_under_a_name_of_its_own(seat, browser):
    open_dialog(seat)
    assert {"Watch ppo", "Watch ppo (yours)"} <= set(browser.text("deal-player").splitlines())
    name = seat.server.deal("gilbert", 33, agent="ppo (yours)")
    for _ in range(30):
        seat.server.do(name, "step")
    games = [played(load(agent, "gilbert"), Game("gilbert", 33)) for agent in (seat.folder.parent / "ppo", "ppo")]
    yours, shipped = (tuple(map(str, game.moves[:30])) for game in games)
    assert GameRecord.load(seat.folder / name).moves == yours != shipped


def test_the_dialog_deals_winnable_deals_only_and_remembers_that(seat, browser):
    open_dialog(seat)
    browser.click("deal-winnable")
    browser.hold_answers()
    browser.click_at("#deal", times=2)
    browser.release_answers()
    browser.wait_for("location.pathname.startsWith('/play/gilbert') && document.querySelector('.spot')")
    (record,) = seat.new_files()
    assert record.deal in winnable_deals("gilbert")
    browser.press("n")
    browser.wait_for("document.getElementById('deal-winnable').checked")
    browser.find("#deal-number").send_keys("10")
    assert not browser.find("#deal-winnable").is_enabled()
