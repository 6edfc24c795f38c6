"""An agent as a judge of lines of play. A line runs up to the next unseen card, and no judgement rests on one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solitaire_agents import Agent, load
from solitaire_agents.search import PlannerAgent, latin_reshuffles
from solitaire_agents.solver import UNWINNABLE, WINNABLE
from solitaire_env import Game, GameBatch, InputError, Move
from solitaire_env.engine import Records
from solitaire_env.game import game_holding, pack_move, plain_moves, positions_of
from solitaire_training.coach.hindsight import Hindsight
from solitaire_training.coach.lines import DRAW, after, unseen_count

AgentOrName: TypeAlias = Agent | str | os.PathLike[str]

_OTHER_RULES = (
    "The network was trained on other rules, so these chances are not calibrated. Train one, and give it as the "
    "agent: solitaire train {name} --learner value --out DIR"
)
_LONGEST_LINE = 400
_SOLVER_NODES = 200_000
_WORK_OF_A_PLAYOUT = 750  # in positions valued; about what a game of `ppo` takes
_PLAYOUTS_AT_ONCE = 64
_SHARE_OF_BUDGET_AHEAD = 0.3
_RESHUFFLES_IN_A_GLANCE, _GLANCE_BUDGET = 12, 60


class Plan(NamedTuple):
    moves: list[Move]
    goal: Hashable  # equal for lines that come to the same position
    outcome: float | None = None  # 1 or 0, where no unseen card can change it


class Samples(NamedTuple):
    chances: NDArray[np.float64]  # one for each reshuffle
    work: int  # in positions valued


class Judge(ABC):
    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    @property
    def caveats(self) -> list[str]:
        """Sentences that must go with its judgements."""
        return []

    @abstractmethod
    def plan(self, game: Game, first: Sequence[Move] = ()) -> Plan:
        """These moves, and then the agent's own."""

    def rivals(self, game: Game, most: int) -> list[Plan]:
        """Other lines that it weighs."""
        return []

    def glance(self, game: Game, line: Sequence[Move]) -> float:
        """A rough chance, to choose the lines that are worth weighing."""
        return float(self.sample(game, line, _RESHUFFLES_IN_A_GLANCE, [0]).chances.mean())

    @abstractmethod
    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
        """With one seed, all lines meet the same reshuffles, even from other positions that hide the same cards."""

    @abstractmethod
    def method(self, reshuffles: int) -> str:
        """A sentence that says what a chance means."""


class PlayoutJudge(Judge):
    """Any agent: it plays each reshuffle to the end."""

    def plan(self, game: Game, first: Sequence[Move] = ()) -> Plan:
        sample, moves = after(game.resample(), first), list(first)
        while unseen_count(sample) == unseen_count(game) and len(moves) < _LONGEST_LINE:
            if (move := self.agent.choose(sample)) is None or sample.idle_redeals > game.idle_redeals + 2:
                break
            moves.append(move)
            sample.play(move)
        return Plan(moves, sample.key(), 1.0 if unseen_count(game) <= 1 and sample.won else None)

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
        seeds, won = np.random.default_rng(seed).integers(2**63, size=count).tolist(), []
        for start in range(0, count, _PLAYOUTS_AT_ONCE):
            games = GameBatch.of(
                [after(game.resample(each), line) for each in seeds[start : start + _PLAYOUTS_AT_ONCE]],
                **self.agent.options,
            )
            self.agent.play(games)
            won.append(games.won)
        return Samples(np.concatenate(won).astype(np.float64), count * _WORK_OF_A_PLAYOUT)

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on, over {reshuffles:,} reshuffles of the unseen cards."
        )


class PlannerJudge(Judge):
    """It plays `depth` decisions on in each reshuffle, and takes the value network's word for the rest."""

    def __init__(self, agent: PlannerAgent, depth: int) -> None:
        super().__init__(agent)
        self._planner, self._depth, self._solver = agent.planner, depth, Hindsight()
        self._budget_ahead = max(round(self._planner.budget * _SHARE_OF_BUDGET_AHEAD), 1)

    def plan(self, game: Game, first: Sequence[Move] = ()) -> Plan:
        if unseen_count(game) <= 1 and (proved := self._solved(game, first)):  # one unseen card can be told
            return proved
        moves = list(first)
        while len(moves) < _LONGEST_LINE and not self._planner.is_about_to_turn(reached := self._reach(game, moves)):
            lines = self._planner.best_lines(reached, self._planner.budget)
            if not (lines and lines[0].moves):
                break
            moves += _plain(lines[0].moves)
        end = game_holding(game.rules, self._reach(game, moves), None)
        return Plan(moves, end.key(), 1.0 if end.won else None)

    def rivals(self, game: Game, most: int) -> list[Plan]:
        if unseen_count(game) <= 1:
            return []
        lines = self._planner.best_lines(positions_of(game), self._planner.budget, most + 1)
        return [self.plan(game, _plain(line.moves)) for line in lines[1:]]

    def sample(self, game: Game, line: Sequence[Move], count: int, seed: Sequence[int]) -> Samples:
        reached, unseen = self._reach(game, line), self._planner.unseen_cards(positions_of(game))
        outlooks = [
            self._planner.look_ahead(reached, reshuffles, self._depth, self._budget_ahead)
            for reshuffles in latin_reshuffles(unseen, count, np.random.default_rng(seed))
        ]
        return Samples(
            np.concatenate([each.win_probabilities for each in outlooks]), sum(each.nodes for each in outlooks)
        )

    def method(self, reshuffles: int) -> str:
        return (
            f"The chance is that of {self.agent.label} playing on: its estimate {self._depth} turned cards later, "
            f"over {reshuffles:,} reshuffles of the unseen cards. The interval is for the reshuffles alone, and the "
            "estimate itself can be a few points off."
        )

    @property
    def caveats(self) -> list[str]:
        return [] if self._planner.is_calibrated else [_OTHER_RULES.format(name=self.agent.rules.name)]

    def _solved(self, game: Game, first: Sequence[Move]) -> Plan | None:
        reached = after(game, first)
        verdict = self._solver.verdict(reached, _SOLVER_NODES)
        if verdict not in (WINNABLE, UNWINNABLE):
            return None
        moves = [*first, *(self._solver.winning_line(reached) if verdict == WINNABLE else [])]
        first_play = next((move for move in moves if move.card), DRAW)
        return Plan(moves, first_play, float(verdict == WINNABLE))

    def _reach(self, game: Game, line: Sequence[Move]) -> Records:
        return self._planner.afterstate(positions_of(game), list(map(pack_move, line)))

    def glance(self, game: Game, line: Sequence[Move]) -> float:
        unseen, chance = self._planner.unseen_cards(positions_of(game)), np.random.default_rng(0)
        reshuffles = next(latin_reshuffles(unseen, _RESHUFFLES_IN_A_GLANCE, chance))
        return float(
            self._planner.look_ahead(self._reach(game, line), reshuffles, 1, _GLANCE_BUDGET).win_probabilities.mean()
        )


def _plain(packed: Sequence[int]) -> list[Move]:
    return [move for each in packed for move in plain_moves(each)]


def judge_for(agent: AgentOrName, game: Game, depth: int) -> Judge:
    player = agent if isinstance(agent, Agent) else load(agent, game.rules)
    if player.rules != game.rules:
        raise InputError(f"This agent plays {player.rules.name}. Load one for {game.rules.name}.")
    return PlannerJudge(player, depth) if isinstance(player, PlannerAgent) else PlayoutJudge(player)
