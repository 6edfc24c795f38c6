"""Bisley's players. Nothing is hidden in this game, so its solver plays fair."""

import itertools
import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from solitaire_agents.agent import Agent
from solitaire_agents.solver.solution import solve
from solitaire_agents.terms import Terms
from solitaire_env import InputError, Move
from solitaire_env.bisley import BISLEY, BisleyGame, pattern_of
from solitaire_env.game import CARDS, one_of

_SOLVER = "solver"
_SOLVER_NODES = 10**6  # and no clock, so that its games are the same anywhere
_MOST_GAMES_UNDER_WAY = 10_000
_OTHER, _UNCOVERS, _HOME = range(3)  # greedy's priorities, the lowest first
BISLEY_AGENTS = ("random", "greedy", _SOLVER)


class _Decision(NamedTuple):
    key: int  # of the position
    move: Move | None


class BisleyAgent(Agent, trusted=True):
    """Each game has one stream of decisions, from the first position that it is asked about."""

    gains_from_batches = False

    def __init__(self, name: str, seed: int, moves: str | None = None) -> None:
        self._kind = one_of("agent for Bisley:", name, BISLEY_AGENTS)
        if name == _SOLVER and moves == "useful":
            raise InputError("The solver makes any legal move. Leave out moves.")
        super().__init__(name, BISLEY.name, moves or ("all" if name == _SOLVER else "useful"))
        self._seed = seed
        self._under_way: dict[int | None, tuple[_Decision, Iterator[_Decision]]] = {}

    def choose(self, game: Any) -> Move | None:
        self._check_game(game)
        last, later = self._under_way.pop(game.deal, (None, iter(())))
        remembered = itertools.chain([last] if last else [], itertools.islice(later, 1))
        decision = next((each for each in remembered if each.key == game.key()), None)
        if decision is None:
            later = self._decisions(game.copy())
            decision = next(later)
        if len(self._under_way) >= _MOST_GAMES_UNDER_WAY:
            self._under_way.clear()
        self._under_way[game.deal] = decision, later
        return decision.move

    def identity(self) -> bytes:
        return repr((self._kind, self._seed)).encode()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_under_way": {}}

    def _terms_with(self, named: Mapping[str, Any]) -> Terms:
        return Terms.of(named, is_final=True)

    def _decisions(self, game: BisleyGame) -> Iterator[_Decision]:
        rng = random.Random(f"{self._seed} {game.deal}")
        win = iter(solve(game, nodes=_SOLVER_NODES).moves) if self._kind == _SOLVER else None
        while move := next(win, None) if win else self._pick(game, rng):
            yield _Decision(game.key(), move)
            game.play(move)
        yield _Decision(game.key(), None)

    def _pick(self, game: BisleyGame, rng: random.Random) -> Move | None:
        moves = game.useful_moves() if self.options["moves"] == "useful" else game.legal_moves()
        moves.sort(key=game.action)
        if moves and self._kind == "greedy":
            moves = _greediest(game, moves)
        return rng.choice(moves) if moves else None


def _greediest(game: BisleyGame, moves: list[Move]) -> list[Move]:
    """Those that send a card home. Failing that, those that uncover a new card."""
    pattern = pattern_of(game)

    def priority(move: Move) -> int:
        card = CARDS[str(move.card)]
        is_lead = (pattern.leads >> card) & 1
        if move.target in ("up", "down"):
            return _HOME
        return _UNCOVERS if is_lead and card in pattern.beneath else _OTHER

    best = max(map(priority, moves))
    return [move for move in moves if priority(move) == best]
