"""Listen, say where, and serve the pages until stopped. Requests that another web site made are turned away."""

import asyncio
import contextlib
import errno
import ipaddress
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from string import Template
from urllib.parse import quote, urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from solitaire_cli.web.api import Api
from solitaire_cli.web.assets import ASSETS, asset, framed
from solitaire_cli.web.messages import ERROR_HANDLERS, answer
from solitaire_cli.web.site import Site
from solitaire_cli.web.worker import Worker
from solitaire_env import InputError
from solitaire_env.game import brief, whole_number

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_SECONDS_TO_STOP = 1
_NO_TOKEN = "Open the whole address that the server printed, with its token. It is new at each start."
_STOPPED = "The server has been stopped. Your moves are saved: start it again, and go on."


class Guard:
    """ASGI middleware. Without a token, the server listens on loopback alone."""

    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app = app
        self._names = {"localhost", host.lower()}
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        respond = self._early_response(Request(scope)) or self._app
        await respond(scope, receive, send_with_headers)

    def _early_response(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not self._is_our_host(host):
            return PlainTextResponse("This server has another name. Open the address that it printed.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Only the table's own pages may ask.", 403)
        if self._token is None:
            return None
        cookie = f"solitaire-{request.scope['server'][1]}"  # all the ports of a host share their cookies
        if self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if not self._is_token(request.cookies.get(cookie, "")):
            return PlainTextResponse(_NO_TOKEN, 403)
        return None

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), str(self._token).encode())

    def _is_our_host(self, host: str) -> bool:
        """Another site can point its own name at this machine, so unknown names are refused."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._names:
                return True
            return ipaddress.ip_address(name).is_loopback or self._token is not None
        except ValueError:
            return False


class QuietStop:
    """ASGI middleware. Once `stopping` is set, it tells the requests that still wait, which uvicorn would cut off."""

    def __init__(self, app: ASGIApp, stopping: asyncio.Event) -> None:
        self._app = app
        self._stopping = stopping

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        answering = asyncio.ensure_future(self._app(scope, receive, send_and_note))
        stopping = asyncio.ensure_future(self._stopping.wait())
        await asyncio.wait([answering, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if answering.done() or has_begun:
            await answering
        else:
            answering.cancel()
            await answer({"error": _STOPPED}, 503)(scope, receive, send)


class StoppingServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)


def page_routes(site: Site) -> list[BaseRoute]:
    async def home(_: Request) -> Response:
        name = await asyncio.to_thread(site.first_game) or ""
        return RedirectResponse(f"/play/{quote(name)}", 303)

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules then fail
    return [
        Route("/", home),
        _page("/play/{name:path}", "play", asset("play.html"), ["table", "play"]),
        _page("/review/{name}", "review", asset("review.html") + asset("viewer.html"), ["table", "viewer"]),
        _page("/games", "games", asset("games.html"), ["games"]),
        Mount("/static", StaticFiles(directory=ASSETS)),
    ]


def _page(path: str, script: str, body: str, styles: list[str]) -> Route:
    head = [f'<link rel="stylesheet" href="/static/{name}.css">' for name in ("base", *styles)]
    head.append(f'<script type="module" src="/static/{script}.js"></script>')
    page = framed("Solitaire", "\n".join(head), asset("site.html") + Template(body).substitute(seen=asset("seen.html")))

    async def send(_: Request) -> Response:
        return HTMLResponse(page)

    return Route(path, send)


def listen(host: str, port: int) -> socket.socket:
    whole_number("--port", port, 0, 65535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(f"Port {port} is taken or reserved. Give another --port, or 0 for any free one.") from None
        raise InputError(f"Cannot listen on {brief(host)}. Give --host an address of this machine.") from None
    # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def token_for(address: str) -> str | None:
    """A new secret, unless only this machine can reach the address."""
    return None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(16)


def make_app(site: Site, host: str, token: str | None, stopping: asyncio.Event) -> Starlette:
    """`host` is the name in the printed address."""
    coach = Worker()
    player = Worker()  # it starts when an agent is first watched

    @contextlib.asynccontextmanager
    async def with_workers(_: Starlette) -> AsyncIterator[None]:
        coach.start()
        try:
            yield
        finally:
            coach.stop()
            player.stop()

    return Starlette(
        routes=[*page_routes(site), *Api(site, coach, player).routes()],
        middleware=[Middleware(Guard, host=host, token=token), Middleware(QuietStop, stopping=stopping)],
        exception_handlers=ERROR_HANDLERS,
        lifespan=with_workers,
    )


def run_server(site: Site, listener: socket.socket, host: str, open_browser: bool) -> None:
    address, port = listener.getsockname()[:2]
    token = token_for(address)
    if ipaddress.ip_address(address).is_unspecified:
        host = socket.gethostname()
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    if token:
        url += f"?token={token}"
    print(url)
    print(f"Games are kept in {site.folder.path}. Ctrl-C stops the server.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    stopping = asyncio.Event()
    config = uvicorn.Config(
        make_app(site, host, token, stopping),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_STOP,
    )
    with contextlib.suppress(KeyboardInterrupt):
        StoppingServer(config, stopping).run([listener])
