"""The agents that ship, and their stored weights."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest

from plain_rules import PlainGame, column, split
from solitaire_agents import AGENTS, load
from solitaire_agents.data import DATA
from solitaire_agents.players.heuristic import best_stock_option
from solitaire_agents.search.trials import TRIAL, try_game
from solitaire_env import VARIANTS, Game, GameBatch
from solitaire_env.engine.episode import game_action
from solitaire_env.game.game import game_holding, packed_moves, positions_of
from solitaire_env.game.notation import plain_moves
from support import EVERY_VARIANT, names, played, position, quick, wander

MAIN_VARIANTS = ["gargantua", "gilbert", "klondike"]


@pytest.mark.parametrize("variant", MAIN_VARIANTS)
@pytest.mark.parametrize("name", AGENTS)
def test_permuting_unseen_cards_changes_no_move(name, variant):
    agent, twin = quick(name, variant), quick(name, variant)
    for deal in range(2):
        for seed, game in enumerate(wander(variant, deal, 70)):
            before = game.layout()
            move = agent.choose(game)
            assert move == twin.choose(game.resample(seed))
            assert move is None or move in (
                game.legal_moves() if name in ("planner", "search") else game.useful_moves()
            )
            assert game.layout() == before


@pytest.mark.parametrize(
    ("name", "variant"),
    [(name, variant) for name in AGENTS for variant in (MAIN_VARIANTS if name == "blind" else VARIANTS)],
)
@pytest.mark.slow
def test_a_whole_compiled_game_is_the_game_that_choose_plays(name, variant):
    agent, game = quick(name, variant, seed=5), Game(variant, 8)
    ending, moves = played(agent, game.copy())
    for move in moves:
        assert agent.choose(game) == move
        game.play(move)
    assert game.won == (ending == "won")
    assert ending == "stalled" or agent.choose(game) is None


@pytest.mark.parametrize("name", ["random", "greedy", "blind"])
def test_choose_gives_up_in_place_of_drawing_for_ever(name):
    agent = load(name, "gilbert")
    for deal in range(3):
        game = Game("gilbert", deal)
        for _ in range(game.rules.step_limit):
            if (move := agent.choose(game)) is None:
                break
            game.play(move)
        assert move is None


def test_choose_still_draws_towards_a_card_after_a_persons_idle_redeals():
    agent, game = load("greedy", "gilbert"), Game("gilbert", 0)
    while move := agent.choose(game):
        if move.source == "w":
            break
        before = game.copy()
        game.play(move)
    assert str(agent.choose(before)) == "draw"
    assert str(agent.choose(Game.from_layout("gilbert", before.layout() | {"redeals": 9, "idle_redeals": 9}))) == "draw"


def greedy_priority(plain, move):
    """The definition in docs/agents.md."""
    if move == "draw":
        return 1
    card, source, target = split(move)
    whole_run = source != "w" and plain.runs[column(source)][0] == card
    turns = whole_run and bool(plain.hidden[column(source)])
    if target in ("up", "down"):
        return 5 + turns
    return 4 if turns else 3 if source == "w" else 2 if whole_run else 0


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_greedy_chooses_among_exactly_the_moves_of_highest_priority(variant):
    agents = [load("greedy", variant, seed) for seed in range(40)]
    for game in wander(variant, 1, 120):
        plain = PlainGame(game.rules, game.layout())
        priorities = {move: greedy_priority(plain, move) for move in plain.useful_moves()}
        best = [move for move in priorities if priorities[move] == max(priorities.values())]
        assert names({agent.choose(game) for agent in agents} - {None}) == sorted(best)


@pytest.mark.parametrize("moves", ["useful", "all"])
def test_random_is_uniform_over_its_mask(moves):
    game = position("gilbert", "8S 7H", "KD", "7D", "8C")
    allowed = game.useful_moves() if moves == "useful" else game.legal_moves()
    counts = Counter(load("random", "gilbert", seed, moves=moves).choose(game) for seed in range(100 * len(allowed)))
    assert set(counts) == set(allowed)
    assert all(60 < count < 140 for count in counts.values())


@pytest.mark.parametrize("name", ["planner", "search"])
def test_a_card_is_taken_back_from_a_foundation_at_a_dead_end(name):
    piles = {"up": ["QC", "KS", "KD", "9H"]}
    game = position("klondike:columns=2", "KC QH TH JH", "KH", face_down=[3, 0], foundations=piles)
    assert game.useful_moves() == []
    assert load("heuristic", game.rules).choose(game) is None
    ending, moves = played(load(name, game.rules), game.copy())
    assert (ending, list(map(str, moves[:2]))) == ("won", ["QC:up-t2", "JH:t1-t2"])
    for move in moves:
        game.play(move)
    assert game.won


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.parametrize("name", ["planner", "search"])
@pytest.mark.slow
def test_whole_games_owe_nothing_to_unseen_cards(name, variant):
    agent, twin = quick(name, variant), quick(name, variant)
    for deal in range(10_000, 10_003):
        game = Game(variant, deal)
        for seed, move in enumerate(played(agent, game).moves):
            assert twin.choose(game.resample(seed)) == move
            game.play(move)


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_each_outcome_in_a_trial_is_that_of_the_guides_game_after_the_move(variant):
    guide, trials, checked = load("ppo", variant), np.zeros(500, TRIAL), Counter()
    for deal in range(20_000, 20_030):
        for trial in trials[: try_game(guide.players, guide.setups, deal, 20.0, trials)][::7]:
            for move, outcome in zip(trial["moves"][: trial["count"]], trial["outcomes"], strict=False):
                game = game_holding(guide.rules, trial["position"][np.newaxis].copy(), None)
                for plain in plain_moves(int(move)):
                    game.play(plain)
                while game.face_down_cards and (chosen := first_favourite(guide, game)):
                    for plain in chosen:
                        game.play(plain)
                if game.face_down_cards:
                    turned = 1 - game.face_down_cards / Game(variant).face_down_cards
                    assert outcome == pytest.approx(0.2 * turned)
                else:
                    assert outcome in (1, np.float32(0.2))
                checked[outcome == 1] += 1
    assert checked[True] > 5 < checked[False]


def first_favourite(guide, game):
    """Of moves that tie, a playout makes the first listed."""
    moves, scores = packed_moves(game, "useful", best_stock_option(game.rules)), np.full((1, 4096), -np.inf, np.float32)
    guide._score(guide.setups, positions_of(game), scores)
    best = max(moves, key=lambda move: scores[0, game_action(guide.setups, positions_of(game), move)], default=None)
    return [] if best is None else plain_moves(best)


def test_rules_of_ones_own_get_every_agent_but_the_network():
    for name in ("heuristic", "planner", "search"):
        assert quick(name, "gargantua:passes=3").choose(Game("gargantua:passes=3")) is not None
    with pytest.raises(ValueError, match="solitaire train gargantua:passes=3"):
        load("ppo", "gargantua:passes=3")


@pytest.mark.parametrize("variant", VARIANTS)
def test_shipped_weights_are_small_and_say_how_they_were_made(variant):
    assert sum(path.stat().st_size for path in (DATA / "ppo" / variant).iterdir()) < 2 * 10**6
    for path in (DATA / "ppo" / variant / "policy.json", DATA / "heuristic" / f"{variant}.json"):
        description = json.loads(path.read_text())
        assert description["command"].startswith("solitaire t")
        assert description["seed"] >= 0
        assert description["cpu_seconds"] > 0


@pytest.fixture
def weights(tmp_path):
    return shutil.copytree(DATA / "ppo" / "gilbert", tmp_path / "weights")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"variant": "klondike"}, "for klondike, not gilbert"),
        ({"env_version": 1}, "env version 1"),
        ({"features_version": 2}, "features version 2"),
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "no policy file"),
        ({"sha256": "0"}, "checksum"),
        ({"weights": "gone.npz"}, "Cannot read"),
        ({"policy": "mlp"}, "'activation' is missing"),
        ({"options": None}, "do not fit"),
    ],
)
def test_weights_made_for_something_else_are_refused(weights, change, reason):
    path = weights / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=reason):
        load(weights, "gilbert")


@pytest.mark.parametrize(
    "calibration",
    [[np.nan, 0], [1, np.nan], [np.inf, 0], [1, -np.inf], [0, 0], [-1, 0], [1e6, 0], [1, 10**400], [1], "12", None],
)
def test_a_calibration_that_gives_no_true_chances_is_refused(tmp_path, calibration):
    path = shutil.copytree(DATA / "planner" / "gilbert", tmp_path / "weights") / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"calibration": calibration}))
    with pytest.raises(ValueError, match="calibration must be"):
        load(path, "gilbert")


def test_weights_for_another_option_are_refused(weights):
    with pytest.raises(ValueError, match="made for moves='useful'"):
        load(weights, "gilbert", moves="all")


@pytest.mark.parametrize("pattern", ["policy.json", "weights-*.npz"])
def test_a_truncated_file_is_refused(weights, pattern):
    (path,) = weights.glob(pattern)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        load(weights, "gilbert")


def test_a_pickle_among_the_weights_is_never_loaded(weights):
    from solitaire_agents.networks.weights import save_policy

    save_policy(weights, VARIANTS["gilbert"], {}, {"layer": np.array([print], object)})
    with pytest.raises(ValueError, match="allow_pickle"):
        load(weights, "gilbert")


def test_a_heuristic_can_be_edited_by_hand(tmp_path):
    path, game = tmp_path / "mine.json", Game("gargantua", 0)
    description = json.loads((DATA / "heuristic" / "gargantua.json").read_text())
    path.write_text(json.dumps(description | {"weights": {"draw": 1}}))
    assert set(names(played(load(path, "gargantua"), game).moves[:119])) == {"draw"}
    path.write_text(json.dumps(description | {"weights": {"drew": 1}}))
    with pytest.raises(ValueError, match="Did you mean 'draw'"):
        load(path, "gargantua")


def test_an_agent_refuses_another_variants_game():
    with pytest.raises(ValueError, match="plays gilbert"):
        load("greedy", "gilbert").choose(Game("gargantua"))


@pytest.mark.parametrize("variant", MAIN_VARIANTS)
def test_the_planners_values_and_scores_owe_nothing_to_unseen_cards(variant):
    games = GameBatch.of([game.copy() for game in wander(variant, 2, 90)][::6], moves="all")
    one, other, twins = quick("planner", variant), quick("planner", variant), games.resample(5)
    values = one.values(games)
    assert np.array_equal(values, other.values(twins))
    assert np.array_equal(one.scores(games), other.scores(twins))
    assert 0 <= values.min() < values.max() <= 1


def last_pass(*runs, waste, **more):
    """A game of Gargantua whose stock is used up. The cards not mentioned lie under those given as `waste`."""
    layout = position("gargantua", *runs, waste=waste, redeals=1, **more).layout()
    return Game.from_layout("gargantua", layout | {"waste": [*layout["stock"], *waste], "stock": []})


@pytest.mark.parametrize(("moves", "ending_before_a_take_back"), [("useful", "no_moves"), ("all", "playing")])
def test_a_value_is_exact_where_the_end_is_in_sight_whatever_the_batchs_mask(moves, ending_before_a_take_back):
    full_piles = ["KS", "KS", "KD", "KD", "KC", "KH"]
    won = last_pass(waste=[], foundations={"up": [*full_piles, "KC", "KH"]})
    one_move_from_won = last_pass(waste=["KH"], foundations={"up": [*full_piles, "KC", "QH"]})
    needs_a_take_back = last_pass("KC QH", "KH", waste=["TH", "JH"], foundations={"up": [*full_piles, "QC", "9H"]})
    lost_after_a_move = last_pass("9S", "8H", waste=["5H"])
    games = GameBatch.of([won, one_move_from_won, needs_a_take_back, lost_after_a_move, one_move_from_won], moves=moves)
    given_up = games[[4]]
    given_up.step([-1])
    games[[4]] = given_up
    assert games.endings.tolist() == ["won", "playing", ending_before_a_take_back, "playing", "gave_up"]
    assert load("planner", "gargantua").values(games).tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("name", ["planner", "search"])
def test_under_the_useful_mask_every_move_is_useful(name):
    agent, games = load(name, "gilbert", budget=100, moves="useful"), GameBatch("gilbert", range(6), stock="direct")
    while not games.ended.all():
        actions, masks = agent.act(games), games.masks()
        assert masks[np.arange(6), actions][actions >= 0].all()
        games.step(actions)
    assert games.foundation_cards.sum() > 0


@pytest.mark.parametrize(("name", "budget"), [("planner", 0), ("planner", 10**6), ("search", 10**9), ("ppo", 5)])
def test_a_budget_that_cannot_be_kept_is_refused(name, budget):
    with pytest.raises(ValueError, match="budget"):
        load(name, "gilbert", budget=budget)


def test_rules_with_limited_passes_get_a_network_that_rations_its_draws():
    assert load("planner", "klondike:passes=3").identity() == load("planner", "gargantua").identity()
