"""How each kind of part goes into a file's text, is found there, and comes out."""

from typing import Any

from ai_context.errors import HubError
from ai_context.patch import block, json_text, toml_text
from ai_context.patch.json_text import Path
from ai_context.patch.parts import BLOCK, ENTRY, ITEM, OWN_FILE, OWN_FILE_MARK, TABLE, Part


def current(text: str, part: Part) -> Any:
    if part.kind == BLOCK:
        found = block.span(text)
        return text[found[0] : found[1]] if found else None
    if part.kind == OWN_FILE:
        return text if OWN_FILE_MARK in text else None
    if part.kind == TABLE:
        return toml_text.get(text, part.where)
    path = _json_path(text, part)
    return json_text.get(text, path) if path else None


def put(text: str, part: Part) -> str:
    if part.kind == BLOCK:
        front_matter = "".join(part.where)
        if front_matter and not text.strip():
            text = front_matter
        return block.put(text, part.value)
    if part.kind == OWN_FILE:
        if text.strip() and OWN_FILE_MARK not in text:
            raise HubError("it is not ours; move it away")
        return str(part.value)
    if part.kind == TABLE:
        if _is_up_to_date(current(text, part), part.value):
            return text
        return toml_text.replace(text, part.where, toml_text.render(part.where, part.value))
    return _put_json(text, part)


def _put_json(text: str, part: Part) -> str:
    value = part.value
    path = _json_path(text, part)
    if path and part.kind == ITEM and len(path) > len(part.where) + 1:
        value = value["hooks"][0]  # the group holds the user's hooks too, so only ours is set
    if _is_up_to_date(current(text, part), value):
        return text
    if not path and part.kind == ITEM:
        # It goes last, because Codex ties each approval to a hook's position.
        listed = json_text.get(text, part.where)
        path = [*part.where, len(listed) if isinstance(listed, list) else 0]
    return json_text.put(text, path or part.where, value)


def _is_up_to_date(present: Any, wanted: Any) -> bool:
    """Return whether a value is as wanted, apart from keys that the user has added to it."""
    return present == wanted or (isinstance(present, dict) and present | wanted == present)


def remove(text: str, part: Part, original: str | None) -> str:
    """Return the text with the part's slot as it was in the file's `original` text.

    With no original on record, an entry goes only if it is just as we would write it.
    """
    if part.kind == BLOCK:
        rest = block.remove(text)
        if part.where and rest.split() == "".join(part.where).split():
            return ""  # only the front matter that we wrote is left
        return rest
    if part.kind == OWN_FILE:
        return "" if OWN_FILE_MARK in text else text
    present = current(text, part)
    if present is None:
        return text
    if original is None and part.kind != ITEM and present != part.value:
        return text
    original = original or ""
    if part.kind == TABLE:
        return toml_text.replace(text, part.where, toml_text.source(original, part.where))
    path = list(_json_path(text, part) or ())
    users_value = current(original, part)
    if users_value is None:
        return _remove_empty_parents(json_text.remove(text, path), path[:-1], part, original)
    if users_value == present:
        return text
    return json_text.put(text, path, users_value)


def _remove_empty_parents(text: str, path: Path, part: Part, original: str) -> str:
    while path and isinstance(path[-1], str) and not json_text.get(text, path):
        if len(path) > len(part.where) or json_text.get(original, path) is not None:
            break
        text = json_text.remove(text, path)
        path = path[:-1]
    return text


def hook_command(item: object, mark: str) -> str:
    """Return the command of our hook in an item, which is one hook or a group, or ""."""
    for hook in [item, *_hooks_in(item)]:
        if isinstance(hook, dict) and mark in str(hook.get("command")):
            return str(hook["command"])
    return ""


def _hooks_in(group: object) -> list[object]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _json_path(text: str, part: Part) -> Path | None:
    found = json_text.get(text, part.where)
    if part.kind == ENTRY:
        return None if found is None else part.where
    if not isinstance(found, list):
        return None
    for index, item in enumerate(found):
        if not _is_our_item(item, part):
            continue
        hooks = _hooks_in(item)
        ours = [at for at, hook in enumerate(hooks) if hook_command(hook, part.mark)]
        if ours and len(hooks) > 1:  # the user has put a hook of their own into our group
            return [*part.where, index, "hooks", ours[0]]
        return [*part.where, index]
    return None


def _is_our_item(item: object, part: Part) -> bool:
    if part.mark:
        return bool(hook_command(item, part.mark))
    return bool(item == part.value)
