"""Rules of thumb: their features against the plain model, their text, and the games that they change."""

import re
import warnings

import numpy as np
import pytest

from plain_rules import DECK, PlainGame, builds_on, rank
from solitaire_agents import Agent, forbid, load, prefer
from solitaire_agents.maxims.conditions import card_moves, plain_draw
from solitaire_agents.maxims.narrowing import TRAIT_VALUES, TRAITS, describe_traits
from solitaire_env import Game, GameBatch, InputError
from solitaire_env.engine.lowlevel import entry
from solitaire_env.game import make_setup, pack_move, positions_of
from solitaire_training import evaluate
from solitaire_training.coach import positions
from solitaire_training.evaluation.statistics import paired_difference
from support import EVERY_VARIANT, played, position, quick, wander


@entry
def describe_one(setups, games, move, out):
    describe_traits(games[0], setups[0].rules, move, out[0])


def traits_of(game, move):
    values = np.zeros(1, TRAIT_VALUES)
    describe_one(make_setup(game.rules), positions_of(game), pack_move(move), values)
    return dict(zip(TRAITS, map(int, values[0].tolist()), strict=True))


def plain_traits(game, move):
    plain, layout = PlainGame(game.rules, game.layout()), game.layout()
    table = {
        "draw": move.card is None,
        "face_down": plain.face_down,
        "home": plain.home,
        "stock": len(layout["stock"]),
        "waste": len(plain.waste),
        "gaps": sum(not run for run in plain.runs),
        "last_pass": plain.redeals + 1 == game.rules.passes,
    }
    if move.card is None:
        return table
    source, target = (int(place[1:]) - 1 if place[0] == "t" else None for place in (move.source, move.target))
    is_whole = source is not None and plain.runs[source][0] == move.card
    waiting = [run[0] for column, run in enumerate(plain.runs) if plain.hidden[column] and column != source]
    return table | {
        "rank": rank(move.card) + 1,
        "from_waste": move.source == "w",
        "from_column": source is not None,
        "from_foundation": move.source in ("up", "down"),
        "to_up": move.target == "up",
        "to_down": move.target == "down",
        "to_foundation": target is None,
        "to_gap": target is not None and not plain.runs[target],
        "to_card": target is not None and bool(plain.runs[target]),
        "turns_card": is_whole and bool(plain.hidden[source]),
        "empties_column": is_whole and not plain.hidden[source],
        "splits_run": source is not None and not is_whole,
        "carried": 0 if source is None else plain.runs[source][::-1].index(move.card),
        "source_depth": 0 if source is None else len(plain.hidden[source]),
        "target_depth": 0 if target is None else len(plain.hidden[target]),
        "deepest": source is not None and len(plain.hidden[source]) == max(map(len, plain.hidden)),
        "takes_waiting": any(builds_on(card, move.card) for card in waiting),
    }


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_features_mean_what_they_say_and_use_no_unseen_card(variant):
    for game in wander(variant, 4):
        for move in game.legal_moves():
            found, expected = traits_of(game, move), plain_traits(game, move)
            assert {name: found[name] for name in expected} == expected, (str(game), move)
            assert found == traits_of(game.resample(1), move)
            assert all(found[name] in trait.values for name, trait in TRAITS.items())


class Lowest(Agent):
    def scores(self, games):
        return np.where(games.masks(), np.arange(games.masks().shape[1]), -np.inf)


def agent_named(name, variant):
    return Lowest("mine", variant) if name == "mine" else quick(name, variant)


@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "ppo", "planner", "mine"])
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_a_rule_that_matches_nothing_changes_no_game(name, variant):
    agent = agent_named(name, variant)
    with pytest.warns(UserWarning, match="can match no move"):
        followers = forbid(agent, "rank > 13"), prefer(agent, "to_up and to_down")
    for follower in followers:
        assert [played(follower, Game(variant, deal)) for deal in range(3)] == [
            played(agent, Game(variant, deal)) for deal in range(3)
        ]


@pytest.mark.parametrize("follow", [forbid, prefer])
@pytest.mark.parametrize(
    ("variant", "rule", "problem"),
    [
        ("gilbert", "rank == 7-9", "no move"),
        ("gilbert", "rank == 0", "no move"),
        ("gilbert", "false", "no move"),
        ("gilbert", "from_waste and turns_card", "no move"),
        ("gilbert", "to_gap and rank == king", "no move"),
        ("gilbert", "last_pass and draw", "no move"),
        ("gilbert", "face_down > 21", "no move"),
        ("gilbert", "draw and from_column", "no move"),
        ("gargantua", "to_down", "no move"),
        ("gargantua", "this_pass_only", "no move"),
        ("gargantua", lambda move: move.to_up & move.to_card, "no move"),
        ("gilbert", "rank != 7 or rank != 8", "every move"),
        ("gilbert", "rank >= ace", "every move"),
        ("gilbert", "draw or not draw", "every move"),
        ("gilbert", lambda move: True, "every move"),
        ("gargantua", "to_up or to_gap or to_card", "every move"),
        ("harp", "last_pass", "every move"),
    ],
)
def test_a_rule_that_tells_no_moves_apart_draws_a_warning(follow, variant, rule, problem):
    with pytest.warns(UserWarning, match=problem) as caught:
        follow(load("greedy", variant), rule)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "rule",
    ["draw", "not draw", "draw and rank == 0", "to_down", "to_gap and rank == 7", "ahead < -3", "rank not in (2,)"],
)
def test_a_rule_that_can_go_either_way_draws_none(rule):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert rule in forbid(load("greedy", "gilbert"), rule).name


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_every_legal_move_is_of_a_kind_thought_possible(variant):
    rules = Game(variant).rules
    kinds = [plain_draw(rules), *card_moves(rules)]
    for game in wander(variant, 6):
        for move in game.legal_moves():
            found = traits_of(game, move)
            assert any(all(found[name] in kind[name] for name in TRAITS) for kind in kinds), (move, found)


def moves_with_choices(agent, variant):
    for deal in range(6):
        moves = played(agent, Game(variant, deal)).moves
        yield from zip(positions(Game(variant, deal), moves), moves, strict=False)


@pytest.mark.parametrize("name", ["greedy", "heuristic", "ppo", "mine"])
@pytest.mark.slow
def test_a_forbidden_move_is_a_last_resort_and_a_preferred_one_is_made(name):
    agent, broken = agent_named(name, "gargantua"), 0
    for game, move in moves_with_choices(forbid(agent, "to_up and rank > 2"), "gargantua"):
        if move.target == "up" and rank(move.card) > 1:
            assert all(other.target == "up" for other in game.useful_moves())
    for game, move in moves_with_choices(prefer(agent, "from_waste"), "gargantua"):
        assert move.source == "w" or not any(other.source == "w" for other in game.useful_moves())
    for game, move in moves_with_choices(agent, "gargantua"):
        broken += (
            move.target == "up" and rank(move.card) > 1 and any(each.target != "up" for each in game.useful_moves())
        )
    assert broken, "the agent itself keeps to the rule, so this shows nothing"


def test_the_planner_plans_around_a_forbidden_move():
    def low_cards_sent_down(agent):
        return sum(move.target == "down" and rank(move.card) < 11 for _, move in moves_with_choices(agent, "gilbert"))

    agent = quick("planner", "gilbert")
    assert low_cards_sent_down(forbid(agent, "to_down and rank < 12")) < low_cards_sent_down(agent) / 2


@pytest.mark.parametrize("name", ["planner", "search"])
@pytest.mark.parametrize(
    ("variant", "rule", "fetches"),
    [
        ("gargantua", "to_up", False),
        ("gargantua", "to_up and draws < 100", True),
        ("gargantua", "to_up and draw", True),
        ("double-klondike", "to_up", True),
    ],
)
@pytest.mark.slow
def test_prefer_spends_a_limited_pass_only_on_a_rule_that_names_draws(name, variant, rule, fetches):
    aces_last = sorted(DECK * 2, key=rank, reverse=True)
    game = position(variant, stock=aces_last, redeals=1)
    agent = prefer(quick(name, variant), rule)
    while (move := agent.choose(game)).card is None:
        game.play(move)
    assert (rank(move.card) == 0) == fetches


@pytest.mark.parametrize(
    "rule",
    [
        "TO_DOWN && rank<=8",
        "not (rank >= 9 or not to_down)",
        "to_down and rank in (ace, 2, 3, 4, 5, 6, 7, 8)",
        lambda move: move.to_down & (move.rank < 9),
        lambda to_down, rank: to_down & (rank < 9),
    ],
)
def test_each_way_to_write_a_rule_gives_the_same_games(rule):
    agent, ends = load("greedy", "gilbert"), []
    for player in (forbid(agent, rule), forbid(agent, "to_down and rank < 9"), agent):
        games = GameBatch("gilbert", range(200), **player.options)
        player.play(games)
        ends.append(games.keys().tolist())
    assert ends[0] == ends[1] != ends[2]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("turns_crad", "Did you mean 'turns_card'"),
        ("rank <", "Cannot read"),
        ("rank == 7 or 8", "is a number"),
        ("open('rule.txt', 'w')", "cannot hold"),
        ("rank " * 200, "at most 500"),
        (7, "text or a function"),
        (lambda move: move.rnak > 3, "Did you mean 'rank'"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_reason(rule, reason):
    with pytest.raises(InputError, match=reason):
        forbid(load("greedy", "gilbert"), rule)


def test_a_study_gives_a_rules_paired_effect(solitaire, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent = load("ppo", "gilbert")
    usual, changed = (evaluate(each, "gilbert", 60).won for each in (agent, forbid(agent, "to_down")))
    arguments = [
        "study",
        "gilbert",
        "--agent",
        "ppo",
        "--deals",
        "60",
        "--workers",
        "1",
        "--never",
        "to_down",
        "--prefer",
        "turns_card",
    ]
    status, report, _ = solitaire(*arguments)
    assert (status, list(tmp_path.iterdir())) == (0, [])
    assert re.search(rf"Never: to_down +\| {re.escape(paired_difference(changed, usual).as_points())}", report)
    assert "All of these together" in report
    assert "Did you mean 'to_down'" in solitaire("study", "gilbert", "--never", "to_dwn")[2]
