"""Errors meant for people: one line with the cause and the remedy."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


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


@contextmanager
def plain_os_errors() -> Iterator[None]:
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
