"""The search agent: its settings, and how it chooses between its own line and the solver's plans."""

from collections.abc import Iterator

import numpy as np

from solitaire_agents.players.compiled import CompiledAgent, Playout, play_by_choosing
from solitaire_agents.search.plans import Plan, best_of, proposals, up_to_next_card, worth_of
from solitaire_agents.search.racing import SETTINGS, search_record
from solitaire_agents.solver.solution import compile_solver
from solitaire_env import Game, Move
from solitaire_env.engine import DRAW, NO_MOVE, POSITION, PackedMove
from solitaire_env.game import game_holding, plain_moves, view_of, whole_number

MAX_BUDGET = 10**8
DEFAULT_BUDGET = 8000

# `racing.SETTINGS` says what each means.
_SETTINGS = {"candidates": 5, "score_range": 15.0, "trust": 0.25, "partial_credit": 0.2, "doubt": 2.0, "easy_wins": 24}
# The solver is asked unless the agent's own plan wins this share of so many reshuffles.
_SAFE_SHARE, _SAFETY_SAMPLES = 0.95, 40
_BUDGET_PER_PROPOSAL, _MOST_PROPOSALS, _NODES_PER_PROPOSAL = 2000, 256, 15_000
_BUDGET_PER_SAMPLE = 40
_DEAD_END_EFFORT = 4  # times as many proposals where the agent's own plan turns no card


class SearchAgent(CompiledAgent):
    """Its playouts keep to the useful moves. Once it knows the stock, the solver may propose any legal ones."""

    def __init__(self, guide: CompiledAgent, seed: int, budget: int | None) -> None:
        budget = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
        settings = _SETTINGS | {"seed": seed, "budget": budget}
        players = np.zeros(1, search_record(guide._players.dtype))
        players["guide"], players["settings"] = guide._players, tuple(settings[name] for name in SETTINGS.names or ())
        super().__init__("search", guide.rules, "useful", guide._options["stock"], players, seed)
        self._env_moves, self._guide, self._budget = "all", guide, budget

    def _warm_up(self) -> None:
        compile_solver()
        self._decide(game_holding(self.rules, np.zeros(1, POSITION), None))
        worth_of(self._guide, Game(self.rules), (DRAW,), 0, 1)

    def _play_out(self, game: Game) -> Playout:
        self._plan = {}
        return play_by_choosing(self, game)

    def _next_moves(self, game: Game) -> list[Move]:
        if None in view_of(game).stock:
            return super()._next_moves(game)
        ahead = game.resample()
        own = up_to_next_card(ahead, self._own_line(ahead))
        plan = self._improved(game, own, dead_end=ahead.face_down_cards == game.face_down_cards)
        return [move for packed in plan for move in plain_moves(packed)]

    def _improved(self, game: Game, own: Plan, dead_end: bool) -> Plan:
        seed, certain = int(self._seed), game.face_down_cards <= 1
        if worth_of(self._guide, game, own, seed, 1 if certain else _SAFETY_SAMPLES) >= _SAFE_SHARE:
            return own
        count = min(max(self._budget // _BUDGET_PER_PROPOSAL, 1), _MOST_PROPOSALS) * (
            _DEAD_END_EFFORT if dead_end else 1
        )
        if certain:
            return next(proposals(game, seed, 1, count * _NODES_PER_PROPOSAL), own)
        others = proposals(game, seed, count, _NODES_PER_PROPOSAL)
        return best_of(self._guide, game, own, others, seed, self._budget // _BUDGET_PER_SAMPLE)

    def _own_line(self, game: Game) -> Iterator[PackedMove]:
        """The caller plays each move before it asks for the next."""
        while (move := self._decide(game)) != NO_MOVE:
            yield move
