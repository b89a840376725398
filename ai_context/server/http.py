"""HTTP itself, with a bound on everything that a client could make the server spend."""

import io
import json
import re
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

MAX_BODY_BYTES = 1024 * 1024
MAX_CONNECTIONS = 128
REQUEST_TIMEOUT = 15.0  # seconds for a whole request to arrive, idle time before it included
_MAX_REQUEST_BYTES = 2 * MAX_BODY_BYTES  # with its headers and the framing of chunks
_CHUNK_LINE = re.compile(rb"([0-9A-Fa-f]{1,16})(?:;.*)?\r\n")  # its size, and any extensions
_MAX_CHUNK_LINE_BYTES = 200
# How long, and how much, to read and drop from a client whose request was refused.
_LINGER_SECONDS = 2
_LINGER_BYTES = 64 * MAX_BODY_BYTES
_READ_BYTES = 65536
_FREE_PLACE_SECONDS = 0.01  # to wait for a connection to end before closing an idle one
IDLE_SECONDS = 1.0  # a connection that has waited less may only be held up by the others
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class HttpRequest(NamedTuple):
    method: str
    target: str
    headers: Mapping[str, str]  # by lower-case name
    body: Callable[[], bytes]  # nothing is read until this is called


class Response(NamedTuple):
    """An HTTP response, without the headers that every response gets."""

    status: int
    body: bytes = b""
    type: str = "application/json"
    headers: Mapping[str, str] = {}


def as_json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(status, json.dumps(value).encode(), headers=headers or {})


class Refused(Exception):
    def __init__(self, status: int, why: str, headers: Mapping[str, str] | None = None) -> None:
        self.response = as_json({"error": why}, status, headers)


class _LimitedReader(io.RawIOBase):
    """A socket with one allowance of time and bytes for each request, however it trickles in."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.renew(REQUEST_TIMEOUT)

    def renew(self, seconds: float, size: int = _MAX_REQUEST_BYTES) -> None:
        self._deadline = time.monotonic() + seconds
        self._bytes_left = size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0 or self._bytes_left <= 0:
            raise TimeoutError
        self._connection.settimeout(seconds)
        count = self._connection.recv_into(buffer)
        self._bytes_left -= count
        return count


class _Handler(BaseHTTPRequestHandler):
    """Reads the requests of one connection, and sends the application's responses."""

    server: "Server"
    protocol_version = "HTTP/1.1"
    default_request_version = "HTTP/1.0"  # or a malformed request is answered with no headers
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self._input = _LimitedReader(self.connection)
        self.rfile = io.BufferedReader(self._input)

    def handle_one_request(self) -> None:
        self._input.renew(REQUEST_TIMEOUT)
        self._expects_continue = False
        self.close_connection = True
        if not self.server.set_waiting(self.connection, True):
            return
        try:
            super().handle_one_request()
        except OSError:
            self.close_connection = True

    def handle_expect_100(self) -> bool:
        self._expects_continue = True  # given only if the body is wanted
        return True

    def _joined_headers(self) -> dict[str, str]:
        """Return the headers with repeated ones joined, so that a second Host or length fails."""
        headers = {}
        for name in set(map(str.lower, self.headers)):
            separator = "; " if name == "cookie" else ", "
            headers[name] = separator.join(map(str.strip, self.headers.get_all(name, [])))
        return headers

    def _answer(self) -> None:
        headers = self._joined_headers()
        length = headers.get("content-length", "0")
        coding = headers.get("transfer-encoding")
        self._has_unread_body = length != "0" or coding is not None
        try:
            if not re.fullmatch("[0-9]{1,30}", length) or (coding and length != "0"):
                raise Refused(400, "the Content-Length is not valid")
            if int(length) > MAX_BODY_BYTES:
                raise Refused(413, "the body is over the limit of 1 MiB")
            self.server.set_waiting(self.connection, self._has_unread_body)
            request = HttpRequest(
                self.command, self.path, headers, lambda: self._body(length, coding)
            )
            response = self.server.application(request)
        except Refused as refused:
            response = refused.response
        self._send(response, closing=self._has_unread_body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _answer

    def _body(self, length: str, coding: str | None) -> bytes:
        if coding is not None and coding.lower() != "chunked":
            raise Refused(400, "the only Transfer-Encoding read is chunked")
        if self._expects_continue:
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        data = self._chunks() if coding else self.rfile.read(int(length))
        if len(data) < int(length) or not self.server.set_waiting(self.connection, False):
            raise ConnectionAbortedError
        self._has_unread_body = False
        return data

    def _chunks(self) -> bytes:
        data = bytearray()
        while line := _CHUNK_LINE.fullmatch(self.rfile.readline(_MAX_CHUNK_LINE_BYTES)):
            size = int(line[1], 16)
            if len(data) + size > MAX_BODY_BYTES:
                raise Refused(413, "the body is over the limit of 1 MiB")
            data += self.rfile.read(size)
            if self.rfile.read(2) != b"\r\n":
                break
            if not size:
                return bytes(data)
        raise Refused(400, "the body's chunks are malformed")

    def _send(self, response: Response, *, closing: bool) -> None:
        self.connection.settimeout(REQUEST_TIMEOUT)
        self.send_response(response.status)
        headers = {
            "Content-Length": str(len(response.body)),
            **_SECURITY_HEADERS,
            **response.headers,
        }
        if response.body:
            headers["Content-Type"] = response.type
        if closing or self.close_connection:
            headers["Connection"] = "close"
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)
        if closing:
            # Closing on a client that is still sending would take our answer away from it.
            self.connection.shutdown(socket.SHUT_WR)
            self._input.renew(_LINGER_SECONDS, _LINGER_BYTES)
            while self._input.read(_READ_BYTES):
                pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        # The base class blames the server (5xx) for an unknown method or version of HTTP.
        status = {501: 405, 505: 400}.get(code, code)
        self._send(Refused(status, "this is no HTTP request that we read").response, closing=True)

    def version_string(self) -> str:
        return "ai-context"

    def log_message(self, format: str, *args: Any) -> None:
        pass  # addresses hold what people search for


class Server(ThreadingTCPServer):
    """Serves an application, with a thread for each of a limited number of connections."""

    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # on Windows it means sharing
    request_queue_size = MAX_CONNECTIONS

    def __init__(
        self, host: str, port: int, application: Callable[[HttpRequest], Response]
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.application = application
        self._places = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._guard = threading.Lock()
        self._waiting: dict[socket.socket, float] = {}  # for a request since then, longest first
        self._hung_up: set[socket.socket] = set()
        self._is_closing = False
        super().__init__((host, port), _Handler)

    def set_waiting(self, connection: socket.socket, waiting: bool) -> bool:
        """Note whether a connection is waiting for a request. Returns False if it must end."""
        with self._guard:
            self._waiting.pop(connection, None)
            if waiting:
                self._waiting[connection] = time.monotonic()
            return not self._is_closing and connection not in self._hung_up

    def _hang_up(self, count: int, seconds: float = 0) -> None:
        """Close this many of the connections that have waited longest, if for so many seconds."""
        with self._guard:
            for connection, since in list(self._waiting.items())[:count]:
                if time.monotonic() - since < seconds:
                    break
                del self._waiting[connection]
                self._hung_up.add(connection)  # or a request that gets no answer is carried out
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        """Start a thread for a new connection, once there is a free place."""
        while not self._places.acquire(timeout=_FREE_PLACE_SECONDS):
            self._hang_up(1, IDLE_SECONDS)  # so that idle and slow clients cannot keep others out
        super().process_request(request, client_address)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self.set_waiting(request, False)
            self._hung_up.discard(request)
            self._places.release()

    def server_close(self) -> None:
        """Close the connections that wait, and let requests under way finish."""
        self._is_closing = True
        self._hang_up(MAX_CONNECTIONS)
        super().server_close()
