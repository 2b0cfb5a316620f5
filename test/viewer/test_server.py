import http.client
import socket
from urllib.parse import urlsplit

import pytest
from browsing import browse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from awsim_py.core.errors import InputError
from awsim_py.viewer.server import SOCKET_PATH, listen, serving

OPEN_SOCKET = """(address) => new Promise((resolve) => {
  const socket = new WebSocket(address);
  socket.onmessage = ({data}) => resolve(data);
  socket.onerror = () => resolve("refused");
})"""


async def greet(connection):
    await connection.send('{"type": "welcome"}')


@pytest.fixture(scope="module")
def port():
    with serving("127.0.0.1", 20_000, greet) as address:
        yield urlsplit(address).port


def status(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status


def first_message(port, host, origin):
    """It always goes to our own server, whatever `host` says."""
    with (
        socket.create_connection(("127.0.0.1", port)) as link,
        connect(f"ws://{host}{SOCKET_PATH}", sock=link, origin=origin) as websocket,
    ):
        return websocket.recv()


@pytest.mark.parametrize("host", ["127.0.0.1:8080", "localhost:9000", "[::1]:8080"])
def test_its_own_page_connects_even_through_a_tunnel(port, host):
    assert status(port, Host=host) == 200
    assert "welcome" in first_message(port, host, f"http://{host}")


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.1:8080", "http://other.example"),
        ("127.0.0.1:8080", "http://127.0.0.1:3000"),
        ("127.0.0.1:8080", "null"),
        ("rebound.example:8080", "http://rebound.example:8080"),
        ("localhost.other.example", "http://localhost.other.example"),
    ],
)
def test_another_sites_page_is_refused(port, host, origin):
    assert status(port, Host=host, Origin=origin) == 403
    with pytest.raises(InvalidStatus, match="403"):
        first_message(port, host, origin)


@pytest.mark.slow
def test_a_browser_connects_from_the_cockpits_page_and_from_no_other(port):
    target = f"ws://127.0.0.1:{port}{SOCKET_PATH}"
    with serving("127.0.0.1", port, greet) as other, browse(f"http://127.0.0.1:{port}") as page:
        assert "welcome" in page.evaluate(OPEN_SOCKET, target)
        page.goto(f"{other}/plain")  # A page with no policy of its own that would stop it.
        assert page.evaluate(OPEN_SOCKET, target) == "refused"


def test_only_the_pages_files_are_served(port):
    assert status(port, "/page.js?again") == 200
    assert status(port, "/../server.py") == status(port, "/server.py") == 404
    assert status(port, Host="rebound.example") == status(port, Host="[") == 403


def test_a_port_that_is_taken_gives_way_to_a_later_one(port):
    with listen("127.0.0.1", port) as listener:
        assert listener.getsockname()[1] > port


def test_a_host_beyond_loopback_gets_a_warning_and_a_wrong_one_an_error(caplog):
    listen("localhost", 20_000).close()
    assert not caplog.text
    listen("0.0.0.0", 20_000).close()
    assert "beyond loopback" in caplog.text
    with pytest.raises(InputError, match="cannot listen"):
        listen("192.0.2.1", 20_000)
