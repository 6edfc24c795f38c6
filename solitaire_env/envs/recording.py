"""A wrapper that saves an env's episodes as game records."""

import itertools
import os
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from solitaire_env.envs.options import Start, game_from_layout, read_start
from solitaire_env.envs.single import SolitaireEnv
from solitaire_env.errors import InputError
from solitaire_env.formats.outputs import check_writable
from solitaire_env.formats.records import record_of, save_as_new
from solitaire_env.game.checks import brief, whole_number
from solitaire_env.game.game import Game, moves_of_step, positions_of
from solitaire_env.game.notation import Move
from solitaire_env.game.options import Options


class RecordGames(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Save episodes as `game-000001.json`, `game-000002.json`, ... for `GameRecord.load` and `solitaire replay`.

    A record is written when its episode ends, or when `reset` or `close` cuts it short. No file is
    overwritten, so several envs and runs may share a folder. Illegal actions are left out.

    Args:
        env: a solitaire env, with any wrappers that leave its actions as they are.
        folder: where the records go. It is made if need be.
        player: the name to store in each record.
        every: record the first episode and then each `every`-th.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], folder: str | os.PathLike[str], player: str = "agent", every: int = 1
    ) -> None:
        solitaire = getattr(env, "unwrapped", None)
        if not isinstance(solitaire, SolitaireEnv):
            raise InputError(
                f"RecordGames wraps a single solitaire env, not {brief(env)}. For a vector env, pass it to "
                "gymnasium.make_vec in `wrappers`, with vectorization_mode='sync'."
            )
        player = str(player)
        every = whole_number("every", every, 1)
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=os.fspath(folder), player=player, every=every)
        gymnasium.Wrapper.__init__(self, env)
        self._solitaire = solitaire
        self._folder = Path(folder)
        self._player = player
        self._every = every
        self._episodes = self._last_number = 0
        self._start: Game | None = None  # None while no episode is being recorded
        self._moves: list[Move] = []
        self._stepped = False
        check_writable(self._folder / "game.json")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._save()
        result = self.env.reset(seed=seed, options=options)
        if self._episodes % self._every == 0:
            self._begin(read_start(options))
        self._episodes += 1
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._start is None:
            return self.env.step(action)
        moves = moves_of_step(self._solitaire.game, Options(**self._solitaire.options), action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._moves += moves
        self._stepped = True
        if terminated or truncated:
            self._save()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._save()
        super().close()

    def _begin(self, given: Start) -> None:
        live = self._solitaire.game
        if given.game is not None:
            start = given.game.copy()
        elif live.deal is not None:
            start = Game(live.rules, live.deal)
        else:
            start = live.copy() if given.layout is None else game_from_layout(live.rules, given.layout)
        # With stock="direct" the reset has already drawn through the stock.
        draws = _moves_between(start, live)
        self._start = start
        self._moves = [Move()] * draws
        self._stepped = False

    def _save(self) -> None:
        start = self._start
        self._start = None
        if start is None or not self._stepped:
            return
        if len(self._moves) != _moves_between(start, self._solitaire.game):
            gymnasium.logger.warn("A game is not recorded: some of its moves did not pass through RecordGames.step.")
            return
        paths = (self._folder / f"game-{number:06}.json" for number in itertools.count(self._last_number + 1))
        path = save_as_new(record_of(start, self._moves, self._player).save, paths)
        self._last_number = int(path.stem.removeprefix("game-"))


def _moves_between(earlier: Game, later: Game) -> int:
    return int(positions_of(later)[0]["moves_played"] - positions_of(earlier)[0]["moves_played"])
