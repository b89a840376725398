"""Each tool's settings for our server, for those who would rather paste them in."""

import json
import os
from collections.abc import Callable

from ai_context import hosts
from ai_context.home.launcher import Launch, check_installed
from ai_context.hosts.base import SERVER, Host
from ai_context.patch import toml_text
from ai_context.patch.parts import TABLE
from ai_context.util.files import Json


def local(root: str) -> dict[str, str]:
    """Return, by file name, each tool's settings for starting the MCP server on this machine."""
    check_installed()
    return _for_each(lambda host: host.local_server(Launch(root, host.name).words("mcp", "serve")))


def remote(url: str) -> dict[str, str]:
    """Return, by file name, each tool's settings for a URL. They name the key's variable only."""
    return _for_each(lambda host: host.remote_server(url))


def _for_each(entry_for: Callable[[Host], Json]) -> dict[str, str]:
    snippets = {}
    for host in hosts.every():
        entry = entry_for(host)
        part = host.mcp_part(entry)
        if part and part.kind == TABLE:
            extension = os.path.splitext(part.path)[1]
            snippets[host.name + extension] = toml_text.render(part.where, entry)
        else:
            section = part.where[0] if part else "mcpServers"
            text = json.dumps({section: {SERVER: entry}}, ensure_ascii=False, indent=2)
            snippets[f"{host.name}.json"] = text + "\n"
    return snippets
