"""Play out a game that is plainly won."""

from solitaire_agents import load, solve
from solitaire_agents.agent import play_and_record
from solitaire_env import Game, GameBatch, InputError, Move
from solitaire_env.game import CARDS, view_of
from solitaire_training.coach import after, unseen_count

FOUNDATIONS = ("up", "down")
_MOST_FACE_DOWN = 10
_RESHUFFLES = 100
_SOLVER_NODES = 10**6


def only_runs_left(game: Game) -> bool:
    view = view_of(game)
    return not (game.won or game.face_down_cards or view.stock or view.waste)


def is_near_the_end(game: Game) -> bool:
    """Whether so few cards are face down that the game may be plainly won."""
    return game.face_down_cards <= _MOST_FACE_DOWN


def moves_straight_home(game: Game) -> list[Move]:
    """A win that only draws and sends cards home, once every card has been seen. Empty if that does not win."""
    if unseen_count(game):
        return []
    game = game.copy()
    idle_at_start = game.idle_redeals
    moves = []
    while not game.won:
        legal = game.legal_moves()
        homeward = [move for move in legal if move.target in FOUNDATIONS and move.source not in FOUNDATIONS]
        if homeward:
            move = min(homeward, key=lambda move: CARDS[str(move.card)])
            idle_at_start = 0
        elif Move() in legal and game.idle_redeals < idle_at_start + 2:
            move = Move()
        else:
            return []
        game.play(move)
        moves.append(move)
    return moves


def finishing_moves(game: Game) -> list[Move]:
    """Plainly won means that every card is known and there is a win, or that the planner wins every reshuffle."""
    moves = moves_straight_home(game) or _searched_moves(game)
    if not after(game, moves).won:
        raise InputError("The game is not plainly won yet. Play on, or ask for a hint.")
    return moves


def _searched_moves(game: Game) -> list[Move]:
    if unseen_count(game) <= 1:
        return solve(game, nodes=_SOLVER_NODES).moves
    if not is_near_the_end(game):
        return []
    planner = load("planner", game.rules)
    unstalled = Game.from_layout(game.rules, game.layout() | {"idle_redeals": 0})
    samples = GameBatch.of([unstalled] * _RESHUFFLES, **planner.options).resample()
    planner.play(samples)
    if not samples.won.all():
        return []
    return play_and_record(planner, [unstalled])[0].moves
