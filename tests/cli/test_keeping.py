"""No game is destroyed, each counts once, and the same command comes back to the one in progress."""

import dataclasses
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import serving
from seating import WIN, Seat, lost_game, near_the_end

from solitaire_cli.table.played import continuation
from solitaire_cli.web.site import open_site
from solitaire_env import Game, GameRecord
from solitaire_env.bisley import BisleyGame
from solitaire_env.formats import record_of
from solitaire_training import review

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released" / "0.3.0"
# The command as it is on an address beyond loopback, which a test must not listen on.
WITH_A_TOKEN = """
from solitaire_cli import main
from solitaire_cli.web import server

token_for = server.token_for
server.token_for = lambda _: token_for("0.0.0.0")
main.run()
"""


def test_a_restart_keeps_the_earlier_try_and_one_click_brings_it_back(any_seat):
    seat, browser = any_seat, any_seat.browser
    moves = ["AH:t4-up", "draw", "draw"]
    seat.sit(Game("gilbert", 17), moves)
    first = seat.path
    browser.click("restart")
    assert seat.reaches(0) == moves
    browser.click("bring-back")
    seat.reaches(3)
    browser.click("restart")
    browser.press("d")
    assert (seat.reaches(1), list(GameRecord.load(first).moves)) == (["draw"], moves)
    browser.click("bring-back")
    assert (seat.reaches(3), seat.path) == (moves, first)


@pytest.mark.parametrize("kind", ["won", "lost", "an agent's"])
def test_going_back_in_a_closed_game_is_looking_and_a_move_starts_a_continuation(seat, browser, kind):
    record = record_of(near_the_end(), WIN, "human") if kind == "won" else lost_game()
    moves = record.moves[:30] if kind == "an agent's" else record.moves
    seat.sit(record.start(), moves, player="greedy" if kind == "an agent's" else "human")
    source, saved = seat.path, seat.path.read_bytes()
    browser.press("uu")
    seat.reaches(len(moves) - 2)
    assert seat.server.do(source.name, "restart")["moves"] == 0
    seat.server.do(source.name, "redo")
    browser.driver.refresh()
    seat.reaches(1)
    assert not seat.new_files()
    seat.make(moves[1])
    browser.wait_for(f"!location.pathname.endsWith('/{source.name}')")
    (made,) = seat.new_files()
    assert (made.copied_from, made.copied_moves, made.moves[:2]) == (source.name, 1, moves[:2])
    assert made.player == ("greedy, then human" if kind == "an agent's" else "human")
    assert source.read_bytes() == saved


def save_in_order(folder, **records):
    for age, (name, record) in enumerate(reversed(records.items()), 1):
        record.save(folder / f"{name}.json")
        os.utime(folder / f"{name}.json", (10**9 - age,) * 2)


def going_on(record, name, copied):
    return dataclasses.replace(continuation(record, f"{name}.json", copied), moves=record.moves)


def test_my_games_counts_each_result_once_for_whoever_reached_it(browser, tmp_path):
    won = record_of(near_the_end(), WIN, "human")
    agents = dataclasses.replace(won, player="greedy")
    save_in_order(
        tmp_path,
        won=won,
        lost=lost_game(),
        lost_again=going_on(lost_game(), "lost", 0),
        copied=going_on(won, "won", len(WIN)),
        won_again=going_on(won, "won", 3),
        agents=agents,
        taken_over=going_on(agents, "agents", 3),
        left=dataclasses.replace(lost_game(), moves=lost_game().moves[:9]),
        bisley=record_of(BisleyGame(1), BisleyGame(1).legal_moves()[:1], "human"),
    )
    with serving("--folder", tmp_path) as server:
        results = {game["name"].removesuffix(".json"): game["result"] for game in server.ask("games")["games"]}
        browser.open(f"{server.address}games")
        browser.wait_for_text("totals", "You have won 1 of 3 finished games. That leaves out 2 continuations")
        assert "from move 3 of won.json" in browser.text("game-rows")
        assert server.ask("games/lost.json")["standing"]["isOver"]
        assert "Bisley is not offered" in server.ask("games/bisley.json", status=400)["error"]
    wins = dict.fromkeys(["won", "won_again", "agents", "taken_over"], "won")
    assert results == wins | {"lost": "lost", "lost_again": "lost", "left": "unfinished"}


def test_copied_mistakes_count_only_in_the_game_that_they_were_made_in():
    record = record_of(Game("gargantua", 3), ["draw"] * 10, "human")
    numbers = sorted(move.number for move in review(record).mistakes)
    later = review(going_on(record, "first", numbers[0]))
    assert sorted(move.number for move in later.mistakes) == numbers[1:] != []
    assert f"goes on from move {numbers[0]} of another game" in later.summary


def test_the_same_command_comes_back_to_the_game_in_progress(tmp_path):
    folder = tmp_path / "games"
    shutil.copy(RELEASED / "deal.txt", tmp_path)
    shutil.copy(RELEASED / "record.json", tmp_path)
    shutil.copy(RELEASED / "records" / "batsford-greedy-0.json", tmp_path)
    commands = [("gilbert", 17), ("harp", None), *((str(path), None) for path in sorted(tmp_path.iterdir()))]
    for target, deal in commands:
        site = open_site(target, None, deal, folder, [])
        table = site.folder.table(site.first_game())
        for is_restart in (False, True):
            if is_restart or table.standing.is_over:
                table.restart()
            table.play(table.game.legal_moves()[:1])
            site.folder.save(table)
            os.utime(table.file.path, (10**10 + len(site.folder.names()),) * 2)  # some file systems count in seconds
            for again in ((target, None, deal), (None, None, None)):
                assert open_site(*again, folder, []).first_game() == table.file.path.name
    assert (tmp_path / "record.json").read_bytes() == (RELEASED / "record.json").read_bytes()


def test_a_saved_game_leads_to_its_later_try_and_a_finished_deal_is_dealt_anew(tmp_path):
    first = record_of(Game("gilbert", 18), ["draw"] * 2, "human")
    save_in_order(tmp_path, first=first, second=going_on(first, "first", 0), lost=lost_game())
    assert open_site(str(tmp_path / "first.json"), None, None, None, []).first_game() == "second.json"
    assert open_site("gilbert", None, 17, tmp_path, []).first_game() == "gilbert-17.json"


def test_with_a_token_a_game_and_its_earlier_try_outlast_a_quiet_stop(browser, tmp_path):
    save_in_order(tmp_path, long=lost_game())
    arguments = ("gilbert", "--deal", 17, "--host", "127.0.0.1", "--folder", tmp_path)
    options = {"program": [sys.executable, "-c", WITH_A_TOKEN], "stderr": subprocess.PIPE}
    with serving(*arguments, **options) as server:
        seat = Seat(browser, server, tmp_path)
        assert server.request("/api/games")[0] == 403
        browser.open(server.address)
        seat.reaches(0)
        browser.press("4fdd")
        seat.reaches(3)
        browser.click("restart")
        browser.press("d")
        seat.reaches(1)
        browser.driver.refresh()
        assert seat.reaches(1) == ["draw"]

        browser.open(f"http://127.0.0.1:{server.port}/review/long.json")
        browser.wait_for("document.getElementById('progress').value > 0")
        server.process.send_signal(signal.SIGINT)
        browser.wait_for_text("notice", "Your moves are saved")
        errors = list(server.process.stderr)
        assert (errors, server.process.wait()) == ([], 0)

    with serving(*arguments, port=server.port, program=options["program"]) as again:
        browser.driver.refresh()
        assert "with its token" in browser.value("document.body.innerText")
        browser.open(again.address)
        assert seat.reaches(1) == ["draw"]
        browser.click("bring-back")
        assert seat.reaches(3) == ["AH:t4-up", "draw", "draw"]
        browser.open("about:blank")


def test_the_terminal_leaves_a_lost_game_as_it_is(solitaire, monkeypatch, tmp_path):
    lost_game().save(tmp_path / "lost.json")
    moves = lost_game().moves
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"u3\n{moves[-3]}\n"))
    assert "lost.json stays as it is" in solitaire("play", tmp_path / "lost.json")[1]
    assert GameRecord.load(tmp_path / "lost.json") == lost_game()
    made = GameRecord.load(tmp_path / "gilbert-17.json")
    assert (made.moves, made.copied_moves) == (moves[:-2], len(moves) - 3)
