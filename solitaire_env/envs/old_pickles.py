"""Bring the state of an env that release 0.1.0 pickled up to date."""

from typing import Any

from solitaire_env.engine.batched import EPISODE
from solitaire_env.engine.records import POSITION, with_fields_of
from solitaire_env.game.batch import GameBatch, batch_holding
from solitaire_env.game.game import game_holding, positions_of
from solitaire_env.game.options import Options
from solitaire_env.game.setup import OBSERVATION_LEVELS

_LEVEL_NAMES = {level: name for name, level in OBSERVATION_LEVELS.items()}


class Batch:
    """Holds the attributes of the class that 0.1.0's vector envs were built on."""


def upgraded_env(state: dict[str, Any]) -> dict[str, Any]:
    if "_options" in state:
        return state
    options = _options_in(state)
    game = state["_game"]
    if game is not None:
        game = game_holding(game.rules, positions_of(game), game.deal, options.numbering)
    return _with_spec(state) | {
        "_options": options,
        "_game": game,
        "_deal_stream": with_fields_of(EPISODE, state["_deal_stream"]),
    }


def upgraded_vector_env(state: dict[str, Any]) -> dict[str, Any]:
    if "_batch" not in state:
        return state
    old = vars(state["_batch"])
    kept = {name: old[name] for name in ("_pool", "_action_count", "_observations", "_masks", "_warned")}
    others = {name: value for name, value in _with_spec(state).items() if name != "_batch"}
    limits = {"max_episode_steps": old["_step_limit"], "num_threads": old["_helpers"] + 1}
    options = _options_in(old | {"_setups": old["setups"]}).changed(limits)
    positions = with_fields_of(POSITION, old["positions"])
    games = batch_holding(old["rules"], options, positions, with_fields_of(EPISODE, old["episodes"]))
    return others | kept | {"_games": GameBatch.of(games) if old["started"] else games, "_started": old["started"]}


def _with_spec(state: dict[str, Any]) -> dict[str, Any]:
    return {"_spec" if name == "spec" else name: value for name, value in state.items()}


def _options_in(state: dict[str, Any]) -> Options:
    setup = state["_setups"][0]
    return Options(
        moves="useful" if setup["useful"] else "all",
        observation=_LEVEL_NAMES[setup["observation"]["level"]],
        reward="progress" if setup["rewards_progress"] else "win",
        stock="direct" if setup["direct"] else "draw",
        on_illegal="raise" if state["_raises_on_illegal"] else "ignore",
    )
