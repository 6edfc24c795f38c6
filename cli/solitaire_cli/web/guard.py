"""Turn away requests that another web site made, or that lack the token."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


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
            return PlainTextResponse("Open the whole address that the server printed, with its token.", 403)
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
