"""Judge the moves between one new card and the next. Their positions hide the same cards, so they share reshuffles."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from solitaire_env import Move
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.judges import Candidate, Judge
from solitaire_training.coach.lines import DRAW, after, is_free_look, opening, unseen_count
from solitaire_training.coach.reasons import LEAST_MISTAKE, aim_of, contrast, kind_of_mistake
from solitaire_training.coach.weighing import SampledLine, playable, weigh
from solitaire_training.evaluation.statistics import Estimate

DEPTH = 3
_RESHUFFLES = 32
_CLOSER_RESHUFFLES = 128
_LINES_READ = 12  # of the judge's, in search of those that open differently
_LINES_WEIGHED = 3
_MOST_OPTIONS = 4
_AS_GOOD_AS_WON = 0.995


class WeighedLine(NamedTuple):
    """One of the options in a position.

    Attributes:
        moves: up to the move that shows an unseen card.
        chance: of winning after them.
        played: whether it starts with the move that was made. It goes on in the best way found.
    """

    moves: list[Move]
    chance: float
    played: bool


class Standing(NamedTuple):
    """How one position stands."""

    position: InformationSet
    best: SampledLine
    own: SampledLine  # the best that starts with the move played, or the judge's line if none was
    options: list[WeighedLine]

    @property
    def loss(self) -> Estimate:
        return self.best.lead_over(self.own)

    def explanation(self) -> tuple[str, str]:
        """For a mistake, its kind, and why the best line is better."""
        played = self.own.moves[0]
        kind = kind_of_mistake(self.position.game, played, self.best.moves)
        aim = aim_of(self.position, self.best.moves)
        if is_free_look(self.position.game, self.best.moves) or (self.best.is_proved and self.own.is_proved):
            return kind, aim
        lead_in = f"Unlike the best line after {'the draw' if played == DRAW else played}, it"
        why = contrast(self.position, self.best.moves, self.own.moves, lead_in)
        return kind, f"{aim} {why}"


class Segment:
    """Positions with the same unseen cards. Each has a move, but for the last where the game stops there.

    Attributes:
        standings: one for each position.
    """

    def __init__(
        self,
        judge: Judge,
        positions: Sequence[InformationSet],
        moves: Sequence[Move],
        seed: int,
        known_line: Sequence[Move] = (),
    ) -> None:
        """`known_line` starts from the first position, and is weighed besides the judge's own."""
        self._judge = judge
        self._positions = positions
        self._moves = moves
        self._seed = seed
        self._known_line = list(known_line)
        self._looks = 0
        self._sampled: dict[int, SampledLine] = {}  # by the key of a line's last position
        self._first_look: dict[int, list[SampledLine]] = {}  # each position's own line, and then its rivals

        self.standings = self._weigh(_RESHUFFLES)
        if any(standing.loss.value >= LEAST_MISTAKE for standing in self.standings):
            self.standings = self._weigh(_CLOSER_RESHUFFLES)

    def look_again(self) -> None:
        """Weigh it in fresh reshuffles, enough to tell a bad card from noise."""
        self.standings = self._weigh(_CLOSER_RESHUFFLES * self._judge.noise_factor)

    def _weigh(self, count: int) -> list[Standing]:
        """Go backwards, as a position is worth at least what the player went on to make of it."""
        self._sampled = {}
        standings: list[Standing] = []
        for index in reversed(range(len(self._positions))):
            played = list(self._moves[index : index + 1])
            if standings:
                onward = standings[-1].best
                own = onward._replace(moves=played + onward.moves)
            else:
                own = self._sample(index, self._last_line, count)
            weigh_position = self._weigh_again if self._looks else self._weigh_first
            standings.append(weigh_position(index, own, count))
        self._looks += 1
        return standings[::-1]

    def _weigh_first(self, index: int, own: SampledLine, count: int) -> Standing:
        rivals = []
        if own.mean < _AS_GOOD_AS_WON:
            rivals = [self._sample(index, line, count) for line in self._rivals[index]]
        self._first_look[index] = [own, *rivals]
        return self._standing(index, own, rivals)

    def _weigh_again(self, index: int, own: SampledLine, count: int) -> Standing:
        """Only the line that came out best meets the player's again, in reshuffles that do not share its luck."""
        first_own, *first_rivals = self._first_look[index]
        first_best = max([first_own, *first_rivals], key=lambda line: line.mean)
        if first_best is first_own:
            anchor = own
            rivals = []
        else:
            outcome = first_best.mean if first_best.is_proved else None
            anchor = self._sample(index, Candidate(first_best.moves, outcome), count)
            rivals = [anchor]
        # The rest stay as far behind it as they were.
        shift = anchor.mean - first_best.mean
        also_ran = [
            WeighedLine(line.moves, min(max(line.mean + shift, 0.0), anchor.mean), played=False)
            for line in first_rivals
            if line is not first_best
        ]
        return self._standing(index, own, rivals, also_ran)

    def _standing(
        self, index: int, own: SampledLine, rivals: Sequence[SampledLine], also_ran: Sequence[WeighedLine] = ()
    ) -> Standing:
        position = self._positions[index]
        best = max([own, *rivals], key=lambda line: line.mean)
        if is_free_look(position.game, own.moves):  # every other line is still open after it
            own = best = best._replace(moves=own.moves)

        options = [WeighedLine(own.moves, own.mean, played=index < len(self._moves))]
        options += [WeighedLine(line.moves, line.mean, played=False) for line in rivals]
        by_opening: dict[tuple[Move, ...], WeighedLine] = {}
        for option in sorted([*options, *also_ran], key=lambda option: -option.chance):
            if option.moves and (len(by_opening) < _MOST_OPTIONS - 1 or option.played):
                by_opening.setdefault(opening(option.moves), option)
        return Standing(position, best, own, list(by_opening.values()))

    @functools.cached_property
    def _last_line(self) -> Candidate:
        """From the last position: the move that was played there, or else the judge's own line."""
        position = self._positions[-1]
        played = self._moves[len(self._positions) - 1 :]
        return playable(position, self._judge.best_line(position.game, played), fixed=len(played))

    @functools.cached_property
    def _rivals(self) -> list[list[Candidate]]:
        """For each position, lines that part from the game there. One that the player followed a while comes later."""
        rivals = []
        followed = [self._known_candidate()] if self._known_line else []
        for index, position in enumerate(self._positions):
            lines = followed + [line for line in self._judges_lines(position) if line not in followed]
            played = list(self._moves[index : index + 1])
            rivals.append([line for line in lines if line.moves and line.moves[:1] != played])
            followed = [line._replace(moves=line.moves[1:]) for line in lines if line.moves[:1] == played]
        return rivals

    def _known_candidate(self) -> Candidate:
        wins = after(self._positions[0].game, self._known_line).won
        return Candidate(self._known_line, 1.0 if wins else None)

    def _judges_lines(self, position: InformationSet) -> list[Candidate]:
        """The judge's own line, and the next best that open with other moves."""
        by_opening: dict[tuple[Move, ...], Candidate] = {}
        for line in [self._judge.best_line(position.game), *self._judge.other_lines(position.game, _LINES_READ)]:
            by_opening.setdefault(opening(line.moves), line)
        return [playable(position, line) for line in list(by_opening.values())[:_LINES_WEIGHED]]

    def _sample(self, index: int, line: Candidate, count: int) -> SampledLine:
        position = self._positions[index]
        end = after(position.game, line.moves).key()
        if end not in self._sampled:
            seed = [self._seed, unseen_count(self._positions[0].game), self._looks]
            self._sampled[end] = weigh(self._judge, position, line, count, seed)
        return self._sampled[end]._replace(moves=line.moves)
