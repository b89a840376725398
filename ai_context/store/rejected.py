"""rejected/: what could not be read in the inbox, kept with the reason."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256

from ai_context.home.layout import REJECTED, hub_path
from ai_context.model.results import Notify
from ai_context.store.inbox import InboxFile, Rejection
from ai_context.util import files, slugs
from ai_context.util.redact import redact

_SEPARATOR = "\x1e"


def set_aside(root: str, inbox_files: list[InboxFile], notify: Notify) -> int:
    """Copy the files' rejections, redacted, to rejected/. Returns how many were new there."""
    faulty = [file for file in inbox_files if file.rejections]
    if count := sum(_copy(root, file) for file in faulty):
        first = faulty[0].rejections[0]
        notify(
            f"set aside {count} unreadable record(s) in {hub_path(root, REJECTED)}; "
            f"{first.file}, line {first.line}: {first.cause}"
        )
    return count


def _copy(root: str, inbox_file: InboxFile) -> int:
    label = sha256(os.fsencode(inbox_file.name)).hexdigest()[:8]
    name = f"{slugs.slug(redact(inbox_file.name))}-{label}.jsonl"
    return files.add_lines(hub_path(root, REJECTED, name), _rejected_lines(inbox_file.rejections))


def _rejected_lines(rejections: list[Rejection]) -> Iterator[bytes]:
    # Redacted as one text, because a private key spans many unreadable lines.
    inputs = [rejection.input.replace(_SEPARATOR, " ") for rejection in rejections]
    joined = redact(f"\n{_SEPARATOR}".join(inputs))
    if joined.count(_SEPARATOR) + 1 != len(rejections):  # a secret ran across several of them
        rejections = [rejections[0]._replace(input=joined.replace(_SEPARATOR, ""))]
    for rejection in rejections:
        plain = re.sub(r"\\(?:u[0-9A-Fa-f]{4}|[/nrt])", _unescaped, rejection.input)
        if redact(plain) != plain:  # JSON's escapes were hiding a secret
            rejection = rejection._replace(input=plain)
        record = {k: redact(v) if isinstance(v, str) else v for k, v in rejection._asdict().items()}
        yield files.to_json(record).encode(errors="backslashreplace")


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))
