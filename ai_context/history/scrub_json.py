"""Takes secrets out of the string values of JSON, and leaves keys, ids, dates and numbers."""

import json
import re
from collections.abc import Callable

from ai_context.history.scrub_markdown import OWN_ENTITY, OWN_IN_COMMENT, OWN_SOURCE, OWN_TYPE, TIME
from ai_context.model.fact import CAPTURED, DIGEST, IMPORTED, RELATION_KINDS
from ai_context.store.blocklist import Secrets
from ai_context.util import files

# Takes the key that a string stands under, and returns a regular expression for what stays of it.
_Own = Callable[[str], str]

_ANYTHING = r"(?s).+"
_WORDS = r"\A[a-z_. ]+\Z"
_ID = r"\A[0-9a-f]+\Z"
_TIME = rf"\A{TIME}\Z"
_ENTITY = rf"\A{OWN_ENTITY}\Z"
# The keys of records, in lower case and without underscores, each with a regular expression for
# the part of its value that is the hub's own. Under any other key, only a time is.
_OWN_BY_KEY = {
    **dict.fromkeys(("text", "content", "observation", "observations", "refs", "paths"), ""),
    **dict.fromkeys(("stops", "stoppaths", "unless"), ""),
    **dict.fromkeys(("entity", "name", "from", "to"), _ENTITY),
    **dict.fromkeys(("id", "ids", "contentid", "replacedby", "supersedes", "conversation"), _ID),
    **dict.fromkeys(("createdat", "lastseenat", "archivedat"), _TIME),
    **dict.fromkeys(("type", "facttype", "reason", "level", "msg", "event", "hook"), _WORDS),
    **dict.fromkeys(("project", "ttl", "count", "confidence", "pinned", "revives"), _ANYTHING),
    **dict.fromkeys(("kind", "relationtype"), rf"\A(?:{'|'.join(RELATION_KINDS)})\Z"),
    **dict.fromkeys(("tool", "source"), rf"\A(?:(?:{IMPORTED}|{CAPTURED}):.*|{OWN_SOURCE})\Z"),
    "entitytype": rf"\A{OWN_TYPE}\Z",
    "tags": rf"\A{DIGEST}\Z",
    "extra": OWN_IN_COMMENT,
}
# The parts of the settings without which a model could no longer be reached.
_OWN_BY_SETTING = {"url": r"\Ahttps?://[^/?#@]*(?![^/?#])", "model": _ANYTHING, "keyEnv": _ANYTHING}
# What a summary says. The rest of capture's state says where a transcript is.
_CAPTURED_TEXT = (
    "title last_asked conclusion open files failure branch".split()
    + "asked lastAsked stopped summary earlier line open_items".split()  # of format 2
)


def records(secrets: Secrets, text: str, *, drop_unknown: bool = False) -> str:
    return _rewrite(secrets, text, lambda key: _OWN_BY_KEY.get(_normal(key), _TIME), drop_unknown)


def settings(secrets: Secrets, text: str) -> str:
    """Return config.json without the secrets, but for those in a host, model or variable name."""
    return _rewrite(secrets, text, lambda key: _OWN_BY_SETTING.get(key, ""))


def capture_state(secrets: Secrets, text: str) -> str:
    return _rewrite(secrets, text, lambda key: "" if key in _CAPTURED_TEXT else _ANYTHING)


def _known_fields(secrets: Secrets, record: object) -> object:
    """Drop each unknown field that holds a secret, which may be in its key or in a number."""
    if isinstance(record, list):
        return [_known_fields(secrets, item) for item in record]
    if not isinstance(record, dict):
        return record
    return {
        key: value
        for key, value in record.items()
        if _normal(key) in _OWN_BY_KEY or not secrets.count_in(json.dumps({key: value}).encode())
    }


def _normal(key: str) -> str:
    return key.strip().lower().replace("_", "")


def _clean(secrets: Secrets, value: object, own: _Own, key: str = "") -> object:
    if isinstance(value, str):
        return secrets.remove_from_text(value, own(key))
    if isinstance(value, list):
        return [_clean(secrets, item, own, key) for item in value]
    if isinstance(value, dict):
        return {name: _clean(secrets, item, own, name) for name, item in value.items()}
    return value


def _rewrite(secrets: Secrets, text: str, own: _Own, drop_unknown: bool = False) -> str:
    """Clean each object or list that starts a line. What is not JSON is cleaned as plain text."""
    decoder = json.JSONDecoder()
    pieces = []
    done = 0
    for opening in re.finditer(r"(?m)^[\ufeff \t,]*(?=[{\[])", text):
        start = opening.end()
        if start < done:
            continue
        try:
            value, end = decoder.raw_decode(text, start)
            kept = _known_fields(secrets, value) if drop_unknown else value
            clean_value = _clean(secrets, kept, own)
        except (ValueError, RecursionError):
            continue
        written = text[start:end]
        if clean_value != value:
            written = _dump(clean_value, indented="\n" in written)
        pieces += [secrets.remove_from_text(text[done:start]), written]
        done = end
    return "".join([*pieces, secrets.remove_from_text(text[done:])])


def _dump(value: object, *, indented: bool) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2) if indented else files.to_json(value)
    return text.encode(errors="backslashreplace").decode()  # half a character, as JSON escapes it
