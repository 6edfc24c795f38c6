"""The JAX env plays the compiled engine's games, step for step, and is pure and fair."""

import random
import subprocess
import sys
from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from solitaire_agents import Policy, load
from solitaire_env import VARIANTS, GameBatch, InputError, Rules
from solitaire_env.engine.episode import ENDING_NAMES
from solitaire_env.game import state_of
from solitaire_env.jax import GymnaxEnv, make
from solitaire_training import evaluate
from support import position

PLAYABLE = ["gargantua", "gilbert", "klondike", "klondike-draw1", "double-klondike", "pantagruel", "harp", "steps"]
CHOICES = {
    "moves": ["useful", "all"],
    "observation": ["compact", "full", "open", "cards"],
    "actions": ["places", "cards"],
    "reward": ["progress", "win"],
    "stock": ["draw", "direct"],
    "forced_moves": ["learn", "skip"],
}


def random_case(seed):
    """The released variants come first, and then rules of one's own."""
    rng = random.Random(seed)
    if seed < len(PLAYABLE):
        rules = VARIANTS[PLAYABLE[seed]]
    else:
        decks = rng.choice([1, 2])
        rules = Rules(
            decks=decks,
            columns=rng.randint(2, 8 + decks),
            draw=rng.choice([1, 2, 3, 7]),
            passes=rng.choice([None, None, None, 1, 3]),
            fill=rng.choice(["any", "K", "A", "6"]),
            two_way=decks == 1 and rng.random() < 0.6,
        )
    options = {name: rng.choice(values) for name, values in CHOICES.items()} if seed >= 2 else {}
    if rules.passes:
        options["stock"] = "draw"
    return rules, options | {"max_episode_steps": 150}


CASES = [random_case(seed) for seed in range(14)]
USUAL_SEEDS = (0, 1, 2, 6, 8, 10)  # each case compiles for some seconds, so `make test-long` has the others


def new_deals_and_endgames(rules, options, count):
    """Half are new deals. The rest are where `heuristic` turns its last card, so that some games are won."""
    agent = load("heuristic", rules)
    played = GameBatch(rules, range(count), **agent.options)
    while (rows := np.flatnonzero(~played.ended & (played.face_down_cards > 0))).size:
        stepped = played[rows]
        stepped.step(agent.act(stepped))
        played[rows] = stepped
    return GameBatch.of([*GameBatch(rules, range(count)), *played], **options)


def loose_actions(games, greedy, rng):
    """Mostly good moves, with legal moves of every kind and ids that are no move at all."""
    masks = GameBatch.of(games, moves="all").masks()
    legal = (rng.random(masks.shape) * masks).argmax(1)
    anything = rng.integers(masks.shape[1], size=len(games))
    kind = rng.random(len(games)) * (1 + np.arange(len(games)) % 4)
    return np.where(kind < 0.1, anything, np.where(kind < 0.35, legal, np.maximum(greedy.act(games), 0)))


def assert_same(env, states, games, skips):
    np.testing.assert_array_equal(np.array(ENDING_NAMES)[states.ending], games.endings)
    np.testing.assert_array_equal(states.legal_action_mask, games.masks())
    np.testing.assert_array_equal(states.won, games.won)
    np.testing.assert_array_equal(states.truncated, games.endings == "step_limit")
    np.testing.assert_array_equal(states.terminated, games.ended & (games.endings != "step_limit"))
    rows = ~(games.won & skips)  # a finish in one jump may share a suit differently between its two piles
    np.testing.assert_allclose(np.asarray(states.observation)[rows], games.observations()[rows], rtol=0, atol=1e-6)
    back = env.to_batch(states)
    np.testing.assert_array_equal(back.keys()[rows], games.keys()[rows])
    for counter in ("moves_played", "redeals"):
        np.testing.assert_array_equal(state_of(back).positions[counter], state_of(games).positions[counter])


def play_both(rules, options, count=24):
    env, rng = make(rules, **options), np.random.default_rng(0)
    games = new_deals_and_endgames(rules, options, count)
    greedy = load("greedy", rules, moves=games.options["moves"], stock=games.options["stock"])
    states, step = env.from_batch(games), jax.jit(jax.vmap(env.step))
    for _ in range(options["max_episode_steps"] + 2):
        actions = loose_actions(games, greedy, rng)
        rewards = games.step(actions)
        states = step(states, actions)
        np.testing.assert_allclose(states.reward, rewards, rtol=0, atol=1e-6)
        assert_same(env, states, games, options.get("forced_moves") == "skip")
    assert step._cache_size() == 1
    return Counter(games.endings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "options"),
    [
        pytest.param(rules, options, id=rules.name, marks=() if seed in USUAL_SEEDS else pytest.mark.long)
        for seed, (rules, options) in enumerate(CASES)
    ],
)
def test_it_plays_the_same_games_as_the_compiled_engine(rules, options):
    endings = play_both(rules, options)
    assert "playing" not in endings
    if rules.name in ("gargantua", "gilbert", "klondike"):
        assert endings["won"] and len(endings) >= 3


def test_the_cases_try_every_option():
    for name, values in CHOICES.items():
        assert {options.get(name, values[0]) for _, options in map(random_case, USUAL_SEEDS)} == set(values)


@pytest.fixture(scope="module")
def env():
    return make("gargantua", observation="cards", actions="cards", max_episode_steps=40)


@pytest.fixture(scope="module")
def step(env):
    return jax.jit(jax.vmap(env.step))


@pytest.fixture(scope="module")
def under_way():
    games, greedy = GameBatch("gargantua", range(16)), load("greedy", "gargantua")
    for _ in range(30):
        games.step(greedy.act(games))
    return games


def keys(count, seed=0):
    return jax.random.split(jax.random.key(seed), count)


def assert_equal(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["double-klondike", "gilbert"])
def test_a_new_game_is_a_deal_that_the_engine_reads_alike(variant):
    env = make(variant, stock="direct", observation="cards", actions="cards")
    states = jax.jit(jax.vmap(env.init))(keys(16))
    games = env.to_batch(states)
    assert len(set(games.keys())) == 16
    assert_same(env, states, games, skips=False)
    dealt = state_of(GameBatch(variant, range(16), stock="direct")).positions
    for field in ("face_down", "talon_size", "talon_seen", "waste_size", "redeals", "idle_redeals", "moves_played"):
        np.testing.assert_array_equal(state_of(games).positions[field], dealt[field])


def assert_uniform(counts):
    """Pearson's statistic, within five standard deviations of its mean."""
    expected = counts.mean()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    assert abs(((counts - expected) ** 2 / expected).sum() - freedom) < 5 * np.sqrt(2 * freedom) + freedom / 20


def slot_counts(place, index):
    """[cards, slots] How often each card lay in each place."""
    slots = np.unique(np.asarray(place, int) * 200 + index, return_inverse=True)[1].reshape(place.shape)
    return np.stack([np.bincount(card, minlength=slots.max() + 1) for card in slots.T])


@pytest.mark.slow
def test_deals_and_reshuffles_are_uniform():
    env = make("gilbert")
    games = jax.jit(jax.vmap(lambda key: env.init(key).game))(keys(5000))
    assert_uniform(slot_counts(games.place, np.where(games.seen, 99, games.index)))
    state = jax.tree.map(lambda values: values[0], env.from_batch(GameBatch("gilbert", [17])))
    games = jax.jit(jax.vmap(lambda key: env.resample(state, key).game))(keys(5000))
    unseen = ~np.asarray(state.game.seen)
    assert_uniform(slot_counts(games.place[:, unseen], games.index[:, unseen]))


@pytest.mark.slow
def test_nothing_but_the_game_owes_anything_to_an_unseen_card(env, step, under_way):
    states, others = env.from_batch(under_way), env.from_batch(under_way.resample(1))
    assert (states.game.place != others.game.place).any()
    wait = np.full(16, -1)  # JAX would compile `step` once more for its own weakly typed array
    assert_equal(step(states, wait)._replace(game=None), step(others, wait)._replace(game=None))
    resample = jax.jit(jax.vmap(env.resample))
    reshuffled = resample(states, keys(16))
    assert_equal(reshuffled, resample(others, keys(16)))
    assert (reshuffled.game.place != states.game.place).any(1).all()
    np.testing.assert_array_equal(env.to_batch(reshuffled).keys(), under_way.keys())


@pytest.mark.slow
def test_an_open_observation_follows_the_reshuffle():
    env = make("gilbert", observation="open")
    states = env.from_batch(GameBatch("gilbert", range(4)))
    reshuffled = jax.jit(jax.vmap(env.resample))(states, keys(4))
    np.testing.assert_allclose(reshuffled.observation, env.to_batch(reshuffled).observations(), atol=1e-6)


@pytest.mark.slow
def test_an_id_outside_the_space_is_an_illegal_action(env, step, under_way):
    states = env.from_batch(under_way)
    legal = np.asarray(states.legal_action_mask).argmax(1)
    for actions in (np.full(16, -1), legal - env.num_actions, legal + env.num_actions, legal + 2**16, legal - 2**31):
        stepped = step(states, actions)
        assert_equal(stepped.game, states.game)
        assert (stepped.steps == states.steps + 1).all() and not stepped.reward.any()


@pytest.mark.slow
def test_an_ended_game_stays_until_it_is_reset(env, step, under_way):
    games = GameBatch.of(under_way, observation="cards", actions="cards")
    games.step(np.where(np.arange(16) < 8, -1, 0))
    states = env.from_batch(games)
    stepped = step(states, jnp.zeros(16, int))
    assert_equal(
        *(jax.tree.map(lambda values: values[:8], each._replace(observation=None)) for each in (states, stepped))
    )
    reset = jax.jit(jax.vmap(env.reset_if_ended))(stepped, keys(16))
    assert_equal(*(jax.tree.map(lambda values: values[8:], each) for each in (reset, stepped)))
    assert not (reset.terminated | reset.truncated).any() and not reset.steps[:8].any()
    assert list(env.to_batch(reset).face_down_cards[:8]) == [36] * 8


@pytest.mark.slow
def test_a_pool_gives_its_deals_and_no_others():
    env, pool = make("gilbert", stock="direct", deals=[20_000, 20_001, 70_000]), [20_000, 20_001, 70_000]
    dealt = env.to_batch(jax.jit(jax.vmap(env.init))(keys(40)))
    assert {str(game.layout()) for game in dealt} == {
        str(game.layout()) for game in GameBatch("gilbert", pool, stock="direct")
    }


def test_a_made_up_position_goes_there_and_back():
    game = position("gargantua", "8S 7H", "8S", "KD")
    env = make("gargantua")
    assert env.to_batch(env.from_batch(GameBatch.of([game])))[0].layout() == game.layout()


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.slow
def test_it_traces_to_pure_code_with_no_wide_types(x64):
    env = make("double-klondike", stock="direct", forced_moves="skip")

    def play(key):
        def one_step(state, key):
            return env.reset_if_ended(env.step(env.resample(state, key), state.legal_action_mask.argmax()), key), None

        return jax.lax.scan(one_step, env.init(key), jax.random.split(key, 2))[0]

    previous = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", x64)
    try:
        program = jax.make_jaxpr(play)(jax.random.PRNGKey(0))
    finally:
        jax.config.update("jax_enable_x64", previous)
    assert "callback" not in str(program)
    assert all(value.dtype.itemsize <= 4 and not value.weak_type for value in program.out_avals)


@pytest.mark.slow
def test_imports_leave_jax_and_its_settings_alone():
    code = (
        "import sys, solitaire_env, solitaire_agents, solitaire_training; assert 'jax' not in sys.modules\n"
        "import jax; before = dict(jax.config.values)\n"
        "import solitaire_env.jax; solitaire_env.jax.make('gilbert'); assert before == dict(jax.config.values)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"on_illegal": "raise"}, "on_illegal"),
        ({"num_threads": 2}, "num_threads"),
        ({"render_mode": "ansi"}, "render_mode"),
        ({"stock": "direct"}, "unlimited passes"),
        ({"max_episode_steps": 2**31}, "max_episode_steps"),
        ({"deals": [5]}, "test or validation deal"),
        ({"deals": range(20_000, 300_000)}, "at most 250,000"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(options, named):
    with pytest.raises(InputError, match=named):
        make("gargantua", **options)


@pytest.mark.parametrize("variant", sorted(set(VARIANTS) - set(PLAYABLE)) or ["no-such-game"])
def test_other_games_are_refused_by_name(variant):
    with pytest.raises(InputError, match=variant):
        make(variant)


def test_misuse_names_the_remedy(env, under_way):
    states = env.from_batch(under_way)
    with pytest.raises(InputError, match="vmap"):
        env.step(states, jnp.zeros(16, int))
    with pytest.raises(InputError, match="whole number"):
        jax.vmap(env.step)(states, jnp.zeros(16))
    with pytest.raises(InputError, match="not gilbert"):
        make("gilbert").from_batch(under_way)
    with pytest.raises(InputError, match="this env made"):
        make("gilbert").to_batch(states)


@pytest.mark.slow
def test_the_gymnax_adapter_deals_anew_and_keeps_the_last_observation():
    env = GymnaxEnv(make("gilbert", max_episode_steps=2))
    params = env.default_params
    observation, state = jax.jit(env.reset)(jax.random.key(0), params)
    assert observation.shape == env.observation_space(params).shape
    assert 0 <= env.action_space(params).sample(jax.random.key(0)) < env.action_space(params).n == 130
    step = jax.jit(env.step)
    first, state, _, done, info = step(jax.random.key(1), state, 0, params)
    assert not done and (info["final_observation"] == first).all()
    observation, state, _, done, info = step(jax.random.key(2), state, 0, params)
    assert done and info["truncated"] and info["discount"] == 1 and state.steps == 0
    assert (info["final_observation"] != observation).any() and (info["action_mask"] == state.legal_action_mask).all()
    assert len(jax.eval_shape(GymnaxEnv(make("gilbert"), split_done=True).step, jax.random.key(0), state, 0)) == 6
    longer = params.replace(max_steps_in_episode=3)
    assert params.max_steps_in_episode == 2
    assert [bool(step(jax.random.key(3), state._replace(steps=jnp.int32(n)), 0, longer)[3]) for n in (1, 2)] == [
        False,
        True,
    ]


@pytest.mark.slow
def test_the_gymnax_adapter_offers_a_move_in_a_dead_deal_and_counts_it_as_lost():
    deals = range(20_000, 24_000)
    dead = deals[GameBatch("klondike", deals, stock="direct").ended.argmax()]
    env = GymnaxEnv(make("klondike", stock="direct", deals=[dead]))
    _, state = jax.jit(env.reset)(jax.random.key(0))
    _, again, reward, done, info = jax.jit(env.step)(jax.random.key(0), state, state.legal_action_mask.argmax())
    assert state.legal_action_mask.any() and again.legal_action_mask.any() and info["action_mask"].any()
    assert done and info["terminated"] and not info["is_success"] and reward == 0


@pytest.mark.slow
def test_any_state_can_be_donated():
    env = make("klondike")
    key = jax.random.key(0)
    donate = jax.jit(lambda state: jax.tree.map(lambda values: ~values.astype(bool) * values, state), donate_argnums=0)
    for make_state in (env.init, lambda key: env.resample(env.init(key), key), GymnaxEnv(env).reset):
        for _ in range(2):  # nor does a state hold an array that the env needs again
            donate(make_state(key))
    games = GameBatch("klondike", [1, 2])
    donate(env.from_batch(games))
    assert games[0].layout() == GameBatch("klondike", [1])[0].layout()


def test_a_jitted_policy_meets_few_batch_sizes_and_plays_the_same_games():
    sizes = set()

    def last_actions(observations, masks):
        sizes.add(len(masks))
        return masks.cumsum(axis=1).argmax(axis=1)

    batched = evaluate(Policy(last_actions, batched=True), "gilbert", 100)
    single = evaluate(lambda observation, mask: mask.nonzero()[0][-1], "gilbert", 100)
    assert sizes <= {1, 2, 4, 8, 16, 32, 64, 100}
    assert [game[:4] for game in batched.games] == [game[:4] for game in single.games]
