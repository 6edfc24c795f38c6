import itertools
import json

import numpy as np
import pytest

from solitaire_agents import solve
from solitaire_env import Game, GameBatch, GameRecord, InputError, Rules, SolitaireEnv
from solitaire_env.formats import read_game_file, read_pool
from solitaire_env.game.deals import check_deals

CALLS = {
    "deal": lambda number: Game("gilbert", number),
    "seed": lambda number: Game("gilbert").resample(number),
    "rule": lambda number: Rules(passes=number),
    "fill": lambda number: Rules(fill=number),
    "count of deals": check_deals,
    "seconds": lambda number: solve(Game("gilbert"), number),
    "nodes": lambda number: solve(Game("gilbert"), nodes=number),
    "memory": lambda number: solve(Game("gilbert"), memory_mb=number),
}


@pytest.mark.parametrize("call", CALLS)
def test_an_absurd_number_is_refused(call):
    for number in (10**400, -(10**400), 10**5000, float("nan"), range(10**15)):
        with pytest.raises(InputError):
            CALLS[call](number)


def test_an_absurd_rule_in_a_name_is_refused():
    with pytest.raises(InputError, match="passes must be"):
        Game("gilbert:passes=" + "9" * 5000)


@pytest.mark.parametrize("pool", [itertools.count(20_000), itertools.repeat(20_000), range(10**30), np.array(5)])
@pytest.mark.slow
def test_what_is_no_pool_is_refused(pool):
    with pytest.raises(InputError, match="deals"):
        SolitaireEnv("gilbert", deals=pool)


LAYOUT = Game("gilbert", 17).layout()
RECORD = {"format": "solitaire-env game record", "variant": "gilbert", "player": "me", "layout": LAYOUT, "moves": []}
FOLLOWED = {"format": "solitaire-env followed game", "variant": "gilbert", "layout": LAYOUT, "turns": []}
FILES = {
    "deal": (read_game_file, {"variant": "gilbert", **LAYOUT, "waste": "DEEP"}),
    "record": (GameRecord.load, RECORD | {"moves": "DEEP"}),
    "record's unread key": (read_game_file, RECORD | {"layout": LAYOUT | {"format": "DEEP"}}),
    "followed game": (read_game_file, FOLLOWED | {"layout": "DEEP"}),
    "followed game's stock": (read_game_file, FOLLOWED | {"layout": LAYOUT | {"stock": "DEEP"}}),
    "pool": (lambda path: read_pool(Rules(), path), {"format": "solitaire-env deal pool", "variant": "DEEP"}),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_deeply_nested_file_is_refused(tmp_path, kind):
    read, content = FILES[kind]
    for depth in (33, 600, 50_000):
        for deep in ("[" * depth + "]" * depth, '{"a":' * depth + "1" + "}" * depth):
            (tmp_path / "file.json").write_text(json.dumps(content | {"version": 1}).replace('"DEEP"', deep))
            with pytest.raises(InputError, match="nested over 32 deep"):
                read(tmp_path / "file.json")


NESTED_CALLS = {
    "layout": lambda deep: Game.from_layout("gilbert", deep),
    "card": lambda deep: Game.from_layout("gilbert", LAYOUT | {"stock": deep}),
    "redeals": lambda deep: Game.from_layout("gilbert", LAYOUT | {"redeals": deep}),
    "variant": Game,
    "move": lambda deep: Game("gilbert").play(deep),
    "action of a move": lambda deep: Game("gilbert").action(deep),
    "deals": lambda deep: GameBatch("gilbert", deep),
    "games": GameBatch.of,
    "pool": lambda deep: SolitaireEnv("gilbert", deals=deep),
    "reset": lambda deep: SolitaireEnv("gilbert").reset(options={"layout": deep}),
}


@pytest.mark.parametrize("call", NESTED_CALLS)
@pytest.mark.slow
def test_a_deeply_nested_argument_is_refused(call):
    for depth in (600, 50_000):
        deep = []
        for _ in range(depth):
            deep = [deep]
        with pytest.raises(InputError):
            NESTED_CALLS[call](deep)
