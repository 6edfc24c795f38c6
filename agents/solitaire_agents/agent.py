"""The contract of an agent, and the one way in which a game is played to its end."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias, TypeVar

import numpy as np

from solitaire_agents.lines import LineMemory, padded
from solitaire_agents.references import Reference
from solitaire_agents.terms import Terms
from solitaire_env import VALIDATION_DEALS, Game, GameBatch, InputError, Move
from solitaire_env.engine import DRAW, GIVE_UP, MAX_IDLE_REDEALS, NO_MOVE, Floats, Integers, Records
from solitaire_env.families import (
    BATCHES,
    GAMES,
    batch_of,
    move_counts,
    moves_of_step,
    new_batch,
    new_game,
    reshuffled,
    rules_of,
    spaces_of,
)
from solitaire_env.game import (
    AnyRules,
    brief,
    game_holding,
    is_bisley,
    moves_of_action,
    options_of,
    pack_move,
    plain_moves,
    positions_of,
    read_actions,
    state_of,
)

__all__ = ["Agent", "labelled", "play_and_record"]

NOT_CONSIDERED = np.float32(-1e9)  # the score of a move in the batch's mask that the agent would never make
_METHODS = ("choose", "act", "scores")

Actor: TypeAlias = Callable[[GameBatch, Integers], Any]  # given the live games and their rows, it gives actions
Watcher: TypeAlias = Callable[[GameBatch, Integers, Any], None]  # given those and the actions, before each step
AnyAgent = TypeVar("AnyAgent", bound="Agent")


class Origin(NamedTuple):
    """Where an agent named as `module:function` came from, and the call that makes it again in another process."""

    reference: Reference
    make: Callable[..., "Agent"]
    arguments: tuple[Any, ...]


class Agent:
    """A player for one variant. Get one from `load`, or write a subclass with one of `choose`, `act` and `scores`.

    Wherever it is played, a subclass is given games whose unseen cards are reshuffled, unless it says that it peeks.

    Args:
        name: for tables and records.
        rules: a variant's name or its `Rules`.
        moves, stock, options: the env options that it is made for. A batch that does not suit those given is refused.
            Without `moves`, an agent that writes only `choose` may make any legal move.

    Attributes:
        name: as given, or the name or path that it was loaded by.
        rules: the variant that it plays.
        sees_hidden_cards: set it to be given the real cards. Every table then says so. `observation="open"` sets it.
    """

    sees_hidden_cards = False
    may_look_ahead = True  # it is given whole games, and so could search
    imported_as: Origin | None = None
    own_methods: frozenset[str] = frozenset()  # those of the three that its class writes
    is_trusted = False  # with the real cards

    def __init_subclass__(cls, trusted: bool = False, **more: Any) -> None:
        """Our own classes, which read only what has been seen, are `trusted`. Their subclasses are not."""
        super().__init_subclass__(**more)
        cls.is_trusted = trusted
        cls.own_methods = frozenset(name for name in _METHODS if getattr(cls, name) is not getattr(Agent, name))

    def __init__(
        self, name: str, rules: str | AnyRules, moves: str | None = None, stock: str | None = None, **options: Any
    ) -> None:
        if not self.own_methods:
            raise InputError(f"{type(self).__name__} needs a method choose(game), act(games) or scores(games).")
        self.name = str(name)
        self.rules: Any = rules_of(rules)
        named = {key: value for key, value in {"moves": moves, "stock": stock, **options}.items() if value}
        self._settle(self._terms_with(named))

    @property
    def options(self) -> dict[str, Any]:
        """The env options that it plays under: `GameBatch(variant, deals, **agent.options)` always suits it."""
        return self.play_terms.for_batch

    @property
    def label(self) -> str:
        """The name, with a note if it sees hidden cards."""
        return labelled(self.name, self.sees_hidden_cards)

    def choose(self, game: Game) -> Move | None:
        """The move to make, or None to give up, as it does in place of drawing for ever. The game is not changed."""
        self._check_game(game)
        if is_bisley(self.rules):  # where every action is one move
            action = self._action_in(batch_of([game], **self.options))
            return None if action == GIVE_UP else game.move(action)
        return None if self._is_stalled(game) else self._next_move(game)

    def act(self, games: GameBatch) -> Integers:
        """An action id for each game, under the batch's options. -1 gives up, or marks a game that has ended."""
        return self._derived_actions(self._as_it_sees(games))

    def scores(self, games: GameBatch) -> Floats:
        """Shape (games, actions), and -inf outside the mask. Higher is better, and the highest is what `act` does.

        An agent that ranks no moves gives 0 to its choice, and -1 to the rest.
        """
        actions = np.asarray(self.act(self._as_it_sees(games)))
        masks = games.masks()
        is_chosen = np.arange(masks.shape[1]) == actions[:, np.newaxis]
        scores = np.where(is_chosen, 0, -1)
        return np.where(masks, scores, -np.inf).astype(np.float32)

    def play(self, games: GameBatch) -> None:
        """Play every game to its end, in place."""
        self.play_watched(games, None)

    # What follows is for the package's own use.

    def identity(self) -> bytes | None:
        """All that its games depend on besides our code, the rules and the options, or None if that is not known."""
        if self.imported_as is None:
            return None
        # It may read weights from anywhere, so a few of its games stand for them.
        probes = play_and_record(self, [new_game(self.rules, deal) for deal in VALIDATION_DEALS[:3]])
        return repr((self.imported_as.reference, probes)).encode()

    def warm_up(self) -> None:
        """Load any compiled code, so that no game is timed with it."""

    @property
    def gains_from_batches(self) -> bool:
        """Whether a thousand games take hardly longer than one. If not, workers share them."""
        return not (self.imported_as and self._only_chooses)

    def take_up(self, rules: AnyRules) -> None:
        """Get ready for games of these rules, or refuse them."""
        if rules != self.rules:
            raise InputError(f"This agent plays {self.rules.name}. Load one for {rules.name}.")

    def with_changes(self: AnyAgent, terms: Terms | None = None, **attributes: Any) -> AnyAgent:
        """A copy with other terms or attributes, which has begun no line."""
        agent = copy.copy(self)
        vars(agent).update(attributes)
        agent._settle(terms or self.play_terms)  # noqa: SLF001
        return agent

    def play_watched(self, games: GameBatch, watcher: Watcher | None) -> None:
        self._check_fit(games)
        rows = (~games.ended).nonzero()[0]
        # Code that is given one game at a time may keep notes on it, so it gets the games one after another.
        for group in rows[:, np.newaxis] if self._only_chooses else [rows]:
            self._play_rows(games, group, watcher)

    def actor_for_rows(self, rows: Integers) -> Actor:
        """What plays these rows of a batch from now to their end."""
        act = self.act if "act" in self.own_methods else self._derived_actions
        return lambda live, _: act(live)

    def __repr__(self) -> str:
        return f"<Agent {self.label} for {self.rules.name}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if self.imported_as:
            return self.imported_as.make, self.imported_as.arguments
        return super().__reduce_ex__(protocol)

    @property
    def _only_chooses(self) -> bool:
        return self.own_methods == {"choose"}

    @property
    def _gets_real_cards(self) -> bool:
        return self.is_trusted or self.sees_hidden_cards

    def _terms_with(self, named: Mapping[str, Any]) -> Terms:
        if self._only_chooses:
            remembered = "compact" if is_bisley(self.rules) else "full"
            return Terms.of(named, is_final=True, moves="all", observation=remembered).bound_to("stock")
        return Terms.of(named)

    def _settle(self, terms: Terms) -> None:
        spaces_of(self.rules, **terms.for_batch)  # refuses wrong ones
        self.play_terms = terms
        self._memory = self._new_memory()
        if terms.options.observation == "open":
            self.sees_hidden_cards = True

    def _new_memory(self) -> LineMemory:
        return LineMemory(self.rules, picks_from_stock=self.play_terms.options.stock == "direct")

    def _check_game(self, game: Any) -> None:
        if not isinstance(game, GAMES):
            raise InputError(f"Give a Game, such as env.unwrapped.game, not {brief(game)}")
        self.take_up(game.rules)

    def _check_variant(self, games: Any) -> None:
        if not isinstance(games, BATCHES):
            raise InputError(f"Give a GameBatch, such as GameBatch.of([game]) or envs.games, not {brief(games)}")
        self.take_up(games.rules)

    def _check_fit(self, games: GameBatch) -> None:
        self._check_variant(games)
        if not self.play_terms.fit(games.options):
            raise self._misfit(games)

    def _misfit(self, games: GameBatch) -> InputError:
        keys = [key for key in ("moves", "stock", "actions") if key in self.options]
        given = ", ".join(f"{key}={games.options[key]!r}" for key in keys)
        wanted = ", ".join(f"{key}={self.options[key]!r}" for key in keys)
        return InputError(f"A batch with {given} cannot express the moves of {self.name}. Use {wanted}: its `options`.")

    def _as_it_sees(self, games: GameBatch) -> GameBatch:
        """The games with the mask and the observation that it is made for, and with no card that it may not see."""
        self._check_fit(games)
        own = self.play_terms.differences(games.options)
        changes = {option: own[option] for option in ("moves", "observation") if option in own}
        if changes:
            games = type(games).of(games, **changes)
        return games if self._gets_real_cards else reshuffled(games)

    def _play_rows(self, games: GameBatch, rows: Integers, watcher: Watcher | None) -> None:
        actor = self.actor_for_rows(rows)
        live = games[rows]
        try:
            while len(rows):
                actions = actor(self._as_it_sees(live), rows)
                if watcher:
                    watcher(live, rows, actions)
                live.step(actions)
                ended = live.ended
                if ended.any():
                    games[rows[ended]] = live[ended]
                    rows = rows[~ended]
                    live = live[~ended]
        finally:
            games[rows] = live

    def _derived_actions(self, games: GameBatch) -> Integers:
        """`act`, made of `choose` or of `scores`."""
        if self._only_chooses:
            actions = np.full(len(games), GIVE_UP, np.int64)
            for row in np.flatnonzero(~games.ended).tolist():
                actions[row] = self._chosen_action(games, row)
            return actions
        scores = np.asarray(self.scores(games))
        masks = games.masks()
        if scores.shape != masks.shape or np.isnan(scores[masks]).any():
            raise InputError(
                f"{self.name}.scores must give an array of shape {masks.shape} with no NaN, not {brief(scores)}"
            )
        scores = np.where(masks, scores, -np.inf)
        return np.where(scores.max(axis=1) > -np.inf, scores.argmax(axis=1), GIVE_UP)

    def _chosen_action(self, games: GameBatch, row: int) -> int:
        move = self.choose(games[row])
        if move is None:
            return GIVE_UP
        action = games[row].action(move)
        may_leave_mask = self.play_terms.options.moves == "all" and games.options["moves"] != "all"
        if may_leave_mask and not games[[row]].masks()[0, action]:
            raise self._misfit(games)
        if games.options["actions"] == "cards" and pack_move(games[row].move(action)) != pack_move(move):
            raise InputError(f"Under actions='cards' a card goes to the first gap, so {move} has no id. Use 'places'.")
        return action

    def _next_move(self, game: Game) -> Move | None:
        (move,) = self._memory.next_moves(positions_of(game), self._find_lines).tolist()
        return None if move == NO_MOVE else plain_moves(move)[0]

    def _is_stalled(self, game: Game) -> bool:
        """Whether an env would have ended the game, and it would only draw through one more whole pass.

        A `Game` never stalls, and its idle redeals may be a person's, so the count alone is no reason to give up.
        An agent that picks from the stock sees for itself when no draw can help.
        """
        if game.idle_redeals < MAX_IDLE_REDEALS or self.play_terms.options.stock == "direct":
            return False
        ahead = game.copy()
        while ahead.idle_redeals < game.idle_redeals + 2:  # the rest of this pass, and the next
            if self._next_move(ahead) != Move():
                return False
            ahead.play(Move())
        return True

    def _action_in(self, one_game: Any) -> int:
        return int(read_actions(self.act(self._as_it_sees(one_game)), 1, GIVE_UP, one_game.masks().shape[1])[0])

    def _find_lines(self, positions: Records) -> Integers:
        """`choose`, made of `act`: for each position, a row of the moves that it decides on at once."""
        game = game_holding(self.rules, positions, None)
        games = batch_to_ask(game, self.options)
        position = positions[0]
        batch_drew_first = state_of(games).positions["moves_played"][0] != position["moves_played"]
        is_in_first_pass = position["redeals"] == 0 and position["talon_size"] > 0
        if batch_drew_first or (self.options["stock"] == "direct" and is_in_first_pass):
            return padded([[DRAW]])  # as the env would, it draws through the stock and turns the waste over
        action = self._action_in(games)
        if action == GIVE_UP:
            return padded([[]])
        moves = moves_of_action(game, options_of(games).numbering, action)
        return padded([[pack_move(move) for move in moves]])


class Guest(Agent):
    """A user's agent as we hold it. Whichever method is called, the user's code gets reshuffled cards."""

    def __init__(self, agent: Agent) -> None:
        self.name = agent.name
        self.rules = agent.rules
        self.sees_hidden_cards = bool(agent.sees_hidden_cards)  # once, so that the label and the cards always agree
        self.own_methods = agent.own_methods
        self._agent = agent
        self._settle(agent.play_terms)

    def choose(self, game: Game) -> Move | None:
        self._check_game(game)
        return self._agent.choose(game.copy() if self._gets_real_cards else reshuffled(game))

    def act(self, games: GameBatch) -> Integers:
        return self._agent.act(self._as_it_sees(games))

    def scores(self, games: GameBatch) -> Floats:
        return self._agent.scores(self._as_it_sees(games))

    def actor_for_rows(self, rows: Integers) -> Actor:
        return self._agent.actor_for_rows(rows)

    def warm_up(self) -> None:
        reshuffled(new_batch(self.rules, []))


def kept_fair(agent: Agent) -> Agent:
    """The agent in a form that may be handed real games."""
    return agent if agent.is_trusted or type(agent) is Guest else Guest(agent)


def labelled(name: str, sees_hidden_cards: bool) -> str:
    """An agent's name as every table, plot and record gives it."""
    return f"{name} (sees hidden cards)" if sees_hidden_cards else name


def batch_to_ask(game: Game, options: Mapping[str, Any]) -> GameBatch:
    """A batch of this game in which it has not stalled, as a person's game never does."""
    positions = positions_of(game).copy()
    positions["idle_redeals"] = min(game.idle_redeals, MAX_IDLE_REDEALS - 1)
    return GameBatch.of([game_holding(game.rules, positions, game.deal)], **options)


class RecordedGame(NamedTuple):
    ending: str
    moves: list[Move]


def play_and_record(agent: Agent, starts: Sequence[Any]) -> list[RecordedGame]:
    """Play copies of games as `evaluate` would, and keep their plain moves."""
    if not starts:
        return []
    games: Any = batch_of(starts, **agent.options)
    opening_draws = move_counts(games) - move_counts(batch_of(starts))  # a batch may look through the stock first
    moves = [[Move()] * draws for draws in opening_draws.tolist()]

    def note_moves(live: GameBatch, rows: Integers, actions: Any) -> None:
        for index, (row, action) in enumerate(zip(rows.tolist(), np.asarray(actions).tolist(), strict=True)):
            if action != GIVE_UP:
                moves[row] += moves_of_step(live, index, action)

    agent.play_watched(games, note_moves)
    return [RecordedGame(ending, played) for ending, played in zip(games.endings, moves, strict=True)]
