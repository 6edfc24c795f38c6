"""What the single and the batched env share outside the kernels: spaces, reset options and messages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from solitaire_env.engine.batched import AT_RANDOM, FROM_LAYOUT, begin_episodes, seed_episodes
from solitaire_env.engine.records import Integers, Records
from solitaire_env.errors import InputError, brief, one_of
from solitaire_env.families import StoredGame, laid_out
from solitaire_env.formats.game_files import parse_game_file
from solitaire_env.game.batch import GameBatch, batch_from, lock_of, options_of, state_of
from solitaire_env.game.deals import check_deal, seed_word
from solitaire_env.game.game import check_game
from solitaire_env.game.options import action_count, observation_shape
from solitaire_env.game.rules import AnyRules

ENV_VERSION = 0
RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 4

_OPTIONS_OF_WRAPPERS = {"minari_autoseed"}


def make_spaces(setups: Records) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    return spaces.Box(-1, 1, observation_shape(setups), np.float32), spaces.Discrete(action_count(setups))


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)


def check_generator(generator: Any) -> np.random.Generator:
    if not isinstance(generator, np.random.Generator):
        raise InputError(f"np_random must be a Generator, such as np.random.default_rng(0), not {brief(generator)}")
    return generator


def game_from_layout(rules: AnyRules, layout: Any) -> StoredGame:
    """A layout as a dict, or as the text of a deal file, which is the form that Minari's HDF5 files can hold."""
    if not isinstance(layout, str):
        return laid_out(rules, layout)
    game = parse_game_file(layout.encode(errors="replace"), Path("layout"), rules)
    if game.unknown_line is not None:
        raise InputError(f"Line {game.unknown_line} of the layout hides a card, and an env needs them all. Name it.")
    return game.game


class Start(NamedTuple):
    """The options of a reset that choose its cards. At most one is not None."""

    deal: Any = None
    layout: Any = None
    game: Any = None


def read_start(options: Any) -> Start:
    if options is None:
        return Start()
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict such as {{'deal': 17}}, not {brief(options)}")
    given = {one_of("reset option", key, Start._fields): options[key] for key in options.keys() - _OPTIONS_OF_WRAPPERS}
    if sum(value is not None for value in given.values()) > 1:
        raise InputError("Give reset one of 'deal', 'layout' and 'game', not both.")
    return Start(**given)


# Start a vector env's episodes from the deals, layouts or games that a reset names.


class Starts(NamedTuple):
    """How each of the rows that are being reset begins."""

    deals: Integers  # a number, AT_RANDOM, or FROM_LAYOUT where a game is given
    given: GameBatch  # those games, in order


def read_starts(games: GameBatch, rows: Integers, options: Any) -> Starts:
    """Check everything before any game is changed."""
    rules = games.rules
    deals = np.full(len(rows), AT_RANDOM, np.int64)
    given = list[Any]()
    if isinstance(options, Mapping) and "games" in options:
        whole = options["games"]
        if not isinstance(whole, GameBatch) or len(whole) != len(games) or len(options) > 1:
            raise InputError(
                f"The option 'games' takes a GameBatch of {len(games)}, and no other start, not {brief(options)}"
            )
        deals[:] = FROM_LAYOUT
        given = [whole[rows]]
    elif options is not None and options != {}:
        by_option = {
            name: _for_each_game(name, value, len(games)) for name, value in _read_lists(options)._asdict().items()
        }
        for index, row in enumerate(rows.tolist()):
            deal, layout, game = read_start({name: values[row] for name, values in by_option.items()})
            if deal is not None:
                deals[index] = check_deal(deal)
            elif layout is not None or game is not None:
                deals[index] = FROM_LAYOUT
                given.append(game_from_layout(rules, layout) if game is None else check_game(game, rules))
    return Starts(deals, batch_from(rules, options_of(games), given))


def _read_lists(options: Any) -> Start:
    """Different envs may start in different ways, so each option is read by itself."""
    if not isinstance(options, Mapping):
        return read_start(options)
    for name, value in options.items():
        read_start({name: value})
    return Start(*map(options.get, Start._fields))


def _for_each_game(option: str, value: Any, size: int) -> Any:
    if not (isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim)):
        return [value] * size
    if len(value) != size:
        raise InputError(f"Give one {option} for all envs or one for each of the {size}, not {len(value)}")
    return value


def seed_from(games: GameBatch, rows: Integers, generator: np.random.Generator) -> None:
    """Give each of these envs the stream of deals that a single env would take from the generator."""
    with lock_of(games):
        seed_episodes(state_of(games).episodes, rows, generator.integers(2**63, size=len(rows)).astype(np.uint64))


def begin(games: GameBatch, pool: Integers, rows: Integers, starts: Starts, seeds: Mapping[int, int]) -> None:
    """Start new episodes in `rows`. An env that has no entry in `seeds` keeps its stream of deals."""
    state = state_of(games)
    given = state_of(starts.given)
    given_rows = rows[starts.deals == FROM_LAYOUT]
    if seeds:
        words = np.array(list(map(seed_word, seeds.values())), np.uint64)
        seed_episodes(state.episodes, np.array(list(seeds), np.int64), words)
    state.positions.put(given_rows, given.positions)
    begin_episodes(state, pool, rows, starts.deals)
    state.episodes["deal"][given_rows] = given.episodes["deal"]
