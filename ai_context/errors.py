"""The errors that users see. Each message is one line, with the cause and the remedy."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import TypeVar

T = TypeVar("T")


class HubError(Exception):
    """Base of every error that ai-context raises on purpose."""


class InvalidInput(HubError, ValueError):
    """A value that can never be accepted, such as an empty fact."""


class NotFound(HubError, LookupError):
    """No fact, entity or project goes by that name."""


class Busy(HubError):
    """Another process holds the hub's lock."""


class StorageError(HubError):
    """The operating system refused a read or a write."""


class InvalidSkills(HubError):
    """A shared skill must be mended before it is linked into the tools."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(f"mend or move the skill {problems[0]}")
        self.problems = problems


class UnsavedChanges(HubError):
    """A restore was refused, because the hub has changed since its last snapshot."""

    def __init__(self, target: str) -> None:
        super().__init__(
            "there are changes since the last snapshot; run `snapshot` first, or add --force"
        )
        self.target = target


@contextmanager
def translate_os_errors() -> Iterator[None]:
    """Turn an OSError into a StorageError that says what to do."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "free some disk space and try again; what was stored before is safe"
        elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            remedy = "make it writable, or run this command outside the sandbox"
        else:
            remedy = "check that path and try again"
        place = f"{error.filename}: " if error.filename else ""
        raise StorageError(f"{place}{error.strerror or error}; {remedy}") from error


def with_clear_errors(public: type[T]) -> type[T]:
    """Have the public methods of a class raise StorageError in place of OSError."""
    for name, member in list(vars(public).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(public, name, translate_os_errors()(member))
    return public
