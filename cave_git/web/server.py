"""HTTP for a site: only GET and HEAD, and only under a name that is known to be ours."""

import errno
import ipaddress
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from cave_git.errors import CaveError
from cave_git.web import assets
from cave_git.web.site import Response, Site

_HEADERS = {
    "Allow": "GET, HEAD",
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"{assets.policy()}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingTCPServer):
    """Listens once it is made. Threads only wait for sockets: one answer is made at a time."""

    daemon_threads = True
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # which Windows lets others do

    def __init__(
        self,
        site: Site,
        host: str,
        port: int,
        *,
        names: Collection[str] = (),
        on_error: Callable[[Exception], None],
    ) -> None:
        self._site = site
        self._host = host
        self._names = {name.lower() for name in ("localhost", host, *names)}
        self._on_error = on_error
        self._turn = threading.Lock()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            is_port = error.errno in (errno.EADDRINUSE, errno.EACCES)
            raise CaveError(
                f"cannot listen on {host}, port {port}: {error.strerror}",
                "choose another --port, or 0 for any free one"
                if is_port
                else "--host takes an address of this machine, such as 127.0.0.1",
            ) from None

    @property
    def url(self) -> str:
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"http://{host}:{self.server_address[1]}/"

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.socket.getsockname()[0]).is_loopback

    def serve_forever(self, poll_interval: float = 0.5) -> None:
        """The overview reads every row, so it is begun while the reader finds the link."""
        threading.Thread(target=self.answer, args=["GET", "localhost", "/"], daemon=True).start()
        super().serve_forever(poll_interval)

    def answer(self, method: str, host: str, target: str) -> Response:
        if not self._is_ours(host):
            reason = "this server does not go by that name; start it with --allow-host NAME"
            return _refusal(HTTPStatus.FORBIDDEN, reason)
        if method not in ("GET", "HEAD"):
            return _refusal(HTTPStatus.METHOD_NOT_ALLOWED, "this server only reads")
        try:
            with self._turn:
                return self._site.answer(target)
        except Exception as error:  # its text is for the operator, who may see every row
            self._on_error(error)
            return _refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "see the server's output")

    def _is_ours(self, host: str) -> bool:
        """A web page can point a name of its own at this machine, but never an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name) is not None
        except ValueError:
            return False


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # seconds that an idle connection may hold a thread

    def __getattr__(self, name: str) -> Callable[[], None]:
        """The base class looks for `do_GET` and so on, and every method gets an answer."""
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self._respond

    def handle(self) -> None:
        with suppress(ConnectionError):  # a reader who leaves is no fault
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _respond(self) -> None:
        status, type, text = self.server.answer(self.command, self.headers["Host"] or "", self.path)
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        content = {"Content-Type": f"{type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | content).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _refusal(status: HTTPStatus, reason: str) -> Response:
    return Response(status, "text/plain", f"{status.phrase}: {reason}\n")
