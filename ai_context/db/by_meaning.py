"""Search by meaning: a query's vector, compared with the cached vectors of the facts."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home import launcher
from ai_context.home.layout import LOAD_JOB
from ai_context.llm import embedder
from ai_context.llm.embedder import Embedder
from ai_context.llm.endpoints import Unavailable
from ai_context.model.filter import Filter
from ai_context.model.results import Hit, Notify
from ai_context.search.index import bitsets
from ai_context.search.index.index import Index
from ai_context.search.vectors import fusion
from ai_context.search.vectors.cache import CORRUPTION_ERRORS, Vectors
from ai_context.search.vectors.quantize import Vector

QUERY_SECONDS = 0.8
_FEW = 1000  # if a filter passes no more facts than this, they are all compared
_UNREADABLE = "searching by words only: the vectors cannot be read just now"


class Meaning(NamedTuple):
    """A query's vector. Its methods return None, with a notice, if the cache fails them."""

    root: str
    query: str
    vector: Vector
    notify: Notify

    def fuse_indexed(
        self, index: Index, hits: list[Hit], wanted: Filter, limit: int, trust: float
    ) -> list[Hit] | None:
        """Add the facts nearest in meaning to the hits by words, and rank them all by both."""
        allowed = index.passing(wanted)
        found = {hit.fact.id: hit for hit in hits}
        compared = set(found)
        if wanted._replace(projects=None) != Filter() and allowed.bit_count() <= _FEW:
            compared.update(stored.id for stored in index.stored(bitsets.members(allowed)))
        try:
            with closing(Vectors(self.root)) as vectors:
                cosines, lowest = vectors.nearest(self.vector, wanted.projects)
                cosines |= vectors.cosines(self.vector, compared - cosines.keys())
        except CORRUPTION_ERRORS:
            self.notify(_UNREADABLE)
            return None
        is_allowed = bitsets.tester(allowed, index.size)
        nearest = (
            stored
            for fact_id in sorted(cosines.keys() - found.keys(), key=lambda key: -cosines[key])
            for stored in index.with_id(fact_id)[:1]
            if is_allowed(stored.number)
        )
        found |= {stored.id: index.hit(stored) for stored in islice(nearest, limit)}
        live = {fact_id: cosine for fact_id, cosine in cosines.items() if fact_id in found}
        return fusion.fused(self.query, list(found.values()), live, lowest, trust)

    def fuse_unindexed(
        self, candidates: Sequence[Hit], hits: list[Hit], trust: float
    ) -> list[Hit] | None:
        """Do the same for candidates that the index does not hold."""
        try:
            with closing(Vectors(self.root)) as vectors:
                cosines = vectors.cosines(self.vector, [hit.fact.id for hit in candidates])
        except CORRUPTION_ERRORS:
            self.notify(_UNREADABLE)
            return None
        found = {(hit.file, hit.line): hit for hit in candidates if hit.fact.id in cosines}
        found |= {(hit.file, hit.line): hit for hit in hits}
        return fusion.fused(self.query, list(found.values()), cosines, 1, trust)


def embed_query(root: str, query: str, notify: Notify) -> Meaning | None:
    """Return a query's meaning. None if no server is set or, with a notice, if it is of no use."""
    server = embedder.configured(root)
    if not server:
        return None
    try:
        with closing(Vectors(root)) as vectors:
            check_fit(server, vectors)
        if vectors.size:
            vector = embed_or_wake(root, server, query, QUERY_SECONDS)
            check_fit(server, vectors, len(vector))
            return Meaning(root, query, vector, notify)
        problem = "there are no vectors yet; run `ai-context embed`"
    except HubError as error:
        problem = str(error)
    except CORRUPTION_ERRORS:
        problem = "there are no readable vectors; run `ai-context embed`"
    notify(f"searching by words only: {problem}")
    return None


def embed_or_wake(root: str, server: Embedder, query: str, seconds: float) -> list[float]:
    """Return a query's vector. If that takes too long, leave a process waiting for the model.

    Ollama stops loading a model when the caller hangs up, so it would otherwise never be ready.
    """
    try:
        return server.embed_query(query, seconds)
    except Unavailable as error:
        if error.timed_out:
            with suppress(OSError):  # the hub may be read-only
                launcher.start_alone(root, LOAD_JOB, ["embed", "--load"])
        raise


def check_fit(server: Embedder, vectors: Vectors, size: int = 0) -> None:
    """Raise HubError if the cache was made by another model, or holds vectors of another size."""
    if vectors.model and vectors.model != server.model:
        raise HubError(f"the vectors were made by {vectors.model}; run `ai-context embed`")
    if size and vectors.size and size != vectors.size:
        raise HubError(
            f"the server now gives {size} numbers a text, not {vectors.size}; "
            "run `ai-context embed --rebuild`"
        )
