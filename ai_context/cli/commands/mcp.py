"""The commands for MCP."""

import os
import sys
from contextlib import suppress

from ai_context import hosts
from ai_context.cli.command import Args, Reply, arg, command, keep_running
from ai_context.cli.terminal import safe
from ai_context.hub import Hub
from ai_context.mcp import protocol
from ai_context.mcp.caller import Caller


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
