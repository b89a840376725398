"""Where the hub is, which format it has, and the settings in its config.json."""

import json
import os
import re
from typing import Any

from ai_context.errors import HubError, InvalidInput
from ai_context.util import files

FORMAT = 3
FILE_NAME = "config.json"
NODE_MARKER = "memory/.seen-hashes"  # only a hub of format 1 has this file
SMALLEST_BUDGET = 40  # tokens: the frame of a brief, and one short fact
PROBE = "AI_CONTEXT_PROBE"
EXTRACTING = "AI_CONTEXT_EXTRACTING"  # set for a tool that we run; our hooks then do nothing
EXTRACTOR_TOOLS = ("claude", "codex", "gemini")
OWN_TOOL = "auto"  # as extractor.tool: each conversation goes to the tool in which it took place
DEFAULTS: dict[str, Any] = {
    "context.budget": 850,
    "projects.open": [],
    "capture.triggers": [],
    "conversations.days": 365,
    "search.wordTable": "on",
    "embeddings.url": "",
    "embeddings.model": "",
    "embeddings.keyEnv": "",
    "embeddings.queryPrefix": "",
    "embeddings.documentPrefix": "",
    "extractor.tool": "",
    "extractor.dailyTokens": 100_000,
    "extractor.url": "",
    "extractor.model": "",
    "extractor.keyEnv": "",
}


def default_root() -> str:
    """Return the folder of the hub that is used unless another is named."""
    return os.path.join(os.path.expanduser("~"), ".ai-context")


def find_root(given: str | os.PathLike[str] | None = None) -> str:
    """Return the hub's folder: the given one, else AI_CONTEXT_ROOT, else the default."""
    chosen = given or os.environ.get("AI_CONTEXT_ROOT") or default_root()
    return os.path.abspath(os.path.expanduser(chosen))


def path(root: str) -> str:
    """Return the path of the hub's config.json."""
    return os.path.join(root, FILE_NAME)


def format_of(root: str) -> int:
    """Return the hub's format, or 0 if it has no config yet. A newer format is refused."""
    version = files.read_json(path(root)).get("version")
    if version is None:
        return 1 if os.path.exists(os.path.join(root, NODE_MARKER)) else 0
    if not isinstance(version, int) or version < 1:
        raise HubError(f'{path(root)} has an unknown "version"; set it back to {FORMAT}')
    if version > FORMAT:
        raise HubError(
            f"{root} has format version {version}, newer than this program's ({FORMAT}); "
            "upgrade ai-context"
        )
    return version


def get(root: str, key: str) -> Any:
    """Return the value of a setting such as `context.budget`, or its default."""
    value: Any = files.read_json(path(root))
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            return _default(key)
        value = value[part]
    if key in DEFAULTS and type(value) is not type(DEFAULTS[key]):
        return parse(key, str(value))
    return value


def is_set(root: str, key: str) -> bool:
    """Return whether a setting has been given a value, even its default."""
    section, name = key.split(".")
    values = files.read_json(path(root)).get(section)
    return isinstance(values, dict) and name in values


def put(root: str, key: str, value: object) -> None:
    """Store the value of a setting. The caller holds the lock."""
    settings = files.read_json(path(root))
    section, name = key.split(".")
    if not isinstance(settings.get(section), dict):
        settings[section] = {}
    settings[section][name] = value
    files.write_json(path(root), settings)


def mark_current(root: str) -> None:
    """Note in config.json that the hub has today's format."""
    files.write_json(path(root), files.read_json(path(root)) | {"version": FORMAT})


def _default(key: str) -> Any:
    if key not in DEFAULTS:
        raise InvalidInput(f"no setting {key!r}; the settings are {', '.join(DEFAULTS)}")
    return DEFAULTS[key]


def parse(key: str, text: str) -> Any:
    """Check what a person typed for a setting, and return it as the setting's value."""
    default = _default(key)
    if not key.endswith("Prefix"):  # the space at the end of a prefix is part of it
        text = text.strip()
    from ai_context.util.redact import redact  # every command loads this module

    if redact(text) != text:
        raise InvalidInput(
            "config.json holds no secrets; put it in an environment variable "
            "and name that variable in a keyEnv setting"
        )
    if isinstance(default, int):
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise InvalidInput(f"{key} must be a whole number")
        return int(text)
    if isinstance(default, list):
        return _parse_list(key, text)
    if text and key.endswith(".url") and not re.fullmatch(r"https?://[^\s/]+\S*", text):
        raise InvalidInput(f"{key} must start with http:// or https://")
    if text and key.endswith(".keyEnv") and not re.fullmatch(r"[A-Za-z_]\w*", text):
        raise InvalidInput(f"{key} must be the name of an environment variable, not its value")
    if key == "search.wordTable" and text not in ("on", "off"):
        raise InvalidInput(f"{key} must be on or off")
    if text and key == "extractor.tool" and text not in (OWN_TOOL, *EXTRACTOR_TOOLS):
        raise InvalidInput(f"{key} must be {OWN_TOOL}, {', '.join(EXTRACTOR_TOOLS)} or empty")
    return text


def _parse_list(key: str, text: str) -> list[str]:
    try:
        items = json.loads(text) if text.startswith("[") else re.split("[,，]", text)
    except (ValueError, RecursionError):
        raise InvalidInput(f"{key} must be a JSON list or words between commas") from None
    return [str(item).strip() for item in items if str(item).strip()]


def probe(root: str) -> str:
    """Return the text of a fact that `doctor` wants only this process to find, if any."""
    text, _, probed_root = os.environ.get(PROBE, "").partition(os.pathsep)
    return text if probed_root == root else ""
