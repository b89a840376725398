"""Whether search by meaning works: the server, the cache, and their fit."""

from collections.abc import Iterator
from contextlib import closing

from ai_context.db import by_meaning
from ai_context.db.database import Database
from ai_context.doctor.result import OK, WARNING, Finding
from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.llm import embedder
from ai_context.llm.endpoints import Unavailable
from ai_context.recall import vector_sync
from ai_context.search.vectors.cache import CORRUPTION_ERRORS, Vectors

_TIMEOUT_SECONDS = 5


def check(db: Database) -> Iterator[Finding]:
    """Check that the embedding server answers, and that every text has a vector from it."""
    if not (server := embedder.configured(db.root)):
        if settings.get(db.root, "embeddings.url"):
            yield Finding(WARNING, "a URL is set, but no model", "set embeddings.model")
        else:
            yield Finding(OK, "no server is set, so search goes by words")
        return
    size = 0
    known: set[str] = set()
    try:
        size = len(by_meaning.embed_or_wake(db.root, server, "ping", _TIMEOUT_SECONDS))
        yield Finding(OK, f"{server.endpoint.model} answers, with {size} numbers a text")
    except Unavailable as error:
        remedy = "mend the server or the settings"
        if error.timed_out:
            remedy = f"if it is loading the model, try again soon, or else {remedy}"
        yield Finding(WARNING, str(error), f"{remedy}; words answer meanwhile")
    try:
        with closing(Vectors(db.root)) as vectors:
            by_meaning.check_fit(server, vectors, size)
            known = vectors.ids()
    except HubError as error:
        mismatch, _, remedy = str(error).rpartition("; ")
        yield Finding(WARNING, mismatch, remedy)
    except CORRUPTION_ERRORS:
        pass  # a damaged cache counts as empty
    wanted, missing = vector_sync.survey(db, known)
    covered = f"{len(wanted) - len(missing):,} of {len(wanted):,} texts have a vector"
    if missing:
        yield Finding(WARNING, covered, "run `ai-context embed`")
    else:
        yield Finding(OK, covered)
