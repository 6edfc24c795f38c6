"""The requests that the pages make.

Handlers share one thread, and none awaits between checking a game's revision and saving its change. So of two tabs
that move at once, one wins and the other is told so.
"""

import asyncio
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from solitaire_cli.table.finishing import moves_straight_home
from solitaire_cli.table.played import PlayedTable, is_a_persons, new_record, taken_over
from solitaire_cli.web import jobs
from solitaire_cli.web.site import MOST_MOVES, NoSuchGameError, Site
from solitaire_cli.web.views import (
    StaleError,
    position_at,
    retry_json,
    revision_of,
    served_review,
    standing_json,
    state_json,
    table_json,
    variant_title,
)
from solitaire_cli.web.worker import Result, Worker
from solitaire_env import GameRecord, InputError, Move
from solitaire_env.engine import MAX_IDLE_REDEALS
from solitaire_env.formats import record_of
from solitaire_env.game import brief, one_of, view_of, whole_number
from solitaire_training.coach import after, check_stops_at_an_unseen_card, positions

MOST_BYTES = 32_000

Value = TypeVar("Value")
_LONGEST_NUMBER = 30


class Body:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    @classmethod
    async def of(cls, request: Request) -> "Body":
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "Send JSON, as application/json.")
        content = b""
        async for chunk in request.stream():
            content += chunk
            if len(content) > MOST_BYTES:
                raise HTTPException(413, f"A request has at most {MOST_BYTES:,} bytes.")
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError("The request is not a JSON object.")
        return cls(fields)

    def required(self, name: str, kind: type[Value]) -> Value:
        value = self._fields.get(name)
        if type(value) is not kind:
            raise InputError(f"The request's {name} must be a {kind.__name__}, not {brief(value)}.")
        return value

    def optional(self, name: str, kind: type[Value]) -> Value | None:
        return None if self._fields.get(name) is None else self.required(name, kind)

    def moves(self, name: str) -> list[Move]:
        return [Move.parse(text) for text in self.optional(name, list) or []]


def answer(content: Any, status: int = 200) -> Response:
    """In ASCII, since a record's JSON may hold a lone surrogate, which has no UTF-8."""
    return Response(json.dumps(content, separators=(",", ":")), status, media_type="application/json")


def _refusing_with(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: answer({"error": str(error)}, status)


def _refuse_http(_: Request, error: HTTPException) -> Response:
    return answer({"error": error.detail}, error.status_code)


def _refuse_unsaved(_: Request, error: OSError) -> Response:
    return answer({"error": f"That could not be saved, so it is not done: {error.strerror}."}, 507)


def _own_up(_: Request, __: Exception) -> Response:
    """For a bug, here or in a user's agent. Starlette then logs it."""
    return answer({"error": "Something went wrong. The terminal that runs the server shows what."}, 500)


ERROR_HANDLERS: dict[Any, Any] = {
    NoSuchGameError: _refusing_with(404),
    StaleError: _refusing_with(409),
    InputError: _refusing_with(400),
    ClientDisconnect: _refusing_with(499),  # nobody reads it
    HTTPException: _refuse_http,
    OSError: _refuse_unsaved,
    Exception: _own_up,
}


class Api:
    def __init__(self, site: Site, worker: Worker) -> None:
        self._site = site
        self._folder = site.folder
        self._worker = worker

    def routes(self) -> list[Route]:
        on_a_game = (self.play, self.undo, self.redo, self.finish, self.step, self.branch)
        about_a_game = (self.advice, self.worth, self.standing, self.review, self.retry)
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
        return answer({"variants": variants, "agents": list(self._site.agents)})

    async def games(self, _: Request) -> Response:
        return answer(await asyncio.to_thread(self._site.games.as_json))

    async def deal(self, request: Request) -> Response:
        """Start a game, for the player or for an agent."""
        body = await Body.of(request)
        record = new_record(body.required("variant", str), _deal_number(body.optional("deal", str)))
        agent = body.optional("agent", str)
        if agent is not None:
            one_of("agent", agent, self._site.agents)
            await self._check_not_in_play(record)
            await self._think(request, jobs.check_agent, self._site.agents[agent], record.variant)
            record = record_of(record.start(), [], agent)
        return answer({"name": self._folder.add(record)})

    async def branch(self, request: Request) -> Response:
        """Start a game of the player's own from a position of another, and `then` make the moves of a retry."""
        body = await Body.of(request)
        table = self._table(request)
        count = whole_number("A count of moves", body.required("moves", int), 0, len(table.moves))
        retried = body.moves("then")
        check_stops_at_an_unseen_card(after(table.start, table.moves[:count]), retried)
        record = record_of(table.start, [*table.moves[:count], *retried], table.player)
        return answer({"name": self._folder.add(taken_over(record))})

    # Moves

    async def state(self, request: Request) -> Response:
        return answer(self._state(self._table(request)))

    async def play(self, request: Request) -> Response:
        """Make the player's moves. If the rest of the cards then go straight home, they do."""
        body = await Body.of(request)
        table = self._own_table(request, body)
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
        self._folder.save(table)
        return answer(self._state(table))

    async def redo(self, request: Request) -> Response:
        table = self._current_table(request, await Body.of(request))
        table.history.redo(1)
        self._folder.save(table)
        return answer(self._state(table))

    async def finish(self, request: Request) -> Response:
        body = await Body.of(request)
        game = self._own_table(request, body).game
        moves = moves_straight_home(game) or await self._think(request, jobs.finish, game)
        return self._play(self._own_table(request, body), moves)

    async def step(self, request: Request) -> Response:
        """The next move of an agent that is being watched."""
        body = await Body.of(request)
        table = self._current_table(request, body)
        agent = self._site.agents.get(table.player)
        if agent is None:
            raise InputError(f"{brief(table.player)} is not on offer. To watch it, start the server with --agent.")
        await self._check_not_in_play(table.record)
        game = table.game
        move = None
        if not game.won and game.idle_redeals < MAX_IDLE_REDEALS and len(table.moves) < game.rules.step_limit:
            move = await self._think(request, jobs.agents_move, agent, table.file.path.name, game)
        table = self._current_table(request, body)
        if move is None:
            return answer(self._state(table) | {"hasStopped": True})
        return self._play(table, [move])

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

    async def standing(self, request: Request) -> Response:
        body = await Body.of(request)
        game = position_at(self._table(request), body.required("revision", str))
        return answer(standing_json(await self._think(request, jobs.standing, game)))

    async def progress(self, _: Request) -> Response:
        return answer({"share": self._worker.share_done})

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
        if not (is_a_persons(table.record) or table.player in self._site.agents):
            raise InputError(f"This is a game of {brief(table.player)}, and is left as it is. Take it over to go on.")
        return table

    def _own_table(self, request: Request, body: Body) -> PlayedTable:
        table = self._current_table(request, body)
        if not is_a_persons(table.record):
            raise InputError(f"{table.player} is playing this game. Take it over to make a move.")
        return table

    def _play(self, table: PlayedTable, *steps: Sequence[Move]) -> Response:
        """The answer has a frame for each move, so that the page can show them one by one."""
        moves = [move for step in steps for move in step]
        if len(table.moves) + len(moves) > MOST_MOVES:
            raise InputError(f"A game has at most {MOST_MOVES:,} moves. Undo some, or start another.")
        frames = [table_json(view_of(game)) for game in positions(table.game, moves)]
        for step in filter(None, steps):
            table.play(step)
        self._folder.save(table)
        return answer(self._state(table) | {"frames": frames[1:], "played": list(map(str, moves))})

    def _state(self, table: PlayedTable) -> dict[str, Any]:
        return state_json(table) | {"canStep": table.player in self._site.agents}

    async def _check_not_in_play(self, record: GameRecord) -> None:
        for entry in await asyncio.to_thread(self._site.games.unfinished):
            if entry.record.moves and entry.record.layout == record.layout:
                raise InputError(
                    f"You are still playing this deal, in {entry.name}, and an agent's game would show you its cards. "
                    "Finish that game first, or review it."
                )

    async def _think(self, request: Request, job: Callable[..., Result], *arguments: Any) -> Result:
        """Run a job in the worker, and cancel it if the page hangs up. The request's body must have been read."""
        thinking = asyncio.ensure_future(self._worker.run(job, *arguments))
        hanging_up = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([thinking, hanging_up], return_when=asyncio.FIRST_COMPLETED)
            if not thinking.done():
                raise ClientDisconnect
            return thinking.result()
        finally:
            thinking.cancel()
            hanging_up.cancel()


def _deal_number(text: str | None) -> int | None:
    """It travels as text, since JavaScript's numbers are too coarse for the larger ones."""
    digits = (text or "").strip().removeprefix("#").replace(",", "").replace(" ", "")
    if not digits:
        return None
    if not digits.isdecimal() or len(digits) > _LONGEST_NUMBER:
        raise InputError(f"{brief(text)} is not a deal number. Give one such as 17, or none for a random deal.")
    return int(digits)
