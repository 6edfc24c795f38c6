"""Listen, say where, and serve until stopped."""

import contextlib
import errno
import ipaddress
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware

from solitaire_cli.web.api import Api
from solitaire_cli.web.guard import Guard
from solitaire_cli.web.messages import ERROR_HANDLERS
from solitaire_cli.web.pages import page_routes
from solitaire_cli.web.site import Site
from solitaire_cli.web.worker import Worker
from solitaire_env import InputError
from solitaire_env.game import brief, whole_number

_SECONDS_TO_STOP = 1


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


def make_app(site: Site, host: str, token: str | None) -> Starlette:
    """`host` is the name in the printed address."""
    worker = Worker()

    @contextlib.asynccontextmanager
    async def with_worker(_: Starlette) -> AsyncIterator[None]:
        worker.start()
        try:
            yield
        finally:
            worker.stop()

    return Starlette(
        routes=[*page_routes(site), *Api(site, worker).routes()],
        middleware=[Middleware(Guard, host=host, token=token)],
        exception_handlers=ERROR_HANDLERS,
        lifespan=with_worker,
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
    config = uvicorn.Config(
        make_app(site, host, token),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_STOP,
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
