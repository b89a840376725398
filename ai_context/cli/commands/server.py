"""The commands for the MCP and HTTP servers, their keys and the page's account."""

import os
import sys
from contextlib import suppress

from ai_context import hosts
from ai_context.cli.command import Args, Reply, arg, command, keep_running
from ai_context.cli.terminal import paint, safe
from ai_context.errors import HubError, InvalidInput
from ai_context.hosts.base import KEY_VARIABLE
from ai_context.hub import Hub
from ai_context.mcp import protocol
from ai_context.mcp.caller import Caller
from ai_context.server.app import Application, host_name
from ai_context.server.http import Server
from ai_context.util import times
from ai_context.util.files import Json

_HIGHEST_PORT = 65535


@command(
    "mcp serve --tool claude", arg("--tool", "the tool that calls (default mcp)", default="mcp")
)
def mcp_serve(hub: Hub, args: Args) -> Reply:
    folder = hosts.get(args.tool).server_folder() if args.tool in hosts.NAMES else os.getcwd()
    with suppress(KeyboardInterrupt):
        keep_running()
        hub.upkeep.embed_in_background()
        for_model = Hub(hub.root, notify=hub.notify, model_in=folder)
        protocol.serve_lines(
            Caller(for_model, args.tool, folder), sys.stdin.buffer, sys.stdout.buffer
        )
    return Reply(None, "")


@command(
    "mcp --url https://memory.example.org/mcp",
    arg("--url", "where other machines reach `serve`", default="http://127.0.0.1:8765/mcp"),
)
def mcp(hub: Hub, args: Args) -> Reply:
    paths = hub.tools.export_snippets(args.url)
    text = f"Wrote the snippets to {os.path.dirname(paths[0])}; `enable` installs the local ones."
    return Reply({"files": paths}, safe(text))


def _port(text: str) -> int:
    if not 0 <= int(text) <= _HIGHEST_PORT:
        raise ValueError(text)
    return int(text)


@command(
    "serve --name memory.example.org",
    arg("--host", "the address to listen on (default 127.0.0.1)", default="127.0.0.1"),
    arg("--port", "default 8765; 0 takes a free one", type=_port, default=8765, metavar="N"),
    arg("--name", "a host name under which it is reached, as through a proxy", many=True),
)
def serve(hub: Hub, args: Args) -> Reply:
    names = [host_name(name.rpartition("//")[2].rstrip("/")) for name in args.name]
    if not all(names):
        raise InvalidInput("--name takes a host name, such as memory.example.org")
    hub.init()
    is_exposed = args.host not in ("localhost", "::1") and not args.host.startswith("127.")
    try:
        server = Server(args.host, args.port, Application(hub, names, is_exposed=is_exposed))
    except (OSError, TypeError) as error:
        raise HubError(
            f"cannot listen on {args.host}, port {args.port} ({error}); try --port or --host"
        ) from error
    with suppress(KeyboardInterrupt), server:
        keep_running()
        url = _url(args.host, server.server_address[1])
        lines = [f"Serving {hub.root} at {url}, with MCP at {url}/mcp. Ctrl-C stops it."]
        account = hub.access.account()
        if not account.is_claimed:
            lines.append(f"The page asks for this one-time code: {account.reset()}")
        if is_exposed:
            lines.append("Other machines can connect, unencrypted; put a TLS proxy in front.")
        print(safe("\n".join(lines)), file=sys.stderr, flush=True)
        hub.upkeep.embed_in_background()
        server.serve_forever()
    return Reply(None, "")


def _url(host: str, port: int) -> str:
    """Return the URL at which this machine reaches a server that listens on this address."""
    if host in ("", "0.0.0.0"):
        host = "127.0.0.1"
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"


@command(
    "keys create laptop --scope knowledge --scope read-only",
    arg("name", "what the key is for; facts record it", metavar="NAME", required=True),
    arg(
        "--scope",
        "knowledge, journal (default: both), conversations or read-only",
        many=True,
        metavar="S",
    ),
)
def keys_create(hub: Hub, args: Args) -> Reply:
    key, secret = hub.access.create_key(args.name, args.scope)
    text = (
        f"{paint(secret, 'bold')}\nThis is the only time it is shown. On the other machine, put it "
        f"in {KEY_VARIABLE}; `ai-context mcp --url URL` writes the tools' settings."
    )
    return Reply(key.as_json(hub.root) | {"key": secret}, text)


@command("keys list")
def keys_list(hub: Hub, args: Args) -> Reply:
    listed = [key.as_json(hub.root) for key in hub.access.list_keys()]
    text = "\n".join(map(_key_line, listed))
    return Reply({"keys": listed}, text or "No keys yet; `keys create NAME` makes one.")


def _key_line(key: Json) -> str:
    used = "never used"
    if key["lastUsedAt"]:
        used = f"last used {times.minute(times.parse(key['lastUsedAt']))}"
    return f"{key['name']:<20} {', '.join(key['scopes']):<30} {used}"


@command("keys revoke laptop", arg("name", "the key's name", metavar="NAME", required=True))
def keys_revoke(hub: Hub, args: Args) -> Reply:
    name = hub.access.revoke_key(args.name).name
    return Reply({"name": name, "revoked": True}, f"Revoked {name}; it is refused from now on.")


@command("admin reset")
def admin_reset(hub: Hub, args: Args) -> Reply:
    hub.init()
    code = hub.access.account().reset()
    text = f"Everyone is logged out. The page now sets a new password, with this code: {code}"
    return Reply({"code": code}, text)
