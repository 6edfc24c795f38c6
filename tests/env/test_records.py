import csv
import json

import gymnasium
import numpy as np
import pytest

from solitaire_env import Game, GameRecord, RecordGames


def a_record(**changes):
    game, moves = Game("gilbert", 17), ("AH:t4-up", "draw")
    return GameRecord(
        **{"variant": "gilbert", "layout": game.layout(), "moves": moves, "player": "me", "deal": 17} | changes
    )


def play_episode(env, rng, **reset):
    _, info = env.reset(**reset)
    while True:
        *_, terminated, truncated, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        if terminated or truncated:
            return env.unwrapped.game.layout()


def records_in(folder):
    return [GameRecord.load(path) for path in sorted(folder.iterdir())]


def test_a_record_comes_back_as_it_was_saved(tmp_path):
    a_record().save(tmp_path / "game.json")
    record = GameRecord.load(tmp_path / "game.json")
    assert record == a_record()
    assert (record.start().deal, record.start().foundation_cards, record.end().foundation_cards) == (17, 0, 1)
    continued = a_record(copied_from="game.json", copied_moves=1)
    continued.save(tmp_path / "later.json")
    assert GameRecord.load(tmp_path / "later.json") == continued


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"moves": ["draw", "KS:t1-up"]}, "Move 2: Cannot play KS:t1-up"),
        ({"moves": [None]}, "Move 1"),
        ({"moves": "draw"}, "damaged"),
        ({"deal": 18}, "not that of deal 18"),
        ({"deal": "x"}, "deal number"),
        ({"variant": "spider"}, "Unknown variant"),
        ({"copied_from": "../other.json"}, "no folder"),
        ({"copied_from": "other.json", "copied_moves": 3}, "copied_moves"),
        ({"copied_moves": 1}, "needs copied_from"),
        ({"version": 2}, "Upgrade"),
        ({"format": "other"}, "no game record"),
    ],
)
def test_a_damaged_record_is_refused_with_the_cause(tmp_path, damage, message):
    path = tmp_path / "game.json"
    a_record().save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(ValueError, match=message):
        GameRecord.load(path)


@pytest.mark.parametrize("stock", ["draw", "direct"])
@pytest.mark.parametrize("options", [None, {"layout": Game("gilbert", 5).layout()}])
def test_recorded_episodes_end_where_the_env_did(tmp_path, stock, options):
    env = RecordGames(gymnasium.make("solitaire_env:Gilbert-v0", stock=stock), tmp_path, player="dice")
    ends = [play_episode(env, np.random.default_rng(seed), seed=seed, options=options) for seed in (1, 2)]
    env.close()
    records = records_in(tmp_path)
    assert [record.end().layout() for record in records] == ends
    assert all(record.player == "dice" and (record.deal is None) == bool(options) for record in records)
    assert all(record.layout.keys() == {"tableau", "stock"} for record in records)


def test_illegal_actions_are_left_out_and_an_unfinished_game_is_kept(tmp_path):
    env = RecordGames(gymnasium.make("solitaire_env:Gilbert-v0"), tmp_path)
    env.reset(options={"deal": 17})
    assert env.step(1)[-1]["illegal_action"]
    env.step(0)
    env.close()
    assert [(record.deal, record.moves) for record in records_in(tmp_path)] == [(17, ("draw",))]


def test_envs_and_runs_that_share_a_folder_keep_every_game(tmp_path):
    for _ in range(2):
        envs = gymnasium.make_vec(
            "solitaire_env:Gilbert-v0", 3, vectorization_mode="sync", wrappers=[lambda env: RecordGames(env, tmp_path)]
        )
        envs.reset(seed=0)
        envs.step(np.zeros(3, int))
        envs.close()
    deals = [record.deal for record in records_in(tmp_path)]
    assert len(set(deals)) == 3
    assert deals[:3] == deals[3:]


def test_every_thins_out_the_records(tmp_path):
    env = RecordGames(gymnasium.make("solitaire_env:Gilbert-v0", max_episode_steps=1), tmp_path, every=2)
    for deal in range(5):
        env.reset(options={"deal": deal})
        env.step(0)
    assert [record.deal for record in records_in(tmp_path)] == [0, 2, 4]


def test_a_game_with_moves_made_behind_the_wrapper_is_not_saved(tmp_path):
    env = RecordGames(gymnasium.make("solitaire_env:Gilbert-v0"), tmp_path)
    env.reset(seed=0)
    env.unwrapped.game.play("draw")
    env.step(0)
    with pytest.warns(UserWarning, match="not recorded"):
        env.close()
    assert records_in(tmp_path) == []


def test_compare_records_the_games_that_it_counted(solitaire, tmp_path):
    folder, table = tmp_path / "games", tmp_path / "rows.csv"
    arguments = "--agents", "random,greedy", "--deals", 3, "--workers", 1, "--records", folder, "--csv", table
    assert solitaire("compare", "gargantua:passes=3", *arguments)[0] == 0
    recorded = {(each.player, each.deal, len(each.moves), each.end().foundation_cards) for each in records_in(folder)}
    rows = csv.DictReader(table.read_text().splitlines())
    assert recorded == {(row["agent"], int(row["deal"]), int(row["moves"]), int(row["cards_home"])) for row in rows}
    assert (folder / "gargantua-passes-3-greedy-2.json").exists()
