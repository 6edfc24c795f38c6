"""Play out a game that is plainly won."""

from solitaire_agents import load, solve
from solitaire_agents.agent import play_and_record
from solitaire_env import Game, GameBatch, InputError, Move
from solitaire_env.game import CARDS, view_of
from solitaire_training.coach import after, unseen_count

_MOST_FACE_DOWN, _RESHUFFLES, _SOLVER_NODES = 10, 100, 10**6


def only_runs_left(game: Game) -> bool:
    view = view_of(game)
    return not (game.won or game.face_down_cards or view.stock or view.waste)


def finishing_moves(game: Game) -> list[Move]:
    """Plainly won means that every card is known and there is a win, or that the planner wins every reshuffle."""
    if only_runs_left(game):  # the lowest card is always uncovered, and its foundation is ready for it
        cards = [(card, f"t{index}") for index, run in enumerate(view_of(game).face_up, 1) for card in run]
        return [Move(card, column, "up") for card, column in sorted(cards, key=lambda each: CARDS[each[0]])]
    moves = solve(game, nodes=_SOLVER_NODES).moves if unseen_count(game) <= 1 else _planners_sure_moves(game)
    if not after(game, moves).won:
        raise InputError("The game is not plainly won yet. Play on, or ask for a hint.")
    return moves


def _planners_sure_moves(game: Game) -> list[Move]:
    if game.face_down_cards > _MOST_FACE_DOWN:
        return []
    planner, fresh = load("planner", game.rules), Game.from_layout(game.rules, game.layout() | {"idle_redeals": 0})
    samples = GameBatch.of([fresh] * _RESHUFFLES, **planner.options).resample()
    planner.play(samples)
    return play_and_record(planner, [fresh])[0].moves if samples.won.all() else []
