"""Serves the page's files and its WebSocket, to the cockpit's own page and to no other site's."""

import asyncio
import errno
import ipaddress
import logging
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from awsim_py.core.errors import InputError

Handler = Callable[[ServerConnection], Awaitable[None]]

SOCKET_PATH = "/socket"

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
"""No script but our own runs, and no other page can frame this one to steal its clicks."""
_LARGEST_MESSAGE = 2**14
_PING_S = 5.0

logger = logging.getLogger(__name__)
_library_log = logging.Logger("websockets", logging.CRITICAL)
"""It would print a traceback for each connection that a browser opens ahead and never uses."""


def listen(host: str, port: int) -> socket.socket:
    """On that port, or on the next one that is free."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = _first_free(family, str(address[0]), port)
    except (OSError, UnicodeError) as error:
        raise InputError(f"viewer.host: this machine cannot listen on '{host}': {error}.") from None
    if not ipaddress.ip_address(address[0]).is_loopback:
        logger.warning(
            "The cockpit listens on %s, beyond loopback. It has no password, so whoever can reach "
            "it can steer the simulation.",
            host,
        )
    return listener


def _first_free(family: socket.AddressFamily, address: str, first: int) -> socket.socket:
    for port in range(first, 2**16):
        try:
            return socket.create_server((address, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise OSError(f"every port from {first} up is taken")


@contextmanager
def serving(host: str, port: int, handler: Handler) -> Iterator[str]:
    """Gives the page's address. `handler` attends to one browser, on the server's thread."""
    done, doorman = threading.Event(), _Doorman(host)

    async def run(listener: socket.socket) -> None:
        async with serve(
            handler,
            sock=listener,
            process_request=doorman.answer,
            compression=None,
            max_size=_LARGEST_MESSAGE,
            open_timeout=_PING_S,
            ping_interval=_PING_S,
            close_timeout=1,
            logger=_library_log,
        ):
            await asyncio.to_thread(done.wait)

    with listen(host, port) as listener, ThreadPoolExecutor(1, "cockpit") as thread:
        port = listener.getsockname()[1]
        served = thread.submit(asyncio.run, run(listener))
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{port}"
        finally:
            done.set()
            served.result()


class _Doorman:
    def __init__(self, host: str) -> None:
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), machine, f"{machine}.local"}
        files = (Path(__file__).parent / "page").iterdir()
        self._files = {f"/{file.name}": file for file in files if file.suffix in _TYPES}
        self._files["/"] = self._files["/index.html"]

    def answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets the WebSocket open."""
        hosts, path = request.headers.get_all("Host"), request.path.partition("?")[0]
        if len(hosts) != 1 or not self._is_ours(hosts[0]):
            reason = "Open the cockpit by an IP address, as localhost, or by viewer.host's name.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        if any(page != f"http://{hosts[0]}" for page in request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "Only its own page may connect.\n")
        if path == SOCKET_PATH:
            return None
        if path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
        return _file_response(self._files[path])

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot have an address as name.

        The port is free, since a tunnel may change it.
        """
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        return False


def _file_response(file: Path) -> Response:
    body = file.read_bytes()
    headers = {
        "Content-Type": f"{_TYPES[file.suffix]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": _POLICY,
        "Cache-Control": "no-cache",
        "Connection": "close",
    }
    return Response(HTTPStatus.OK, "OK", Headers(headers), body)
