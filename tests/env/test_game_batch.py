"""Many games as a value, against the env and single games."""

import copy
import io
import pickle
import random
import threading

import gymnasium
import numpy as np
import pytest
from PIL import Image

from solitaire_env import Game, GameBatch, GameRecord, InputError, RecordGames, SolitaireEnv, observation_map
from solitaire_env.game import lock_of
from support import EVERY_VARIANT, position, random_action, wander

OPTIONS = [
    {},
    {"moves": "all", "observation": "full", "reward": "win"},
    {"forced_moves": "skip", "observation": "open"},
    {"forced_moves": "skip", "moves": "all"},
    {"stock": "direct", "observation": "full", "forced_moves": "skip"},
]
CASES = [
    (variant, options)
    for variant in EVERY_VARIANT
    for options in OPTIONS
    if "stock" not in options or Game(variant).rules.passes is None
]


def random_actions(games, rng):
    return np.array([random_action(mask, rng) for mask in games.masks()])


def mid_game(variant, size=12, steps=25, **options):
    games, rng = GameBatch(variant, range(size), **options), random.Random(0)
    for _ in range(steps):
        games.step(random_actions(games, rng))
    return games


def layouts(games):
    return [game.layout() for game in games]


@pytest.mark.parametrize(("variant", "options"), CASES)
@pytest.mark.slow
def test_it_steps_exactly_as_the_env_does(variant, options):
    games, rng = GameBatch(variant, range(3), max_episode_steps=80, **options), random.Random(0)
    envs = [gymnasium.make("Gilbert-v0", variant=variant, max_episode_steps=80, **options) for _ in games]
    last = [(*env.reset(options={"deal": deal}), False) for deal, env in enumerate(envs)]
    for _ in range(85):
        endings = ["step_limit" if cut and info["ending"] == "playing" else info["ending"] for _, info, cut in last]
        assert games.endings.tolist() == endings
        assert np.array_equal(games.observations(), [observation for observation, *_ in last])
        assert np.array_equal(
            games.masks(), np.array([info["action_mask"] for _, info, _ in last]) * ~games.ended[:, None]
        )
        actions = random_actions(games, rng) if rng.random() < 0.95 else np.full(3, 5)
        for row, reward in enumerate(games.step(actions)):
            expected = 0
            if endings[row] == "playing":
                observation, expected, _, cut, info = envs[row].step(actions[row])
                last[row] = observation, info, cut
            assert reward == expected


@pytest.mark.parametrize("moves", ["useful", "all"])
def test_skipping_plays_just_the_forced_moves_and_keeps_their_rewards(moves):
    skipping, plain, rng, skipped = (
        SolitaireEnv(moves=moves, forced_moves="skip"),
        SolitaireEnv(moves=moves),
        random.Random(0),
        0,
    )
    for deal in range(4):
        (_, info), _ = skipping.reset(options={"deal": deal}), plain.reset(options={"deal": deal})
        for _ in range(150):
            action = random_action(info["action_mask"], rng)
            _, reward, ended, _, info = skipping.step(action)
            _, expected, done, _, plain_info = plain.step(action)
            while not done and plain_info["action_mask"].sum() == 1 == len(plain.game.useful_moves()):
                _, more, done, _, plain_info = plain.step(plain_info["action_mask"].argmax())
                expected, skipped = expected + more, skipped + 1
            assert (skipping.game.layout(), reward, ended) == (plain.game.layout(), pytest.approx(expected), done)
            if ended:
                break
    assert skipped > 20 or moves == "all"


@pytest.mark.parametrize("moves", ["useful", "all"])
def test_skipping_finishes_a_game_with_only_runs_left_and_its_record_is_whole(moves, tmp_path):
    game = position("klondike", "KS QH", "KH QS", foundations={"up": ["KC", "KD", "JH", "JS"]})
    env = RecordGames(SolitaireEnv("klondike", moves=moves, forced_moves="skip"), tmp_path)
    env.reset(options={"game": game})
    assert env.step(game.action("QH:t1-up"))[4]["is_success"]
    assert GameRecord.load(tmp_path / "game-000001.json").end().won


@pytest.mark.parametrize(("variant", "options"), [case for case in CASES if case[1].get("observation") != "open"])
def test_nothing_in_afterstates_keys_or_resample_depends_on_an_unseen_card(variant, options):
    games = mid_game(variant, steps=6, **options)
    twins = games.resample(1)
    assert layouts(twins) != layouts(games) or not games.face_down_cards.any()
    np.testing.assert_equal(tuple(twins.afterstates()), tuple(games.afterstates()))
    assert np.array_equal(twins.keys(), games.keys())
    assert layouts(twins.resample(2)) == layouts(games.resample(2))


@pytest.mark.parametrize("variant", ["gargantua", "gilbert", "harp"])
def test_afterstates_are_the_children_until_a_card_shows(variant):
    games = mid_game(variant, 60, 12, observation="full", moves="all")
    after = games.afterstates()
    assert np.array_equal((after.parents, after.actions), games.masks().nonzero())
    children = games[after.parents]
    assert np.array_equal(children.step(after.actions), after.rewards)
    unseen = observation_map(variant, "full")["unseen"].slice
    before = games.observations()[after.parents, unseen]
    assert np.array_equal(after.reveals, (children.observations()[:, unseen] != before).any(axis=1))
    assert np.array_equal(after.observations[:, unseen], before)
    assert np.array_equal(after.observations[~after.reveals], children.observations()[~after.reveals])
    assert 0 < after.reveals.mean() < 1


def test_a_column_about_to_turn_has_no_top_card_and_is_no_gap():
    game = position("klondike:columns=3", "2C 3C 7H", "8S", "4D KD", face_down=[2, 0, 1], waste=["KS"])
    after, part = GameBatch.of([game]).afterstates(), observation_map(game.rules)["columns"]
    (row,) = np.flatnonzero(after.actions == game.action("7H:t1-t2"))
    turning, _, king = (
        dict(zip(part.features, each, strict=True)) for each in after.observations[row, part.slice].reshape(part.shape)
    )
    assert {name: value for name, value in turning.items() if value} == {"face_down": 1, "any_face_down": 1}
    assert (king["lead_fits_column"], after.reveals[row], after.won[row]) == (0, True, False)


def test_the_last_move_is_marked_as_won():
    games = GameBatch.of([position("klondike", "KS", foundations={"up": ["KC", "KD", "KH", "QS"]})])
    assert games.afterstates().won.tolist() == [True]


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_keys_are_equal_just_where_the_full_observations_are(variant):
    games = GameBatch.of([game.copy() for deal in (1, 1, 2) for game in wander(variant, deal, 200)])
    pairs = set(zip(games.keys().tolist(), map(bytes, games.observations("full")), strict=True))
    assert len(pairs) == len({key for key, _ in pairs}) == len({seen for _, seen in pairs}) > 100
    assert games[70].key() == games.keys()[70] == Game.from_layout(variant, games[70].layout()).key()


def test_a_card_in_the_waste_and_one_in_the_first_column_cannot_cancel_in_a_key():
    # As numbers, 6C is 2C plus 16, and 16 is also the bit of 2C in a column.
    for first in ("KS", "KH", "KD", "KC", "QS", "QH"):
        one, other = (position("gargantua", run, waste=[first, top]) for run, top in (("3H", "2C"), ("3H 2C", "6C")))
        assert one.key() != other.key()


def test_a_resampled_row_depends_on_its_index_and_not_on_its_neighbours():
    games = GameBatch("gilbert", [1, 1, 2]).resample(4)
    assert games[0].layout() != games[1].layout() == GameBatch("gilbert", [9, 1]).resample(4)[1].layout()
    assert games[0].deal is None


def test_rows_are_gathered_and_stored_as_copies():
    games = mid_game("gargantua", 6)
    before = layouts(games)
    for rows in ([5, 5, -1, 0], slice(1, None, 2), np.arange(6) % 3 == 0, [], np.array([2], np.uint8), range(2)):
        assert layouts(games[rows]) == [before[row] for row in np.arange(6)[rows if len(np.arange(6)[rows]) else []]]
    for other in (games[:], copy.copy(games), pickle.loads(pickle.dumps(games)), GameBatch.of([games[:2], games[2:]])):
        assert layouts(other) == before
        other.step(np.zeros(6, int))
    games[3].play("draw")
    assert layouts(games) == before
    games[::-1] = games
    games[[0, 1]] = Game("gargantua", 17)
    assert layouts(games) == [Game("gargantua", 17).layout()] * 2 + before[3::-1]
    assert games[0].deal == 17


def test_giving_up_ends_a_live_game_and_leaves_an_ended_one():
    games = GameBatch("gilbert", range(2), max_episode_steps=1)
    games.step([-1, 0])
    before = layouts(games)
    assert games.step([0, -1]).tolist() == [0, 0]
    assert (games.endings.tolist(), layouts(games), games.masks().any()) == (["gave_up", "step_limit"], before, False)


@pytest.mark.parametrize(
    ("misuse", "reason"),
    [
        (lambda games: games[3], "no row 3"),
        (lambda games: games[[0, -4]], "no row -4"),
        (lambda games: games[[0.5]], "Choose rows"),
        (lambda games: games[0, 1], "Choose rows"),
        (lambda games: games[[True, False]], "3 booleans"),
        (lambda games: games.__setitem__([0, 7], games[:2]), "no row 7"),
        (lambda games: games.__setitem__([0, 1, 2], games[1:]), "Cannot store 2 games in 3 rows"),
        (lambda games: games.__setitem__([0], GameBatch("klondike", [0])), "one variant"),
        (lambda games: games.step([0, 0]), r"shape \(3,\)"),
        (lambda games: games.step([0.0, 0.0, 0.0]), "whole numbers"),
        (lambda games: games.step([0, 0, 130]), "from -1 to 129"),
        (lambda games: games.step([0, 0, -2]), "from -1 to 129"),
        (lambda games: games.step(np.array([0, 0, 2**64 - 1], np.uint64)), "Actions run from"),
        (lambda games: games.step([0, 0, 129]), "no legal move"),
        (lambda games: games.observations("all"), "Unknown observation"),
        (lambda games: GameBatch.of([games[0], Game("klondike")]), "one variant"),
        (lambda games: GameBatch.of([]), "one Game or more"),
        (lambda games: GameBatch("gilbert", 1024), r"range\(1024\)"),
        (lambda games: GameBatch("gilbert", [-1]), "deal number"),
        (lambda games: GameBatch("gilbert", range(10**30)), "at most 4,194,304"),
        (lambda games: GameBatch("gilbert", [0], move="all"), "Did you mean 'moves'"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(misuse, reason):
    games = GameBatch("gilbert", range(3), on_illegal="raise")
    with pytest.raises(InputError, match=reason):
        misuse(games)
    assert layouts(games) == layouts(GameBatch("gilbert", range(3)))


def test_threads_change_no_result():
    results = []
    for threads in (1, 2):
        games = GameBatch("gargantua", range(4500), num_threads=threads).resample(3)
        rewards = games.step(games.masks().cumsum(axis=1).argmax(axis=1))
        results.append((rewards, games.observations(), games.keys(), *games.afterstates()))
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("kind", ["batch", "vector env"])
@pytest.mark.slow
def test_two_threads_that_step_one_batch_take_turns(kind):
    games, envs = GameBatch("klondike-draw1", range(4096)), gymnasium.make_vec("KlondikeDraw1-v0", 4096)
    envs.reset(options={"games": games})

    def draw():
        for _ in range(10):
            (games if kind == "batch" else envs).step(np.zeros(4096, int))

    threads = [threading.Thread(target=draw) for _ in range(2)]
    for act in ("start", "join"):
        for thread in threads:
            getattr(thread, act)()
    waste = (games if kind == "batch" else envs.games).observations()[:, 1]
    assert np.unique(waste).tolist() == [pytest.approx(20 / 24)]


def stored_from(games):
    target = GameBatch("gilbert", range(len(games)))
    target[:] = games
    return target


def reset_from(games):
    envs = gymnasium.make_vec("Gilbert-v0", len(games))
    envs.reset(options={"games": games})
    return envs.games


READERS = {
    "storing": stored_from,
    "joining": lambda games: GameBatch.of([games, games]),
    "reset": reset_from,
    "copy": copy.deepcopy,
    "resample": GameBatch.resample,
    "won": lambda games: games.won,
    "endings": lambda games: games.endings,
    "face_down_cards": lambda games: games.face_down_cards,
}


@pytest.mark.parametrize("reader", READERS)
def test_a_batch_is_not_read_while_another_thread_steps_it(reader):
    games = GameBatch("gilbert", range(4))
    READERS[reader](games)  # so that compiling does not hold up the thread
    done = threading.Event()
    thread = threading.Thread(target=lambda: (READERS[reader](games), done.set()))
    with lock_of(games):  # as a step holds it
        thread.start()
        assert not done.wait(0.05)
    assert done.wait(60)


def test_two_threads_can_store_their_batches_in_each_other():
    batches = GameBatch("gilbert", range(2000)), GameBatch("gilbert", range(2000, 4000))

    def store(target, source):
        for _ in range(100):
            target[:] = source

    threads = [threading.Thread(target=store, args=pair, daemon=True) for pair in (batches, batches[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()


def test_games_go_in_and_out_of_envs():
    games, envs, env = mid_game("gilbert", 4, 5), gymnasium.make_vec("Gilbert-v0", 4), gymnasium.make("Gilbert-v0")
    observations, info = envs.reset(seed=0, options={"games": games})
    assert np.array_equal(observations, games.observations())
    assert (layouts(envs.games), info["deal"].tolist()) == (layouts(games), [0, 1, 2, 3])
    envs.games.step(np.zeros(4, int))
    assert np.array_equal(envs.action_masks(), games.masks())
    game = games[2]
    assert np.array_equal(env.reset(options={"game": game})[0], observations[2])
    env.step(0)
    assert game.layout() == games[2].layout()
    for wrong in ({"games": games[:2]}, {"games": GameBatch("klondike", range(4))}, {"game": "17"}):
        with pytest.raises(InputError):
            envs.reset(options=wrong)


@pytest.mark.parametrize("stock", ["draw", "direct"])
@pytest.mark.parametrize("variant", ["gilbert", "double-klondike"])
def test_moves_and_ids_translate_both_ways(variant, stock):
    env, rng = SolitaireEnv(variant, stock=stock, moves="all"), random.Random(0)
    _, info = env.reset(seed=0)
    for _ in range(60):
        for action in np.flatnonzero(info["action_mask"]):
            moves = env.moves_of(action)
            assert env.action_of(moves) == env.game.action(moves) == env.game.copy().action(moves) == action
            assert env.moves_of(env.action_of(moves[-1]))[-1] == moves[-1]
            if len(moves) == 1:
                assert env.game.move(action) == moves[0]
            else:
                with pytest.raises(InputError, match="moves_of"):
                    env.game.move(action)
        *_, info = env.step(random_action(info["action_mask"], rng))
    with pytest.raises(InputError, match="No action makes"):
        env.action_of("draw" if stock == "direct" else ["draw", "draw"])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_numeric_info_holds_only_numbers(mode):
    def kinds(info):
        return {
            kind
            for each in info.values()
            for kind in (kinds(each) if isinstance(each, dict) else [np.asarray(each).dtype.kind])
        }

    envs = gymnasium.make_vec("Gilbert-v0", 2, info="numeric", autoreset_mode=mode)
    infos = [envs.reset(seed=0)[1], gymnasium.make("Gilbert-v0", info="numeric").reset()[1]]
    infos += [envs.step([0, 0])[4] for _ in range(27)]
    assert set().union(*map(kinds, infos)) <= set("bif")
    assert infos[-1].get("final_info", infos[-1])["ending"].tolist() == [3, 3]


def test_a_game_is_a_picture_in_a_notebook():
    assert Image.open(io.BytesIO(Game("gilbert", 17)._repr_png_())).size == (800, 480)
