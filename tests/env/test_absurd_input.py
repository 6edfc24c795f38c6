import itertools

import numpy as np
import pytest

from solitaire_agents import solve
from solitaire_env import Game, InputError, Rules, SolitaireEnv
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
def test_what_is_no_pool_is_refused(pool):
    with pytest.raises(InputError, match="deals"):
        SolitaireEnv("gilbert", deals=pool)
