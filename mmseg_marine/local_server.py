"""A web server that answers only its own page, and only on this machine."""

from __future__ import annotations

import json
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from .errors import UserError

_LARGEST_BODY = 2**20
_JSON = "application/json"
# Not from `mimetypes`, which on Windows takes them from the registry, where they are often wrong.
_KINDS = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
}


class Request(NamedTuple):
    """`path` is from the server's address on. Only a POST has a `body`, which was JSON."""

    path: str
    query: dict[str, str]
    body: Any


class Reply(NamedTuple):
    body: bytes
    kind: str
    status: HTTPStatus = HTTPStatus.OK
    policy: str | None = None  # In place of the server's.
    is_lasting: bool = False  # The same address will always give the same.

    @classmethod
    def of_json(cls, value: Any, status: HTTPStatus = HTTPStatus.OK) -> Reply:
        return cls(json.dumps(value, allow_nan=False).encode(), _JSON, status)

    @classmethod
    def of_file(cls, path: Path) -> Reply:
        return cls(path.read_bytes(), _KINDS.get(path.suffix, "application/octet-stream"))


class LocalServer(ThreadingHTTPServer):
    """Serves from the moment that it is made. `answer` gives None for a path that it does not know.

    Args:
        policy: The Content-Security-Policy.
        is_private: Its address gets a secret part, which keeps out the machine's other users too.
    """

    request_queue_size = 64  # A map asks for many tiles at once.

    def __init__(
        self, port: int, answer: Callable[[Request], Reply | None], policy: str, name: str, is_private: bool = False
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise UserError(f"{name} cannot use port {port} ({error}). Choose another.") from None
        self.answer, self.policy = answer, policy
        self.base = f"/{secrets.token_urlsafe(12)}/" if is_private else "/"
        self.hosts = [f"{host}:{self.server_port}" for host in ("127.0.0.1", "localhost")]
        self.url = f"http://{self.hosts[0]}{self.base}"
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: LocalServer
    timeout = 10

    def do_GET(self) -> None:
        if self._is_allowed():
            self._answer(None)

    def do_POST(self) -> None:
        if not self._is_allowed():
            return
        length = self.headers["Content-Length"] or ""
        # A form on another site can post, but not as JSON.
        if self.headers.get_content_type() != _JSON or not length.isdecimal() or int(length) > _LARGEST_BODY:
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        try:
            body = json.loads(self.rfile.read(int(length)))
        except (ValueError, RecursionError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        self._answer({} if body is None else body)

    def _is_allowed(self) -> bool:
        # A web page elsewhere can point its own name at this machine, but it cannot hide that name.
        host, base = self.headers["Host"], self.server.base
        is_own_page = host in self.server.hosts and self.headers["Origin"] in (None, f"http://{host}")
        if is_own_page and secrets.compare_digest(self.path[: len(base)].encode(), base.encode()):
            return True
        self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that the command printed")
        return False

    def _answer(self, body: Any) -> None:
        address = urlsplit(self.path)
        path = address.path.removeprefix(self.server.base)
        reply = self.server.answer(Request(path, dict(parse_qsl(address.query)), body))
        if reply is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.kind)
        self.send_header("Content-Length", str(len(reply.body)))
        self.send_header("Content-Security-Policy", reply.policy or self.server.policy)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("Referrer-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "private, max-age=3600" if reply.is_lasting else "no-store")
        with suppress(ConnectionError):  # The tab was closed.
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, *_: Any) -> None:
        """Ten requests a second would bury the notes that matter."""
