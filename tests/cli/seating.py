"""A player at the browser's table, and games to sit down to."""

import functools

from browsing import DESKTOP

from solitaire_agents import load
from solitaire_env import Game, GameRecord, Move
from solitaire_env.formats import record_of
from solitaire_env.game import view_of
from solitaire_training.coach import positions, standing_of
from support import played

SWITCHES = ("chance", "hints", "worth", "seen", "tutor", "tap")
LAST_CHOICE = "KC:t1-t5"  # after it, the cards of `near_the_end` go straight home
WIN = [LAST_CHOICE, "QC:t2-up", "QD:t1-up", "QH:t4-up", "QS:t3-up", "KC:t5-up", "KD:t2-up", "KH:t3-up", "KS:t4-up"]


def near_the_end():
    layout = {"tableau": [["QD", "KC"], ["KD", "QC"], ["KH", "QS"], ["KS", "QH"], [], [], []], "stock": []}
    layout |= {"face_down": [1, 0, 0, 0, 0, 0, 0], "foundations": {"up": ["JC", "JD", "JH", "JS"]}}
    return Game.from_layout("klondike", layout)


@functools.cache
def lost_game():
    """It ends where cards can still be shifted, so that only a search shows that it is over."""
    start = Game("gilbert", 17)
    moves = played(load("heuristic", "gilbert"), start).moves
    standings = (standing_of(game).value for game in positions(start, moves))
    count = next(made for made, standing in enumerate(standings) if standing == "no progress")
    return record_of(start, moves[:count], "human")


class Seat:
    """A player at the table, with only the named parts of the coach switched on."""

    def __init__(self, browser, server, folder):
        self.browser, self.server, self.folder = browser, server, folder

    def sit(self, game, moves=(), size=DESKTOP, switches=(), player="human"):
        self.path = self.folder / f"game-{len(list(self.folder.iterdir()))}.json"
        record_of(game, moves, player).save(self.path)
        self._files_before = set(self.folder.glob("*.json"))
        self.browser.open(f"{self.server.address}static/base.css")
        stored = {f"switch-{name}": str(name in switches).lower() for name in SWITCHES}
        self.browser.value("Object.assign(localStorage, arguments[0]).length", stored)
        self.browser.open(f"{self.server.address}play/{self.path.name}", size)
        self.reaches(len(moves))

    def reaches(self, count):
        """The saved moves of the game at the page's address, once the table shows that many."""
        self.browser.wait_for(f"document.getElementById('table')?.dataset.moves === '{count}'")
        self.path = self.folder / self.browser.value("location.pathname").rpartition("/")[2]
        return list(GameRecord.load(self.path).moves)

    def new_files(self):
        """The records that were made since sitting down."""
        return [GameRecord.load(path) for path in sorted(set(self.folder.glob("*.json")) - self._files_before)]

    def make(self, move):
        move = Move.parse(str(move))
        if move.card:
            self.browser.drag(move.card, move.source, move.target)
        else:
            self.browser.tap("stock")


def cards_in_sight(game):
    view = view_of(game)
    tops = [pile.top for pile in view.foundations if pile.top]
    return sorted([*sum(view.face_up, ()), *view.waste[-view.rules.draw :], *view.reserve[-1:], *tops])
