"""The server's three pages. They are the same for every game: their scripts ask for the rest."""

import asyncio
import mimetypes
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from solitaire_cli.web.assets import ASSETS, asset, framed
from solitaire_cli.web.site import Site


def page_routes(site: Site) -> list[BaseRoute]:
    async def home(_: Request) -> Response:
        """The game that the command named, or else the last unfinished one, or else a new one."""
        name = site.first_game
        if name is None:
            unfinished = await asyncio.to_thread(site.games.unfinished)
            name = unfinished[0].name if unfinished else ""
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
    page = framed("Solitaire", "\n".join(head), asset("site.html") + body)

    async def send(_: Request) -> Response:
        return HTMLResponse(page)

    return Route(path, send)
