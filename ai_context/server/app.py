"""Who may reach which route."""

import hmac
import ipaddress
import json
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar
from urllib.parse import parse_qsl

from ai_context import errors
from ai_context.hub import Hub
from ai_context.mcp import protocol
from ai_context.mcp.caller import Caller
from ai_context.server import api, login
from ai_context.server.http import HttpRequest, Refused, Response, as_json
from ai_context.server.parameters import Parameters
from ai_context.util import files
from ai_context.util.files import Json
from ai_context.util.text import without_surrogates

T = TypeVar("T")
COOKIE = "ai_context_session"
_PAGE = os.path.join(os.path.dirname(__file__), "page")
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
STATIC = {f"/{name}": entry.path for name, entry in files.walk(_PAGE)}
STATIC["/"] = STATIC.pop("/index.html")
OPEN_ROUTES = [  # these need no login
    ("GET", "/health"),
    ("GET", "/api/session"),
    ("POST", "/api/setup"),
    ("POST", "/api/login"),
    *(("GET", path) for path in STATIC),
]
ROUTES = [*OPEN_ROUTES, ("POST", "/mcp"), ("POST", "/api/logout"), *api.ROUTES]
_STATUS = {
    errors.InvalidInput: 400,
    errors.NotFound: 404,
    errors.Busy: 503,
    errors.StorageError: 500,
}
_HAND_EDIT_DELAY = 0.5  # seconds; looking at every file would be most of what a tool's call costs
_WORKERS = 2  # more only fight for the interpreter; the second covers waits for disk and network


def host_name(authority: str) -> str:
    """Return the host of `host:port` in lower case, or an empty string if it is not valid."""
    found = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", authority.lower())
    if not found:
        return ""
    return found[1] or found[2]


class Application:
    """Checks who sent a request, and answers it.

    `names` are the host names that a proxy or other machines use. `is_exposed` says that the
    server listens on more than loopback.
    """

    def __init__(self, hub: Hub, names: list[str], *, is_exposed: bool) -> None:
        self._hub = hub
        self._names = names
        self._is_exposed = is_exposed
        self._logins = login.Logins(hub)
        self._secret = os.urandom(32)
        self._workers = ThreadPoolExecutor(_WORKERS)

    def __call__(self, request: HttpRequest) -> Response:
        self._check_sender(request)
        try:
            return self._route(request)
        except errors.HubError as error:
            status = next((s for kind, s in _STATUS.items() if isinstance(error, kind)), 409)
            return as_json({"error": str(error)}, status)
        except (Refused, ConnectionError, TimeoutError):
            raise
        except Exception as error:  # one bad request must not show a traceback
            self._hub.log("serve", "error", error=type(error).__name__)
            return as_json({"error": "internal error; `ai-context doctor` may tell more"}, 500)

    def _check_sender(self, request: HttpRequest) -> None:
        """Refuse a request that is for another host, or that comes from another site."""
        host = request.headers.get("host", "").lower()
        if not self._is_our_host(host_name(host)):
            raise Refused(403, "unknown Host; start `serve` with --name for this name")
        origin = request.headers.get("origin")
        if origin is None:
            return
        authority = re.sub("^https?://", "", origin.lower())
        if authority != host and host_name(authority) not in self._names:
            raise Refused(403, "requests from other sites are refused; see `serve --name`")

    def _is_our_host(self, name: str) -> bool:
        if name == "localhost" or name in self._names:
            return True
        # A web site can point a name of its own at this machine, but not an address.
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        return address.is_loopback or self._is_exposed

    def _route(self, request: HttpRequest) -> Response:
        path, _, query = request.target.partition("?")
        method = "GET" if request.method == "HEAD" else request.method
        route = (method, path)
        if path.rstrip("/") == "/mcp":
            return self._mcp(request)
        if route not in ROUTES:
            if allowed := [method for method, known in ROUTES if known == path]:
                raise Refused(405, "wrong method", {"Allow": ", ".join(allowed)})
            raise Refused(404, "not found")
        if path == "/health":
            return as_json({"status": "ok"})
        if path in STATIC:
            return _static_file(STATIC[path])
        token = self._session_token(request, required=route not in OPEN_ROUTES)
        given = Parameters(_posted(request) if method == "POST" else dict(parse_qsl(query)))
        if route in api.ROUTES:
            return as_json(self._in_turn(lambda hub: api.respond(api.ROUTES[route], hub, given)))
        return self._session(request, path, token, given)

    def _session_token(self, request: HttpRequest, *, required: bool) -> str:
        """Return the token of the sender's login. With none, refuse if `required`, or return ""."""
        cookie = re.search(
            rf"(?:^|; *){_cookie_name(request)}=([\w-]+)", request.headers.get("cookie", "")
        )
        if not cookie or not self._logins.admits(cookie[1]):
            if required:
                raise Refused(401, "log in first")
            return ""
        token = cookie[1]
        # Browsers send a cookie to every port of a host, so even reading needs the CSRF token.
        proof = without_surrogates(request.headers.get("x-csrf-token", ""))
        if not hmac.compare_digest(proof.encode(), self._csrf(token).encode()):
            if required:
                raise Refused(403, "reload the page")
            return ""
        return token

    def _session(self, request: HttpRequest, path: str, token: str, given: Parameters) -> Response:
        """Set up the account, log in or log out if the path says so, and report the state."""
        if path == "/api/setup":
            token = self._logins.claim(given.text("code"), given.text("password"))
        elif path == "/api/login":
            token = self._logins.log_in(given.text("password"))
        elif path == "/api/logout":
            self._logins.log_out(token)
            token = ""
        if token:
            state = {"state": "in", "csrf": self._csrf(token)}
        elif self._hub.access.account().is_claimed:
            state = {"state": "login", "csrf": ""}
        else:
            state = {"state": "setup", "csrf": ""}
        if request.method == "POST":
            return as_json(state, headers={"Set-Cookie": _cookie(request, token)})
        return as_json(state)

    def _mcp(self, request: HttpRequest) -> Response:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        key = self._hub.access.use_key(secret.strip()) if scheme.lower() == "bearer" else None
        if key is None:
            raise Refused(401, "this needs a valid key", {"WWW-Authenticate": "Bearer"})
        if request.method != "POST":
            raise Refused(405, "only POST is served; there is no stream", {"Allow": "POST"})
        data = request.body()

        def answer(hub: Hub) -> protocol.Answer:
            caller = Caller(hub, key.name, None, key.scopes, f"key:{key.name}")
            return protocol.answer(caller, data, request.headers)

        return Response(*self._in_turn(answer, _HAND_EDIT_DELAY))

    def _in_turn(self, work: Callable[[Hub], T], hand_edit_delay: float = 0) -> T:
        """Wait for a free worker, and have it do the work on a Hub of its own."""
        with errors.translate_os_errors():
            hub = Hub(self._hub.root, hand_edit_delay=hand_edit_delay)
            return self._workers.submit(work, hub).result()

    def _csrf(self, token: str) -> str:
        return hmac.new(self._secret, token.encode(), "sha256").hexdigest()


def _static_file(path: str) -> Response:
    content_type = _TYPES[path.rpartition(".")[2]]
    return Response(200, files.read_bytes(path) or b"", f"{content_type}; charset=utf-8")


def _cookie_name(request: HttpRequest) -> str:
    """Return a name with the port in it, as all ports of a host share their cookies."""
    port = re.search(r":(\d+)$", request.headers.get("host", ""))
    return f"{COOKIE}_{port[1]}" if port else COOKIE


def _cookie(request: HttpRequest, token: str) -> str:
    """Return the cookie that holds a token or, for an empty token, that deletes itself."""
    age = login.SESSION_SECONDS if token else 0
    cookie = f"{_cookie_name(request)}={token}; Path=/; Max-Age={age}; HttpOnly; SameSite=Strict"
    schemes = [request.headers.get(name, "") for name in ("origin", "x-forwarded-proto")]
    if any(scheme.startswith("https") for scheme in schemes):
        cookie += "; Secure"
    return cookie


def _posted(request: HttpRequest) -> Json:
    # No form on another site can send this type.
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise Refused(415, "send application/json")
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(request.body()), dict):
            return value
    raise errors.InvalidInput("the body is not a JSON object")
