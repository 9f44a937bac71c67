"""Listening on this machine alone, and letting in only whoever has the printed address."""

import errno
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
from werkzeug.wrappers import Response

from mematrix.backend import Backend
from mematrix.dashboard.site import create_site
from mematrix.errors import MematrixError
from mematrix.i18n import tr

HOST = "127.0.0.1"
USUAL_PORT = 7463


def guarded(site: WSGIApplication, token: str, port: int) -> WSGIApplication:
    """Serve the site below /TOKEN/. The token is no cookie, because browsers share those between a host's ports."""
    hosts = {name if port == 80 else f"{name}:{port}" for name in (HOST, "localhost")}

    def guard(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host, origin = environ.get("HTTP_HOST", "").lower(), environ.get("HTTP_ORIGIN")
        given, _, below = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        is_reading = environ["REQUEST_METHOD"] in ("GET", "HEAD")
        if host not in hosts:
            refusal = tr("The dashboard answers only as {host}:{port} or localhost:{port}.", host=HOST, port=port)
        elif not secrets.compare_digest(given.encode(), token.encode()):
            refusal = tr("Open the whole address that `mematrix dashboard` printed. It is new at every start.")
        elif origin != f"http://{host}" and not (is_reading and origin is None):
            refusal = tr("The request did not come from the dashboard's own page.")
        else:
            return site(environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{below}"}, start_response)
        return Response(f"{refusal}\n", 403, mimetype="text/plain")(environ, start_response)

    return guard


class _Quiet(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Log nothing, since a request's line holds the token and what was searched for."""


def _bind(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = tr("Could not listen on port {port}: it is already in use.", port=port)
        if error.errno != errno.EADDRINUSE:
            cause = tr("Could not listen on port {port}: {why}.", port=port or 0, why=tr(os.strerror(error.errno or 0)))
        remedy = tr("Give another with --port, or leave --port out to get a free one.")
        raise MematrixError(cause, remedy=remedy, code="cannot-listen") from None


@contextmanager
def listening(port: int | None) -> Iterator[tuple[BaseWSGIServer, str]]:
    """A server that is ready to `serve_forever`, and the address that opens it."""
    token = secrets.token_urlsafe(24)
    # Whoever clicks is a person, even if an agent's shell started the server.
    with _bind(port) as listener, Backend(source="user") as memory:
        port = int(listener.getsockname()[1])
        site = guarded(create_site(memory), token, port)
        with make_server(HOST, port, site, threaded=True, request_handler=_Quiet, fd=listener.fileno()) as server:
            yield server, f"http://{HOST}:{port}/{token}/"


def open_browser(address: str) -> None:
    # With no screen, Python would pick a text browser, which takes over the terminal.
    if sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
