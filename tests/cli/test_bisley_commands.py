"""The commands that play Bisley, and those that refuse it."""

import io
import json

import pytest

from solitaire_agents import Agent, Policy, load, solve
from solitaire_cli.terminal.typed_moves import bisley_move_meant
from solitaire_env import GameRecord, InputError
from solitaire_env.bisley import BisleyGame
from solitaire_env.formats import read_game_file, record_of
from solitaire_training import compare, evaluate

WINNABLE_DEAL = next(deal for deal in range(9) if solve(BisleyGame(deal)).moves)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_deal_is_written_and_solved_from_its_file(solitaire, tmp_path, form):
    assert solitaire("deal", "bisley", WINNABLE_DEAL, "--format", form, "--out", "deal")[0] == 0
    game = read_game_file(tmp_path / "deal").game
    assert game.layout() == BisleyGame(WINNABLE_DEAL).layout()
    verdict, _, *moves = solitaire("solve", "deal")[1].splitlines()
    for move in moves:
        game.play(move)
    assert (verdict, game.won) == ("winnable", True)


def test_a_typed_deal_needs_no_foundations_and_an_error_names_its_line(solitaire, tmp_path):
    columns = [
        f"Column {index}: {', '.join(cards).lower()}"
        for index, cards in enumerate(BisleyGame(1).layout()["tableau"], 1)
    ]
    (tmp_path / "typed.txt").write_text("\r\n".join(columns), encoding="utf-16")
    assert solitaire("solve", "typed.txt", "--variant", "bisley")[1] == solitaire("solve", "bisley", "--deal", 1)[1]
    (tmp_path / "typed.txt").write_text("\n".join([*columns[:12], columns[12] + " 1x"]))
    assert "line 13" in solitaire("solve", "typed.txt", "--variant", "bisley")[2]


def test_a_game_is_saved_taken_up_again_and_finished(solitaire, tmp_path, monkeypatch):
    first, second = solve(BisleyGame(WINNABLE_DEAL)).moves[:2]
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{first}\n{second}\nu\nnonsense\nhint\nq\n"))
    _, output, _ = solitaire("play", "bisley", "--deal", WINNABLE_DEAL)
    saved = tmp_path / f"bisley-{WINNABLE_DEAL}.json"
    assert f"can be won: {second}" in output and "is no move or command" in output
    assert GameRecord.load(saved).moves == (str(first),)
    monkeypatch.setattr("sys.stdin", io.StringIO("finish\n"))
    assert "You won" in solitaire("play", saved)[1]
    assert GameRecord.load(saved).end().won
    assert "Bisley is not offered" in solitaire("review", saved)[2]


class FirstUseful(Agent):
    def choose(self, game):
        return min(game.useful_moves(), key=game.action, default=None)


def test_every_kind_of_agent_plays_bisley_through_evaluate():
    policy = Policy(lambda observation, mask: mask.argmax())
    by_policy, by_choice = (evaluate(agent, "bisley", 5).games for agent in (policy, FirstUseful("mine", "bisley")))
    assert [game.cards_home for game in by_policy] == [game.cards_home for game in by_choice]
    assert policy.choose(BisleyGame(0)) == FirstUseful("mine", "bisley").choose(BisleyGame(0))
    greedy = load("greedy", "bisley")
    game = BisleyGame(4)
    while move := greedy.choose(game):
        game.play(move)
    assert game.foundation_cards == compare(["greedy"], "bisley", 5).evaluations["greedy"].games[4].cards_home
    with pytest.raises(InputError, match="Choose from: random, greedy, solver"):
        evaluate("planner", "bisley", 1)


def test_moves_can_be_typed_in_several_ways():
    foundations = {"up": ["2C", "KD", "KH", "KS"], "down": ["8C"]}
    tableau = [["3C", "5C"], ["4C"], ["7C"]] + [[]] * 9 + [["6C"]]
    game = BisleyGame.from_layout({"tableau": tableau, "foundations": foundations})
    typed = {"4c": "4C:t2-t1", "5c 13": "5C:t1-t13", "5c on 4c": "5C:t1-t2", "13 1": "6C:t13-t1", "7c": "7C:t3-down"}
    assert {text: str(bisley_move_meant(game, text)) for text in typed} == typed
    for text, reason in {"5c": "Say where", "3c": "not a column's top", "4c f": "to a foundation"}.items():
        with pytest.raises(InputError, match=reason):
            bisley_move_meant(game, text)


@pytest.mark.slow
def test_compare_takes_outside_policies_and_the_solver_reaches_the_ceiling(solitaire, tmp_path):
    (tmp_path / "bisley_policies.py").write_text("def first(observation, mask):\n    return mask.argmax()\n")
    agents = "greedy,solver,bisley_policies:first"
    status, output, _ = solitaire(
        "compare", "bisley", "--agents", agents, "--deals", 8, "--json", "out.json", "--records", "games"
    )
    results = json.loads((tmp_path / "out.json").read_text())
    assert (status, "Ceiling" in output) == (0, True)
    assert results["agents"]["solver"]["share_of_winnable"]["value"] == 1
    assert len(results["games"]) == len(list((tmp_path / "games").iterdir())) == 24
    for game in results["games"][16:]:
        end = GameRecord.load(tmp_path / f"games/bisley-bisley-policies-first-{game['deal']}.json").end()
        assert (end.won, end.foundation_cards) == (game["won"], game["cards_home"])


def test_a_pool_of_winnable_deals_feeds_the_env(solitaire):
    import gymnasium

    assert solitaire("solve", "bisley", "--deals", "20000:20005", "--pool", "pool.json")[0] == 0
    _, info = gymnasium.make("solitaire_env:Bisley-v0", deals="pool.json").reset(seed=0)
    assert solve(BisleyGame(info["deal"])).verdict == "winnable"


@pytest.mark.parametrize(
    "words",
    [
        "train bisley --out run",
        "tune bisley --out weights.json",
        "hint bisley --deal 1",
        "follow bisley",
        "replay bisley --out game.html",
        "replay bisley --agent greedy --out game.html",
        "study bisley --never to_up",
        "dataset bisley",
        "serve bisley --no-browser",
    ],
)
def test_every_other_command_refuses_it_in_one_line(solitaire, words):
    if words.startswith("serve"):
        pytest.importorskip("starlette")  # without the extra, it asks for that first
    status, _, errors = solitaire(*words.split())
    assert (status, errors.count("\n"), "Bisley is not offered" in errors) == (2, 1, True)


@pytest.mark.parametrize(
    "words", ["hint FILE", "follow FILE", "review FILE", "replay FILE --out x.gif", "serve FILE --no-browser --port 0"]
)
@pytest.mark.parametrize("name", ["record.json", "deal.txt"])
def test_every_other_command_refuses_its_files_in_one_line(solitaire, words, name):
    if words.startswith("serve"):
        pytest.importorskip("starlette")
    record_of(BisleyGame(1), [], "human").save("record.json")
    solitaire("deal", "bisley", 1, "--out", "deal.txt")
    status, _, errors = solitaire(*words.replace("FILE", name).split())
    assert (status, errors.count("\n"), "Bisley is not offered" in errors) == (2, 1, True)


def test_the_session_has_the_other_games_commands_but_no_stock(solitaire, monkeypatch):
    first = solve(BisleyGame(WINNABLE_DEAL)).moves[0]
    typed = f"\nhelp\nd\nstock\nhint d\nhint {first}\n{first}\nsave mine.json\nnew 3\nq\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    status, output, _ = solitaire("play", "bisley", "--deal", WINNABLE_DEAL)
    assert (status, GameRecord.load("mine.json").moves) == (0, (str(first),))
    assert f"can be won: {first}" in output
    assert "bisley, deal 3: 4 of 52 home" in output


def test_the_solver_refuses_the_options_that_it_lacks(solitaire):
    for deals in ("--deal", "--deals"):
        assert "Leave out those options" in solitaire("solve", "bisley", deals, 1, "--moves", "useful")[2]
