"""Bisley's engine, env and solver, against the rules as a person would state them."""

import pickle
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from plain_rules import RANKS, rank
from solitaire_agents import solve
from solitaire_env import Game, GameRecord, InputError
from solitaire_env.bisley import BisleyGame
from solitaire_env.families import batch_of, move_counts, new_batch, new_game
from solitaire_env.formats import record_of
from solitaire_training import review
from support import names

ID = "solitaire_env:Bisley-v0"


def plain_moves(layout):
    tops = {f"t{index}": column[-1] for index, column in enumerate(layout["tableau"], 1) if column}
    moves = []
    for source, card in tops.items():
        for target, other in tops.items():
            if card[1] == other[1] and abs(rank(card) - rank(other)) == 1:
                moves.append(f"{card}:{source}-{target}")
        if RANKS[rank(card) - 1] + card[1] in layout["foundations"]["up"]:
            moves.append(f"{card}:{source}-up")
        if card[0] == "K" or RANKS[rank(card) + 1] + card[1] in layout["foundations"]["down"]:
            moves.append(f"{card}:{source}-down")
    return sorted(moves)


def plain_play(layout, move):
    card, places = move.split(":")
    source, target = places.split("-")
    tableau = [list(column) for column in layout["tableau"]]
    foundations = dict(layout["foundations"])
    tableau[int(source[1:]) - 1].pop()
    if target in foundations:
        others = [top for top in foundations[target] if top[1] != card[1]]
        foundations[target] = sorted([*others, card], key=lambda top: top[1])
    else:
        tableau[int(target[1:]) - 1].append(card)
    return {"tableau": tableau, "foundations": foundations}


def can_be_won(layout, most_positions):
    """Try every move from every position. None if there are too many."""
    seen, waiting = {str(layout)}, [layout]
    while waiting and len(seen) <= most_positions:
        layout = waiting.pop()
        if not any(layout["tableau"]):
            return True
        for move in sorted(plain_moves(layout), key=lambda move: move.endswith(("up", "down"))):
            after = plain_play(layout, move)
            if str(after) not in seen:
                seen.add(str(after))
                waiting.append(after)
    return None if waiting else False


def wander(deal, steps=120):
    game, rng = BisleyGame(deal), random.Random(deal)
    for _ in range(steps):
        yield game
        if not game.legal_moves():
            return
        game.play(rng.choice(game.legal_moves()))


def small_position(seed):
    """The middle ranks of two suits in a few deep columns."""
    rng = random.Random(seed)
    cards = [each + suit for suit in "CD" for each in "3456789TJ"]
    rng.shuffle(cards)
    tableau = [cards[column::5] for column in range(5)] + [[]] * 8
    return BisleyGame.from_layout(
        {"tableau": tableau, "foundations": {"up": ["2C", "2D", "KH", "KS"], "down": ["QC", "QD"]}}
    )


def test_a_deal_has_the_aces_up_and_every_other_card_once():
    layout = BisleyGame(17).layout()
    assert list(map(len, layout["tableau"])) == [3] * 4 + [4] * 9
    assert layout["foundations"] == {"up": ["AC", "AD", "AH", "AS"], "down": []}
    assert BisleyGame.from_layout({"tableau": layout["tableau"]}).layout() == layout != BisleyGame(18).layout()


def test_the_engine_agrees_with_the_plain_rules():
    for deal in range(15):
        for game in wander(deal):
            layout = game.layout()
            assert names(game.legal_moves()) == plain_moves(layout)
            assert set(game.useful_moves()) <= set(game.legal_moves())
            assert BisleyGame.from_layout(layout).key() == game.key()
            for move in game.legal_moves()[:2]:
                after = game.copy()
                after.play(game.move(game.action(move)))
                assert after.layout() == plain_play(layout, str(move))


def test_useful_moves_never_come_back_to_a_position_and_run_out_only_in_a_lost_game():
    for deal in range(60):
        game, rng, seen = BisleyGame(deal), random.Random(deal), set()
        while game.useful_moves():
            assert game.key() not in seen
            seen.add(game.key())
            game.play(rng.choice(game.useful_moves()))
        assert can_be_won(game.layout(), 2000) is game.won


@pytest.mark.slow
def test_the_solver_agrees_with_a_search_that_prunes_nothing():
    checked = Counter()
    for seed in range(300):
        game = small_position(seed)
        winnable = can_be_won(game.layout(), 400)
        if winnable is not None:
            assert solve(game, nodes=10**5).verdict == ("winnable" if winnable else "unwinnable"), seed
            checked[winnable] += 1
    assert min(checked[True], checked[False]) >= 20


def test_following_the_solvers_first_move_again_and_again_wins():
    games = [game for game in map(BisleyGame, range(6)) if solve(game, nodes=2000).verdict == "winnable"]
    assert games
    for game in games:
        for _ in range(300):
            if not game.won:
                game.play(solve(game, nodes=10**5).moves[0])
        assert game.won


def test_a_search_that_is_cut_short_claims_nothing():
    long_loss = next(
        game for game in map(BisleyGame, range(99)) if (found := solve(game)).nodes > 9 and not found.moves
    )
    assert solve(long_loss, nodes=3).verdict == "unknown"


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("draw", "no stock"),
        ("2C:up-t1", "never leaves a foundation"),
        ("4C:t1-t2", "not on top of t1"),
        ("5C:t1-up", "needs 3C next"),
        ("5C:t1-t13", "stays empty"),
        ("5C:t1-t2", "one rank higher or lower"),
    ],
)
def test_an_illegal_move_says_why(move, reason):
    foundations = {"up": ["2C", "KD", "KH", "KS"], "down": ["6C"]}
    game = BisleyGame.from_layout({"tableau": [["4C", "5C"], ["3C"]] + [[]] * 11, "foundations": foundations})
    with pytest.raises(InputError, match=reason):
        game.play(move)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"stock": ["2C"]}, "no stock"), ({"face_down": [1] * 13}, "no face-down"), ({"tableau": [[]] * 13}, "missing")],
)
def test_a_wrong_layout_is_refused(changes, reason):
    with pytest.raises(InputError, match=reason):
        BisleyGame.from_layout(BisleyGame(0).layout() | changes)


@pytest.mark.parametrize("moves", ["useful", "all"])
def test_the_env_passes_gymnasiums_checker(moves):
    check_env(gymnasium.make(ID, moves=moves).unwrapped)


def test_a_won_deal_returns_two_and_the_mask_is_the_games_moves():
    env = gymnasium.make(ID, moves="all")
    observation, info = env.reset(options={"deal": next(deal for deal in range(9) if solve(BisleyGame(deal)).moves)})
    game, total, observations = env.unwrapped.game, 0, {observation.tobytes()}
    line = solve(game).moves
    for move in line:
        assert sorted(map(game.action, game.legal_moves())) == np.flatnonzero(info["action_mask"]).tolist()
        observation, reward, terminated, _, info = env.step(game.action(move))
        observations.add(observation.tobytes())
        total += reward
    assert (total, terminated, info["ending"], len(observations)) == (pytest.approx(2), True, "won", len(line) + 1)


def test_an_illegal_action_moves_nothing_and_a_pickled_env_goes_on_alike():
    env = gymnasium.make(ID)
    before, _ = env.reset(seed=3)
    after, reward, _, _, info = env.step(0)
    assert (reward, info["illegal_action"], info["deal"] >= 20_000) == (0, True, True)
    np.testing.assert_array_equal(before, after)
    assert pickle.loads(pickle.dumps(env)).reset()[1]["deal"] == env.reset()[1]["deal"]


def test_the_other_games_code_refuses_it_by_name():
    with pytest.raises(InputError, match="Bisley-v0"):
        Game("bisley")


def test_a_record_is_saved_and_replayed_but_not_reviewed(tmp_path):
    game = next(game for game in map(BisleyGame, range(9)) if solve(game).moves)
    record_of(game, solve(game).moves, "solver").save(tmp_path / "game.json")
    record = GameRecord.load(tmp_path / "game.json")
    assert (record.variant, record.start().deal, record.end().won) == ("bisley", game.deal, True)
    with pytest.raises(InputError, match="Bisley is not offered"):
        review(record)


def test_the_entry_point_in_old_specs_makes_the_env():
    spec = gymnasium.envs.registration.EnvSpec("Bisley-v0", "solitaire_env.bisley:BisleyEnv")
    assert type(gymnasium.make(spec).unwrapped) is type(gymnasium.make(ID).unwrapped)


@pytest.mark.parametrize("options", [{}, {"moves": "all", "reward": "win"}])
def test_a_batch_steps_as_the_env_does(options):
    options = options | {"max_episode_steps": 12}
    games = new_batch("bisley", range(12), **options)
    rng = np.random.default_rng(0)
    for row in range(len(games)):
        env = gymnasium.make(ID, **options)
        observation, info = env.reset(options={"deal": row})
        steps, truncated = 0, False
        one = games[[row]]
        while info["ending"] == "playing" and not truncated:
            np.testing.assert_equal((one.observations()[0], one.masks()[0]), (observation, info["action_mask"]))
            action = rng.choice(info["action_mask"].nonzero()[0]) if rng.random() < 0.9 else rng.integers(208)
            observation, reward, _, truncated, info = env.step(action)
            assert one.step([action])[0] == reward
            steps += 1
        games[row] = one
        assert games.endings[row] == info["ending"].replace("playing", "step_limit")
        assert (move_counts(games)[row], games[row].deal) == (steps, row)
        assert games.foundation_cards[row] == env.unwrapped.game.foundation_cards
    assert "step_limit" in games.endings
    assert not games.masks().any()


@pytest.mark.parametrize("variant", ["bisley", "gilbert"])
def test_batches_of_both_families_copy_give_up_and_count_alike(variant):
    games = batch_of([new_game(variant, deal) for deal in (3, 4, 5)], moves="all")
    before = games[:]
    masks = games.masks()
    games.step([-1, masks[1].argmax(), masks[2].argmin()])
    assert (games.endings.tolist(), move_counts(games).tolist()) == (["gave_up", "playing", "playing"], [0, 1, 1])
    assert [game.key() == old.key() for game, old in zip(games, before, strict=True)] == [True, False, True]
    assert [game.deal for game in games[~games.ended]] == [4, 5]
    assert batch_of([games], reward="win").endings[0] == "gave_up"
    assert games.options == new_batch("klondike", [], moves="all").options


def test_a_batch_wins_by_the_solvers_line():
    game = next(game for game in map(BisleyGame, range(9)) if solve(game).moves)
    games = batch_of([game], moves="all")
    total = sum(games.step([games[0].action(move)])[0] for move in solve(game).moves)
    assert (total, games.won.tolist(), game.won) == (pytest.approx(2), [True], False)


def test_a_batch_takes_options_that_bisley_lacks_only_at_their_defaults():
    assert len(new_batch("bisley", [0], stock="draw", observation="compact")) == 1
    with pytest.raises(InputError, match="does not offer observation='full'"):
        new_batch("bisley", [0], observation="full")
