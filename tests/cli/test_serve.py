"""`solitaire serve`, asked over HTTP as its pages ask."""

import asyncio
import io
import json
import os
import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from browsing import serving
from seating import near_the_end

from solitaire_agents import load
from solitaire_cli.table.finishing import moves_straight_home
from solitaire_cli.web.worker import Worker
from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training.evaluation import shipped_verdicts
from support import played, position, wait_until, wander

pytestmark = pytest.mark.slow
pytest.importorskip("starlette")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "games"


@pytest.fixture(scope="module")
def server(folder):
    with serving("--folder", folder, "--agent", "greedy@moves=all") as started:
        yield started


def cards_in(answer):
    return set(re.findall(r"\b[2-9ATJQK][CDHS]\b", json.dumps(answer)))


def unseen_cards(game):
    """Of a game with one deck."""
    layout, view = game.layout(), view_of(game)
    face_down = [card for cards, count in zip(layout["tableau"], view.face_down, strict=True) for card in cards[:count]]
    return {*face_down, *layout["stock"]} - set(view.stock)


def test_every_move_is_on_disk_when_it_is_answered(server, folder):
    name = server.deal("gilbert", 17)
    steps = [
        ("play", {"moves": ["AH:t4-up"]}, 1),
        ("play", {"moves": ["draw"]}, 2),
        ("undo", {}, 1),
        ("redo", {}, 2),
        ("undo", {"to": 0}, 0),
        ("redo", {}, 1),
    ]
    for action, body, count in steps:
        assert server.do(name, action, **body)["moves"] == count
        assert GameRecord.load(folder / name).moves == ("AH:t4-up", "draw")[:count]
    assert "8S takes a red Seven" in server.do(name, "play", 400, moves=["7C:t3-t5"])["error"]


def test_the_terminal_and_the_browser_take_turns_on_one_file(server, folder, solitaire, monkeypatch):
    name = server.deal("gilbert", 18)
    revision = server.do(name, "play", moves=["draw"])["revision"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("d\n"))
    solitaire("play", folder / name)
    server.ask(f"games/{name}/play", {"revision": revision, "moves": ["draw"]}, 409)
    assert server.do(name, "play", moves=["draw"])["moves"] == len(GameRecord.load(folder / name).moves) == 3


def test_of_tabs_that_move_at_once_only_one_does(server, folder):
    name = server.deal("gargantua", 1)
    body = {"revision": server.ask(f"games/{name}")["revision"], "moves": ["draw"]}
    with ThreadPoolExecutor(6) as tabs:
        statuses = tabs.map(lambda _: server.request(f"/api/games/{name}/play", body)[0], range(6))
    assert sorted(statuses) == [200, *[409] * 5]
    assert GameRecord.load(folder / name).moves == ("draw",)


def test_no_answer_names_an_unseen_card(server):
    name, game = server.deal("gilbert", 19), Game("gilbert", 19)
    start = server.ask(f"games/{name}")
    for move in played(load("heuristic", "gilbert"), game).moves[:12]:
        answers = [server.do(name, "retry", moves=[str(move)]), server.do(name, "worth", moves=[str(move)])]
        assert not cards_in(answers) & unseen_cards(game)
        game.play(move)
        state = server.do(name, "play", moves=[str(move)])
        assert cards_in(state) and not cards_in(state) & unseen_cards(game)
    answers = [server.do(name, "advice"), server.do(name, "review"), server.ask("games")]
    assert not cards_in(answers) & unseen_cards(game)
    for action in ("retry", "worth"):  # the refusal of a second move would tell what the first had turned
        body = {"revision": start["revision"], "moves": ["draw", "KS:w-up"]}
        assert "ends with the move that shows" in server.ask(f"games/{name}/{action}", body, 400)["error"]


@pytest.mark.parametrize(("agent", "deal"), [("heuristic", 3), ("greedy@moves=all", 4)])
def test_a_watched_agent_plays_the_game_that_it_is_scored_on(server, folder, agent, deal):
    variant = "klondike:columns=4"
    name = server.deal(variant, deal, agent=agent)
    expected = tuple(map(str, played(load(agent, variant), Game(variant, deal)).moves))
    for _ in range(min(len(expected), 40)):
        state = server.do(name, "step")
    assert GameRecord.load(folder / name).moves == expected[:40]
    taken = server.do(name, "branch", moves=state["moves"])
    assert (taken["player"], taken["table"]) == (f"{agent}, then human", state["table"])


@pytest.mark.parametrize("variant", ["gilbert", "harp"])
def test_a_winnable_deal_is_one_that_the_solver_has_won(variant, server, folder):
    verdicts = shipped_verdicts(VARIANTS[variant]).verdicts
    names = [server.ask("games", {"variant": variant, "winnable": True})["name"] for _ in range(40)]
    assert {verdicts[int(re.search(r"\d+", name)[0])] for name in names} == {"winnable"}
    for name in set(names):  # other tests deal by number
        (folder / name).unlink()


def test_a_deal_in_play_cannot_be_watched(server):
    watched, name = server.deal("gilbert", 20, agent="greedy"), server.deal("gilbert", 20)
    server.do(name, "play", moves=["draw"])
    body = {"variant": "gilbert", "deal": "20", "agent": "greedy"}
    for refusal in (server.ask("games", body, 400), server.do(watched, "step", 400)):
        assert "still playing this deal" in refusal["error"]
    server.do(name, "review")
    server.ask("games", body)


def test_a_game_whose_cards_go_straight_home_finishes_itself(server, folder):
    record_of(near_the_end(), [], "human").save(folder / "end.json")
    state = server.do("end.json", "play", moves=["KC:t1-t5"])
    assert (state["standing"]["name"], len(state["frames"])) == ("won", 9)
    assert server.do("end.json", "undo")["moves"] == 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_win_straight_home_is_a_win_and_needs_no_unseen_card(variant):
    for game in wander(variant, 1, 30):
        assert not moves_straight_home(game)
    rules = VARIANTS[variant]
    kings = ["KC QD", "KD QC", "KH QS", "KS QH"]
    tops = [f"J{suit}" for suit in "CDHS"] + [f"K{suit}" for suit in "CDHS" if rules.decks == 2]
    game = position(variant, *kings, foundations={"up": tops})
    for move in moves_straight_home(game):
        game.play(move)
    assert game.won


def test_the_list_adds_up_mistakes_by_kind_and_passes_over_other_files(server, folder):
    (folder / "notes.json").write_text("[1, 2]")
    record_of(Game("gargantua", 3), ["draw"] * 10, "human").save(folder / "idle.json")
    review = server.do("idle.json", "review")
    listed = server.ask("games")
    row = next(game for game in listed["games"] if game["name"] == "idle.json")
    mistakes = [review["judged"][number - 1] for number in review["mistakes"]]
    assert mistakes and set(row["lost"]) == {move["kind"] for move in mistakes} <= {k["kind"] for k in listed["kinds"]}
    assert sum(row["lost"].values()) == pytest.approx(100 * sum(move["loss"][0] for move in mistakes), abs=0.1)
    assert "notes.json" not in [game["name"] for game in listed["games"]]
    for stored in (folder / ".reviews").iterdir():
        stored.write_text(stored.read_text()[:50])
    assert server.do("idle.json", "review") == review


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:{port}"}, 200),
        ({"Host": "[::1]:{port}"}, 200),
        ({"Host": "other.invalid:{port}"}, 403),
        ({"Host": "127.0.0.1.other.invalid"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(server, headers, status):
    headers = {name: value.format(port=server.port) for name, value in headers.items()}
    assert server.request("/api/offer", **headers)[0] == status


def test_beyond_loopback_a_token_is_needed():
    from starlette.responses import Response

    from solitaire_cli.web.server import Guard, token_for

    def answer(query="", cookie=""):
        sent = []

        async def send(message):
            sent.append(message)

        headers = [(b"host", b"192.0.2.1:80"), (b"cookie", cookie.encode())]
        scope = {"type": "http", "headers": headers, "query_string": query.encode(), "server": ("192.0.2.1", 80)}
        asyncio.run(Guard(Response(), "192.0.2.1", token)(scope, None, send))
        return sent[0]["status"], dict(sent[0]["headers"]).get(b"set-cookie", b"").decode().partition(";")[0]

    token = token_for("0.0.0.0")
    assert (token_for("127.0.0.1"), token_for("::1")) == (None, None)
    status, cookie = answer(f"token={token}")
    assert (status, answer(cookie=cookie)[0]) == (303, 200)
    assert answer() == answer("token=%C3%A9") == answer(cookie=cookie + "x") == (403, "")


def test_only_the_folders_own_files_are_opened(server, folder):
    outside = folder.parent / "outside.json"
    record_of(Game("gilbert", 1), ["draw"], "human").save(outside)
    (folder / "link.json").symlink_to(outside)
    (folder / "gilbert-21.json").symlink_to(folder.parent / "new.json")
    for name in ("..%2Foutside.json", "link.json", "%00.json", "x" * 300 + ".json"):
        server.ask(f"games/{name}", status=404)
    assert server.request("/static/../server.py")[0] == 404
    assert server.deal("gilbert", 21) == "gilbert-21-2.json"
    assert sorted(path.name for path in folder.parent.iterdir()) == ["games", "outside.json"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"variant": "gilbrt"}, 400, "Did you mean 'gilbert'"),
        ({"variant": "gilbert", "deal": "-1"}, 400, "not a deal number"),
        ({"variant": "gilbert", "deal": "9" * 20}, 400, "deal number must be"),
        ({"variant": "gilbert", "agent": "mine:policy"}, 400, "agent"),
        ({"variant": "bisley"}, 400, "Bisley is not offered"),
        ({"variant": "gilbert:draw=2", "winnable": True}, 400, "Untick"),
        ({"variant": ["gilbert"]}, 400, "must be a str"),
        ({"variant": "x" * 40_000}, 413, "at most 32,000 bytes"),
        ("variant=gilbert", 415, "Send JSON"),
    ],
)
def test_a_bad_request_is_told_why(server, body, status, words):
    assert words in server.ask("games", body, status)["error"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("gilbrt", "Did you mean 'gilbert'"),
        ("missing.json", "Cannot read missing.json"),
        ("--deal 3", "--deal needs a variant"),
        ("--agent gredy", "Did you mean 'greedy'"),
        ("--port 70000", "--port must be"),
        ("--port {taken}", "is taken"),
    ],
)
def test_bad_arguments_are_one_line_and_write_nothing(solitaire, arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as other:
        arguments = arguments.format(taken=other.getsockname()[1])
        status, _, errors = solitaire("serve", "--port", 0, "--no-browser", *arguments.split())
    assert (status, errors.count("\n"), words in errors, list(tmp_path.iterdir())) == (2, 1, True, [])


def test_without_the_extra_there_is_one_line(solitaire, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    status, _, errors = solitaire("serve")
    assert (status, errors.count("\n"), "pip install '.[web]'" in errors) == (2, 1, True)


def test_a_kill_loses_no_move_and_leaves_no_process(tmp_path):
    record_of(Game("gilbert", 17), ["draw"], "human").save(tmp_path / "mine.json")
    with serving(tmp_path / "mine.json") as server:
        assert server.request("/")[1]["location"] == "/play/mine.json"
        server.do("mine.json", "play", moves=["draw"])
        children = psutil.Process(server.process.pid).children()
        server.process.kill()

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))
    assert children and GameRecord.load(tmp_path / "mine.json").moves == ("draw", "draw")


def think_for_ever(progress):
    while True:
        progress(0.5)
        time.sleep(0.01)


def crash(_):
    os._exit(1)


def process_id(_):
    return os.getpid()


def test_the_worker_drops_a_cancelled_job_and_outlives_a_crash():
    async def scene(worker):
        first = await worker.run(process_id)
        thinking = asyncio.ensure_future(worker.run(think_for_ever))
        while not worker.share_done:
            await asyncio.sleep(0.01)
        thinking.cancel()
        assert await worker.run(process_id) == first
        with pytest.raises(InputError, match="Ask again"):
            await worker.run(crash)
        assert await worker.run(process_id) != first

    worker = Worker()
    try:
        asyncio.run(asyncio.wait_for(scene(worker), 300))
    finally:
        worker.stop()
