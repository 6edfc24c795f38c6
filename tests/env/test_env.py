"""The single environment."""

import copy
import pickle
import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import solitaire_agents
from plain_rules import DECK, RANKS, PlainGame, builds_on, rank
from solitaire_env import VARIANTS, Game, SolitaireEnv, observation_map
from solitaire_env.wrappers import MaskInObservation
from support import EVERY_VARIANT, names, position, random_action, wander

IDS = [f"solitaire_env:{name.title().replace('-', '')}-v0" for name in VARIANTS]
GARGANTUA, GILBERT = IDS[:2]


@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_passes_without_a_warning(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id).unwrapped)


@pytest.mark.parametrize("moves", ["useful", "all"])
@pytest.mark.parametrize("variant", EVERY_VARIANT)
def test_masks_rewards_and_endings_follow_the_plain_model(variant, moves):
    env, rng = SolitaireEnv(variant, moves=moves, observation="open"), random.Random(0)
    for seed in range(2):
        observation, info = env.reset(seed=seed)
        plain, keys = PlainGame(env.rules, env.game.layout()), info.keys()
        dealt, terminated = plain.face_down, False
        for _ in range(200):
            allowed = plain.useful_moves() if moves == "useful" else plain.legal_moves()
            assert names(map(env.game.move, info["action_mask"].nonzero()[0])) == sorted(allowed)
            assert np.array_equal(env.action_masks(), info["action_mask"])
            assert observation in env.observation_space
            assert info.keys() == keys
            assert terminated == (not allowed or plain.idle_redeals == 3)
            if terminated:
                break
            action, before = random_action(info["action_mask"], rng), plain.copy()
            plain.play(str(env.game.move(action)))
            observation, reward, terminated, _, info = env.step(action)
            progress = (plain.home - before.home) / env.rules.cards + (before.face_down - plain.face_down) / dealt
            assert reward == pytest.approx(progress / 2 + plain.won)


def card_code(card):
    return [(rank(card) + 1) / 13, (1 if card[1] in "DH" else -1) / 8, (1 if card[1] in "HS" else -1) / 8]


def expected_observation(plain, seen_stock):
    """The env's docstring, restated."""
    rules, leads, waste = plain.rules, [run[0] for run in plain.runs if run], plain.waste[-1:]
    outside = [card for pile in (*plain.hidden, *plain.runs, plain.stock, plain.waste) for card in pile]

    def takes(run, card):
        return builds_on(card, run[-1]) if run else plain.may_fill_gap(card)

    def fits(card):
        return any(takes(run, card) for run in plain.runs)

    def free(card):
        goes = [plain.pile_for(card, direction) is not None for direction in ("up", "down")]
        unneeded = not any(builds_on(other, card) for other in outside)
        return [*card_code(card), *goes, unneeded, any(builds_on(lead, card) for lead in leads)]

    def column(run, hidden):
        takes_waste = any(takes(run, card) for card in waste)
        if not run:
            return [0] * 7 + [takes_waste, 1] + [0] * 7
        lead = [fits(run[0]), any(builds_on(run[0], card) for card in waste), *card_code(run[0])[:2]]
        return [*free(run[-1]), takes_waste, 0, *lead, len(run) / 13, len(hidden) / (rules.columns - 1), bool(hidden)]

    def padded(rows, length, width):
        return rows + [[0] * width] * (length - len(rows))

    coming = plain.stock[: rules.draw][-1:] if seen_stock else []
    unseen = [card for pile in (*plain.hidden, [] if seen_stock else plain.stock) for card in pile]
    heights = [
        sorted((len(pile) for pile in plain.piles["up"] if pile and pile[0][1] == suit), reverse=True) or [0]
        for suit in "CDHS"
    ]
    for pile in plain.piles["down"]:
        heights["CDHS".index(pile[0][1]) if pile else 0] += [len(pile)] if pile else []
    return {
        "counts": [
            len(plain.stock) / rules.stock_size,
            len(plain.waste) / rules.stock_size,
            (rules.passes - 1 - plain.redeals) / max(rules.passes - 1, 1) if rules.passes else 1,
            min(plain.idle_redeals / 3, 1),
            plain.face_down / sum(range(rules.columns)),
            plain.home / rules.cards,
        ],
        "foundations": np.array([[*pair, 0][:2] for pair in heights]).T / 13,
        "waste": [
            [*free(cards[0]), fits(cards[0])] if cards else [0] * 8 for cards in (waste, plain.waste[-2:-1], coming)
        ],
        "columns": list(map(column, plain.runs, plain.hidden)),
        "reserve": padded([*map(card_code, plain.reserve)], rules.reserve, 3),
        "face_up": [[card in run for card in DECK] for run in plain.runs],
        "talon": padded(
            [[*card_code(card), 0] if seen_stock else [0] * 4 for card in plain.stock]
            + [[*card_code(card), 1] for card in plain.waste],
            rules.stock_size,
            4,
        ),
        "unseen": [unseen.count(card) / rules.decks for card in DECK],
        "hidden": [padded([*map(card_code, reversed(cards))], rules.columns - 1, 3) for cards in plain.hidden],
    }


@pytest.mark.parametrize("variant", EVERY_VARIANT)
@pytest.mark.slow
def test_the_observation_is_as_documented(variant):
    for game in wander(variant, 6, 200):
        plain = PlainGame(game.rules, game.layout())
        expected, full = expected_observation(plain, seen_stock=plain.redeals > 0), game.observation("full")
        for name, part in observation_map(variant, "full").items():
            np.testing.assert_allclose(full[part.slice].reshape(part.shape), expected[name], atol=1e-6, err_msg=name)
        hidden = observation_map(variant, "open")["hidden"]
        np.testing.assert_allclose(game.observation("open")[hidden.slice], np.ravel(expected["hidden"]), atol=1e-6)
        assert np.array_equal(game.observation(), full[: len(game.observation())])


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_no_cycle_of_moves_earns_anything(variant):
    env, rng, earned, total, cycles = SolitaireEnv(variant, moves="all"), random.Random(1), {}, 0, 0
    _, info = env.reset(options={"deal": 3})
    for _ in range(1500):
        _, reward, _, _, info = env.step(random_action(info["action_mask"], rng))
        total, key = total + reward, PlainGame(env.rules, env.game.layout()).key()
        cycles += key in earned
        assert earned.setdefault(key, total) == pytest.approx(total)
    assert cycles > 100


@pytest.mark.parametrize(("reward", "total"), [("progress", 2), ("win", 1)])
@pytest.mark.slow
def test_a_won_game_returns_the_documented_total(reward, total):
    env = gymnasium.make(GARGANTUA, reward=reward)
    env.reset(options={"deal": 0})
    game = env.unwrapped.game
    steps = [env.step(game.action(move)) for move in solitaire_agents.solve(game, nodes=10**6).moves]
    assert sum(step[1] for step in steps) == pytest.approx(total)
    _, _, terminated, truncated, info = steps[-1]
    assert (terminated, truncated, info["is_success"], info["ending"]) == (True, False, True, "won")
    assert not info["action_mask"].any()
    assert env.step(0)[1:3] == (0, True)


def test_the_third_idle_redeal_terminates():
    env = gymnasium.make(GILBERT)
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(27)]
    assert [step[2] for step in steps] == [False] * 26 + [True]
    assert steps[-1][4]["ending"] == "stalled"


def test_a_policy_that_ignores_the_mask_ends_its_episode_and_is_told_why():
    env = gymnasium.make(GARGANTUA)
    first, _ = env.reset(seed=0)
    with pytest.warns(UserWarning, match="ignore the action mask") as caught:
        steps = [env.step(env.action_space.n - 1) for _ in range(1000)]
    observation, reward, terminated, truncated, info = steps[-1]
    assert (reward, terminated, truncated, info["illegal_action"], len(caught)) == (0, False, True, True, 1)
    assert np.array_equal(observation, first)


def test_an_illegal_action_can_raise_instead():
    env = gymnasium.make(GARGANTUA, on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="no legal move"):
        env.step(1)


def test_step_takes_a_legal_move_that_the_mask_leaves_out():
    env, game = SolitaireEnv("gilbert"), position("gilbert", "3S", foundations={"up": ["2H"]})
    _, info = env.reset(options={"layout": game.layout()})
    assert not info["action_mask"][game.action("2H:up-t1")]
    _, reward, _, _, info = env.step(game.action("2H:up-t1"))
    assert reward < 0
    assert (info["illegal_action"], info["deal"]) == (False, -1)


@pytest.mark.parametrize("action", [-1, 128, 2**70, 1.0, "0", None, True, [0], np.zeros(1, int), np.uint8(200)])
def test_an_action_outside_the_space_is_refused(action):
    env = gymnasium.make(GARGANTUA)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 127"):
        env.step(action)


@pytest.mark.parametrize("action", [np.int8(0), np.uint64(0), np.array(0)])
def test_any_kind_of_integer_is_an_action(action):
    env = gymnasium.make(GARGANTUA)
    env.reset(seed=0)
    env.step(action)
    assert len(env.unwrapped.game.layout()["waste"]) == 1


def test_the_highest_action_the_longest_column_and_large_counts():
    env = SolitaireEnv("harp", moves="all")
    env.reset(options={"layout": position("harp", foundations={"up": ["5S", "3S"]}).layout()})
    env.step(env.action_space.n - 1)
    assert env.game.layout()["tableau"][9] == ["3S"]

    run = [each + "SH"[index % 2] for index, each in enumerate(reversed(RANKS))]
    game = position("gargantua", " ".join(DECK[:20] + run), face_down=[20] + [0] * 8)
    game.play("KS:t1-t9")
    assert game.layout()["tableau"][8] == run
    assert game.observation() in SolitaireEnv().observation_space
    with pytest.raises(ValueError, match="cannot arise from a deal"):
        game.observation("full")

    game = Game("gilbert", 0)
    for _ in range(300 * 9):
        game.play("draw")
    assert game.idle_redeals == game.layout()["redeals"] == 300


def test_seeds_give_repeatable_streams_of_training_deals():
    env = gymnasium.make(GILBERT)

    def deals(seed):
        return [env.reset(seed=seed)[1]["deal"], *(env.reset()[1]["deal"] for _ in range(200))]

    assert deals(0) == deals(0) != deals(1) != deals(2**64 + 1)
    assert min(deals(0)) >= 20_000
    _, info = env.reset()
    assert env.unwrapped.game.layout() == Game("gilbert", info["deal"]).layout()


def test_a_pool_limits_the_deals_and_refuses_reserved_ones():
    env = gymnasium.make(GILBERT, deals=[20_000, 30_000])
    assert {env.reset(seed=seed)[1]["deal"] for seed in range(30)} == {20_000, 30_000}
    with pytest.raises(ValueError, match="test or validation deal"):
        gymnasium.make(GILBERT, deals=[19_999])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copied_env_has_the_same_future(duplicate):
    env = gymnasium.make(GILBERT)
    env.reset(seed=3)
    env.step(0)
    other = duplicate(env)
    for _ in range(5):
        assert np.array_equal(env.step(0)[0], other.step(0)[0])
    assert env.unwrapped.game.layout() == other.unwrapped.game.layout()
    assert env.reset()[1]["deal"] == other.reset()[1]["deal"]


@pytest.mark.parametrize("moves", ["useful", "all"])
@pytest.mark.parametrize("variant", ["gilbert", "klondike-draw1", "gargantua:draw=3,passes=unlimited"])
@pytest.mark.slow
def test_direct_stock_actions_are_exactly_what_draws_can_reach(variant, moves):
    env, rng = SolitaireEnv(variant, stock="direct", moves=moves, observation="full"), random.Random(0)
    observation, info = env.reset(options={"deal": 1})
    game = Game(variant, 1)
    while "redeals" not in game.layout():
        game.play("draw")
    assert np.array_equal(observation, game.observation("full"))  # no more than a free pass shows
    for _ in range(40):
        plain, expected, offered = PlainGame(env.rules, game.layout()), set(), set()
        for draws in range(130):
            if len(plain.waste) not in offered:
                allowed = plain.useful_moves() if moves == "useful" else plain.legal_moves()
                expected |= {(draws, move) for move in allowed - {"draw"} if ":w" in move or not draws}
            offered.add(len(plain.waste))
            plain.draw()
        lines = [env.moves_of(action) for action in info["action_mask"].nonzero()[0]]
        assert sorted((len(line) - 1, str(line[-1])) for line in lines) == sorted(expected)
        if not lines:
            break
        action = random_action(info["action_mask"], rng)
        for move in env.moves_of(action):
            game.play(move)
        info = env.step(action)[4]
        assert env.game.layout() == game.layout()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"moves": "usefull"}, "Did you mean 'useful'"),
        ({"observation": []}, "compact, full, open"),
        ({"reward": "dense"}, "progress, win"),
        ({"stock": "direct"}, "needs unlimited passes"),
        ({"on_illegal": "warn"}, "ignore, raise"),
        ({"deals": "no-such-pool.json"}, "Cannot read"),
    ],
)
def test_a_wrong_option_is_refused(options, reason):
    with pytest.raises(ValueError, match=reason):
        gymnasium.make(GARGANTUA, **options)


@pytest.mark.parametrize("options", [{"dael": 1}, {"deal": -1}, {"deal": 1, "layout": {}}, {"layout": 3}, 17])
def test_a_wrong_reset_leaves_the_game_alone(options):
    env = SolitaireEnv()
    env.reset(options={"deal": 4})
    with pytest.raises(ValueError, match=r"deal|layout"):
        env.reset(options=options)
    assert env.game.deal == 4


def test_step_before_reset_says_so():
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make(GILBERT).step(0)


def test_text_rendering(capsys):
    env = gymnasium.make(GILBERT, render_mode="ansi")
    env.reset(seed=0)
    assert env.render() == str(env.unwrapped.game)
    gymnasium.make(GILBERT, render_mode="human").reset(seed=0)
    assert "t7" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("library", "observation_key", "mask_key", "dtype"),
    [
        ("rllib", "observations", "action_mask", np.float32),
        ("torchrl", "observation", "action_mask", np.int8),
        ("tianshou", "obs", "mask", np.bool_),
    ],
)
def test_the_mask_can_ride_in_the_observation(library, observation_key, mask_key, dtype):
    env = MaskInObservation(gymnasium.make(GILBERT), library)
    env.reset(seed=0)
    observation, *_, info = env.step(0)
    assert observation in env.observation_space
    assert observation[mask_key].dtype == dtype
    assert np.array_equal(observation[mask_key], info["action_mask"])
    assert np.array_equal(observation[observation_key], env.unwrapped.game.observation())
