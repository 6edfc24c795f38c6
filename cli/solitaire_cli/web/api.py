"""The requests that the pages make.

Handlers share one thread, and none awaits between checking a game's revision and saving its change. So of two tabs
that move at once, one wins and the other is told so.
"""

import asyncio
import dataclasses
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from solitaire_agents.solver import WINNABLE
from solitaire_cli.table.finishing import moves_straight_home
from solitaire_cli.table.played import PlayedTable, continuation, new_record
from solitaire_cli.web import jobs
from solitaire_cli.web.folder import MOST_MOVES
from solitaire_cli.web.messages import Body, answer
from solitaire_cli.web.my_games import cards_of
from solitaire_cli.web.site import Site
from solitaire_cli.web.views import (
    StaleError,
    earlier_json,
    position_at,
    retry_json,
    revision_of,
    served_review,
    state_json,
    table_json,
    variant_title,
)
from solitaire_cli.web.worker import Result, Worker
from solitaire_env import GameRecord, InputError, Move
from solitaire_env.engine import MAX_IDLE_REDEALS
from solitaire_env.game import brief, get_rules, one_of, view_of, whole_number
from solitaire_training.coach import after, check_stops_at_an_unseen_card, positions
from solitaire_training.evaluation import shipped_verdicts

_LONGEST_NUMBER = 30


class Api:
    """A watched agent thinks in a process of its own, so that a slow one does not hold up the coach."""

    def __init__(self, site: Site, coach: Worker, player: Worker) -> None:
        self._site = site
        self._folder = site.folder
        self._coach = coach
        self._player = player
        self._chosen: dict[str, tuple[str, asyncio.Future[Move | None]]] = {}  # by game: a revision, and the move there

    def routes(self) -> list[Route]:
        on_a_game = (self.play, self.undo, self.redo, self.restart, self.back, self.finish, self.step, self.branch)
        about_a_game = (self.advice, self.worth, self.choose, self.review, self.retry)
        return [
            Route("/api/offer", self.offer),
            Route("/api/progress", self.progress),
            Route("/api/games", self.games),
            Route("/api/games", self.deal, methods=["POST"]),
            Route("/api/games/{name}", self.state),
            *(
                Route(f"/api/games/{{name}}/{handler.__name__}", handler, methods=["POST"])
                for handler in (*on_a_game, *about_a_game)
            ),
        ]

    # The folder

    async def offer(self, _: Request) -> Response:
        variants = {variant: variant_title(variant) for variant in self._site.variants}
        solved = [variant for variant in variants if _winnable_deals(variant)]
        return answer({"variants": variants, "solved": solved, "agents": list(self._site.agents)})

    async def games(self, _: Request) -> Response:
        return answer(await asyncio.to_thread(self._site.games.as_json))

    async def deal(self, request: Request) -> Response:
        """Start a game, for the player or for an agent."""
        body = await Body.of(request)
        variant = get_rules(body.required("variant", str)).name
        number = _deal_number(body.optional("deal", str))
        if number is None and body.optional("winnable", bool):
            number = _random_winnable_deal(variant)
        record = new_record(variant, number)
        agent = body.optional("agent", str)
        if agent is not None:
            one_of("agent", agent, self._site.agents)
            await self._check_not_in_play(record)
            await self._think(request, jobs.check_agent, self._site.agents[agent], record.variant)
            record = dataclasses.replace(record, player=agent)
        return answer({"name": self._folder.add(record)})

    async def branch(self, request: Request) -> Response:
        """Start a game of the player's own from a position of another, and `then` make the moves of a retry."""
        body = await Body.of(request)
        table = self._table(request)
        count = whole_number("A count of moves", body.required("moves", int), 0, len(table.record.moves))
        record = continuation(table.record, table.file.path.name, count)
        retried = body.moves("then")
        check_stops_at_an_unseen_card(record.end(), retried)
        name = self._folder.add(dataclasses.replace(record, moves=(*record.moves, *map(str, retried))))
        return answer(self._state(self._folder.table(name)))

    # Moves

    async def state(self, request: Request) -> Response:
        return answer(self._state(self._table(request)))

    async def play(self, request: Request) -> Response:
        """Make the player's moves. If the rest of the cards then go straight home, they do."""
        body = await Body.of(request)
        table = self._current_table(request, body)
        moves = body.moves("moves")
        check_stops_at_an_unseen_card(table.game, moves)
        if not moves:
            raise InputError("Give at least one move.")
        return self._play(table, moves, moves_straight_home(after(table.game, moves)))

    async def undo(self, request: Request) -> Response:
        """Take back a step, or with `to` all the steps after that many moves."""
        body = await Body.of(request)
        table = self._current_table(request, body)
        count = body.optional("to", int)
        if count is None:
            table.history.undo(1)
        else:
            table.rewind(whole_number("A count of moves", count, 0))
        return self._saved(table)

    async def redo(self, request: Request) -> Response:
        table = self._current_table(request, await Body.of(request))
        table.redo(1)
        return self._saved(table)

    async def restart(self, request: Request) -> Response:
        table = self._current_table(request, await Body.of(request))
        table.restart()
        return answer(self._state(table))

    async def back(self, request: Request) -> Response:
        """To the end of the game that the player is looking back in, or else of the one that this came from."""
        table = self._current_table(request, await Body.of(request))
        if not table.steps_ahead:
            source = table.record.copied_from
            if source is None:
                raise InputError("This game has no earlier try.")
            table = self._folder.table(source)
        if table.steps_ahead:
            table.redo(table.steps_ahead)
        return answer(self._state(table))

    async def finish(self, request: Request) -> Response:
        body = await Body.of(request)
        game = self._current_table(request, body).game
        if game.won:
            raise InputError("The game is won already.")
        moves = moves_straight_home(game) or await self._think(request, jobs.finish, game)
        return self._play(self._current_table(request, body), moves)

    # A watched agent

    async def choose(self, request: Request) -> Response:
        """Let it think of its next move. Nothing changes, so a page can hang up and undo instead."""
        await self._agents_move(request, await Body.of(request))
        return answer({})

    async def step(self, request: Request) -> Response:
        body = await Body.of(request)
        move = await self._agents_move(request, body)
        table = self._current_table(request, body)
        if move is None:
            return answer(self._state(table) | {"hasStopped": True})
        table.extend(move)
        return self._saved(table, played=[str(move)])

    async def _agents_move(self, request: Request, body: Body) -> Move | None:
        table = self._current_table(request, body)
        record = table.record
        agent = self._site.agents.get(record.player)
        if agent is None:
            raise InputError(f"{brief(record.player)} is not on offer. To watch it, start the server with --agent.")
        if table.steps_ahead:
            raise InputError("An agent plays on only from the end of its game. Redo its moves first.")
        game = table.game
        name = table.file.path.name
        revision = revision_of(record.moves)
        has_run_out = game.idle_redeals >= MAX_IDLE_REDEALS or len(record.moves) >= game.rules.step_limit
        if table.standing.is_over or has_run_out or len(record.moves) >= MOST_MOVES:
            return None
        await self._check_not_in_play(record)
        asked_at, choice = self._chosen.get(name, (None, None))
        if choice is None or asked_at != revision or (choice.done() and choice.exception()):
            choice = asyncio.ensure_future(self._player.run(jobs.agents_move, agent, name, game))
            self._chosen[name] = (revision, choice)
        return await asyncio.shield(choice)  # an agent may keep notes, so it is asked only once

    # The coach

    async def advice(self, request: Request) -> Response:
        body = await Body.of(request)
        game = position_at(self._table(request), body.required("revision", str))
        return answer(await self._think(request, jobs.advice, game))

    async def worth(self, request: Request) -> Response:
        """Of moves from this position or an earlier one."""
        body = await Body.of(request)
        game = position_at(self._table(request), body.required("revision", str))
        moves = body.moves("moves")
        check_stops_at_an_unseen_card(game, moves)
        return answer(await self._think(request, jobs.worth, game, moves))

    async def progress(self, _: Request) -> Response:
        return answer({"share": self._coach.share_done})

    async def review(self, request: Request) -> Response:
        """It has no hindsight, which would show unseen cards."""
        await Body.of(request)
        record = self._table(request).record
        reviewed = self._folder.review(record)
        if reviewed is None:
            reviewed = await self._think(request, jobs.reviewed, record)
            self._folder.keep_review(record, reviewed)
        return answer(await asyncio.to_thread(served_review, record, reviewed))

    async def retry(self, request: Request) -> Response:
        """Try other moves from an earlier position. Nothing is saved, and no card is turned."""
        body = await Body.of(request)
        game = position_at(self._table(request), body.required("revision", str))
        return answer(retry_json(game, body.moves("moves")))

    # What they share

    def _table(self, request: Request) -> PlayedTable:
        return self._folder.table(request.path_params["name"])

    def _current_table(self, request: Request, body: Body) -> PlayedTable:
        table = self._table(request)
        if body.required("revision", str) != revision_of(table.moves):
            raise StaleError
        return table

    def _play(self, table: PlayedTable, *steps: Sequence[Move]) -> Response:
        """The answer has a frame for each move, so that the page can show them one by one."""
        moves = [move for step in steps for move in step]
        if len(table.moves) + len(moves) > MOST_MOVES:
            raise InputError(f"A game has at most {MOST_MOVES:,} moves. Undo some, or start another.")
        frames = [table_json(view_of(game)) for game in positions(table.game, moves)]
        for step in filter(None, steps):
            table.play(step)
        return self._saved(table, frames=frames[1:], played=list(map(str, moves)))

    def _saved(self, table: PlayedTable, **more: Any) -> Response:
        self._folder.save(table)
        return answer(self._state(table) | more)

    def _state(self, table: PlayedTable) -> dict[str, Any]:
        record = table.record
        earlier = earlier_json(table, self._folder.holds(record.copied_from or ""))
        return state_json(table) | {"canStep": record.player in self._site.agents, "earlier": earlier}

    async def _check_not_in_play(self, record: GameRecord) -> None:
        """To review a game is to give it up."""
        for entry in await asyncio.to_thread(self._site.games.in_progress):
            is_same_deal = entry.record.moves and cards_of(entry.record) == cards_of(record)
            if is_same_deal and not self._folder.has_review(entry.record):
                raise InputError(
                    f"You are still playing this deal, in {entry.name}, and an agent's game would show you its cards. "
                    "Finish that game first, or review it."
                )

    async def _think(self, request: Request, job: Callable[..., Result], *arguments: Any) -> Result:
        """Have the coach do a job, and cancel it if the page hangs up. The request's body must have been read."""
        thinking = asyncio.ensure_future(self._coach.run(job, *arguments))
        hanging_up = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([thinking, hanging_up], return_when=asyncio.FIRST_COMPLETED)
            if not thinking.done():
                raise ClientDisconnect
            return thinking.result()
        finally:
            thinking.cancel()
            hanging_up.cancel()


def _winnable_deals(variant: str) -> list[int]:
    return shipped_verdicts(get_rules(variant)).deals_with(WINNABLE)


def _random_winnable_deal(variant: str) -> int:
    deals = _winnable_deals(variant)
    if not deals:
        raise InputError(f"No deal of {variant} has been solved ahead. Untick “Winnable deals only”.")
    return secrets.choice(deals)


def _deal_number(text: str | None) -> int | None:
    """It travels as text, since JavaScript's numbers are too coarse for the larger ones."""
    digits = (text or "").strip().removeprefix("#").replace(",", "").replace(" ", "")
    if not digits:
        return None
    if not digits.isdecimal() or len(digits) > _LONGEST_NUMBER:
        raise InputError(f"{brief(text)} is not a deal number. Give one such as 17, or none for a random deal.")
    return int(digits)
