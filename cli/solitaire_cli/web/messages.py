"""Read a page's request, and word the answer or the refusal."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from solitaire_cli.web.folder import NoSuchGameError
from solitaire_cli.web.views import StaleError
from solitaire_env import InputError, Move
from solitaire_env.game import brief

MOST_BYTES = 32_000

Value = TypeVar("Value")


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
