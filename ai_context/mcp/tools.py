"""The table of MCP tools. Their listing goes into every conversation, so each word of it costs."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ai_context.errors import InvalidInput
from ai_context.mcp import handlers
from ai_context.mcp.caller import Caller
from ai_context.model.fact import FACT_TYPES, STOP_FIELDS
from ai_context.model.request import CONVERSATIONS, JOURNAL, KNOWLEDGE, READ_ONLY
from ai_context.util.files import Json

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
_OUTSIDE_PROJECTS = 'This server runs in no project; for one, give its full path as "project".'


class McpTool(NamedTuple):
    run: Callable[[Caller, Json], str]
    needs: str
    description: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    writes: bool = False


TOOLS = {
    "store": McpTool(
        handlers.store,
        KNOWLEDGE,
        "Save a lasting fact, preference, decision or fix. No secrets. supersedes: id it replaces."
        ' project: "global" if the user wants it everywhere.'
        " stops: a command to deny.",
        required=("content",),
        optional=("type", "tags", "entity", "project", "supersedes", *STOP_FIELDS),
        writes=True,
    ),
    "recall": McpTool(
        handlers.recall,
        KNOWLEDGE,
        "Search the user's long-term memory.",
        required=("query",),
        optional=("type", "limit", "project"),
    ),
    "forget": McpTool(
        handlers.forget, KNOWLEDGE, "Archive a wrong fact.", required=("id",), writes=True
    ),
    "journal_write": McpTool(
        handlers.journal_write,
        JOURNAL,
        "Note work done or left to do.",
        required=("content",),
        writes=True,
    ),
    "journal_search": McpTool(
        handlers.journal_search,
        JOURNAL,
        "Search work notes.",
        required=("query",),
        optional=("limit",),
    ),
    "journal_recent": McpTool(
        handlers.journal_recent, JOURNAL, "Latest work notes.", optional=("limit",)
    ),
    "conversation_search": McpTool(
        handlers.conversation_search,
        CONVERSATIONS,
        "Find what was said or done in past conversations, in any tool. since: date or 7d.",
        optional=("query", "project", "tool", "file", "since", "until"),
    ),
    "conversation_read": McpTool(
        handlers.conversation_read,
        CONVERSATIONS,
        "Read around a turn.",
        required=("id",),
        optional=("turn", "project"),
    ),
}
_SCHEMAS: dict[str, Json] = {  # every other argument is a string
    "type": {"type": "string", "enum": list(FACT_TYPES)},
    "tags": {"type": "array", "items": {"type": "string"}},
    "limit": {"type": "integer", "default": DEFAULT_LIMIT},
    "turn": {"type": "integer"},
}


def offered(caller: Caller) -> dict[str, McpTool]:
    """Return the tools that a caller's scopes allow, by name."""
    return {
        name: tool
        for name, tool in TOOLS.items()
        if tool.needs in caller.scopes and not (tool.writes and READ_ONLY in caller.scopes)
    }


def listing(caller: Caller, name: str, tool: McpTool) -> Json:
    """Return a tool as `tools/list` describes it."""
    properties = {key: _SCHEMAS.get(key, {"type": "string"}) for key in _arguments(caller, tool)}
    schema: Json = {"type": "object", "properties": properties}
    if tool.required:
        schema["required"] = list(tool.required)
    # With these hints Codex asks for no approval. Forgetting only archives, so it destroys nothing.
    if tool.writes:
        hints = {"destructiveHint": False, "openWorldHint": False}
    else:
        hints = {"readOnlyHint": True}
    return {
        "name": name,
        "description": tool.description,
        "inputSchema": schema,
        "annotations": hints,
    }


def call(caller: Caller, tool: McpTool, arguments: object) -> str:
    """Check the arguments and run a tool. Raises HubError with words meant for the model."""
    if not isinstance(arguments, dict):
        raise InvalidInput("the arguments must be an object")
    known = _arguments(caller, tool)
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    for key in tool.required:
        if key not in given:
            raise InvalidInput(f'"{key}" is missing')
    values = {key: _read(key, value) for key, value in given.items() if key in known}
    lines = [tool.run(caller.told_of(values.get("project")), {"limit": DEFAULT_LIMIT} | values)]
    # Some clients add arguments of their own, but it may also be one of ours, misspelled.
    if unknown := given.keys() - known:
        lines.append(f"{min(unknown)!r:.40} was ignored; the arguments are {', '.join(known)}.")
    if "project" in known and values.get("project", ".") == "." and caller.is_outside_projects():
        lines.append(_OUTSIDE_PROJECTS)
    return "\n".join(lines)


def _arguments(caller: Caller, tool: McpTool) -> list[str]:
    names = [*tool.required, *tool.optional]
    if tool.needs == JOURNAL and (caller.folder is None or caller.is_outside_projects()):
        names.append("project")  # the caller has no folder to tell its project by
    return names


def _read(key: str, value: Any) -> object:
    """Read one argument. Models send a number as text, and one tag without its list."""
    if key in ("limit", "turn"):
        with suppress(TypeError, ValueError, OverflowError):
            if int(value) > 0:
                return min(int(value), MAX_LIMIT) if key == "limit" else int(value)
        raise InvalidInput(f'"{key}" must be a whole number above 0')
    if key == "tags":
        if isinstance(value, str):
            return [tag.strip(" \"'") for tag in value.strip("[]").split(",")]
        return value
    if key in STOP_FIELDS and isinstance(value, list):  # listed as a string, which costs less
        return [_read("item", item) for item in value]
    if not isinstance(value, str):
        raise InvalidInput(f'"{key}" must be a string')
    return value.lower() if key == "type" else value
