"""Keeping the vectors current: one for each live fact and journal entry, and no others."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from ai_context import files, meaning
from ai_context.endpoints import Unavailable
from ai_context.errors import HubError, plain_os_errors
from ai_context.fact import USER, Fact, Filter, fold, name_key
from ai_context.hub import Hub
from ai_context.meaning import Embedder
from ai_context.search import bits
from ai_context.search.codes import Vector
from ai_context.search.vectors import DAMAGE, Vectors, file_of
from ai_context.store import lock
from ai_context.view import View

BATCH, BATCH_BYTES = 64, 100_000  # OpenAI allows 2,048 texts and 300,000 tokens
_SECONDS, _ATTEMPTS, _LONGEST_WAIT = 120, 5, 120
_TOO_MUCH = (400, 413, 422)


class Embedded(NamedTuple):
    embedded: int
    total: int
    refused: int = 0  # texts that the server would not take, however short


def text_of(fact: Fact) -> str:
    """With the entity's name, where the text does not say what it is about."""
    name = name_key(fact.entity)
    says_it = name in (USER, fact.project) or name in fold(fact.text)
    return fact.text if says_it else f"{fact.text} ({fact.entity})"


def survey(hub: Hub, known: set[str]) -> tuple[set[str], list[Fact]]:
    """The ids that should have a vector, and what has none yet, the newest first."""

    def look(view: View) -> tuple[set[str], list[Fact]]:
        is_live = bits.tester(view.index.passing(Filter()), view.index.size)
        live = {key: n for key, n in view.index.numbers_by_id().items() if is_live(n)}
        missing = view.index.stored(n for key, n in live.items() if key not in known)
        return set(live), [stored.fact for stored in missing]

    ids, missing = hub.session.read(look)
    entries = {hit.fact.id: hit.fact for hit in hub.journal.searchable()}
    missing += [entry for key, entry in entries.items() if key not in known]
    return ids | entries.keys(), sorted(missing, key=lambda fact: -fact.seen)


def fill(hub: Hub, *, rebuild: bool = False, patience: float = 0) -> Embedded:
    """Every batch is saved as it comes, so a run that is cut short loses nothing."""
    if not (server := meaning.embedder(hub.root)):
        raise HubError(
            "no embedding server is set; use `ai-context config set` for embeddings.url "
            "(such as http://127.0.0.1:11434/v1) and embeddings.model"
        )
    hub.init()
    with plain_os_errors(), lock.held(hub.root, patience, "embed.lock"):
        try:
            with closing(_opened(hub.root, server, rebuild)) as vectors:
                return _fill(hub, server, vectors)
        except DAMAGE as error:
            raise HubError(f"cannot use the vectors ({error}); try `embed --rebuild`") from error


def prune(hub: Hub) -> None:
    """Leave no trace of what has gone. Calls no server."""
    if os.path.exists(file_of(hub.root)):
        try:
            with closing(Vectors(hub.root, writable=True, patience=30)) as vectors:
                known = vectors.ids()
                vectors.remove(known - survey(hub, known)[0])
                vectors.recode()
        except DAMAGE:
            _drop(hub.root)


def _drop(root: str) -> None:
    for suffix in ("", "-journal"):
        files.remove(file_of(root) + suffix)


def _opened(root: str, server: Embedder, afresh: bool) -> Vectors:
    os.makedirs(os.path.dirname(file_of(root)), exist_ok=True)
    with suppress(*DAMAGE):
        vectors = Vectors(root, writable=True, patience=30)
        if not afresh and vectors.model in ("", server.model):
            return vectors
        vectors.close()
        _with_retries(server, ["ping"])  # a mistyped model's name must not cost the old vectors
    _drop(root)
    return Vectors(root, writable=True, patience=30)


def _fill(hub: Hub, server: Embedder, vectors: Vectors) -> Embedded:
    known = vectors.ids()
    wanted, missing = survey(hub, known)
    vectors.remove(known - wanted)
    done = 0
    try:
        for batch in _batches(missing):
            hub.progress("embedding", done, len(missing))
            if embedded := _embedded(server, batch):
                for _, _, vector in embedded:
                    server.check(vectors, len(vector))
                vectors.add(server.model, embedded)
                done += len(embedded)
    finally:
        vectors.recode()
    return Embedded(done, len(wanted), len(missing) - done)


def _batches(facts: list[Fact]) -> Iterator[list[Fact]]:
    batch: list[Fact] = []
    size = 0
    for fact in facts:
        cost = min(len(text_of(fact).encode()), meaning.MAX_INPUT_BYTES)
        if len(batch) == BATCH or size + cost > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(fact)
        size += cost
    yield from [batch] if batch else []


def _embedded(
    server: Embedder, facts: list[Fact], most: int = 8000
) -> list[tuple[str, str, Vector]]:
    """Servers have limits of their own, so what one refuses is tried in halves."""
    try:
        vectors = _with_retries(server, [text_of(fact)[:most] for fact in facts])
        return [(f.id, f.project, vector) for f, vector in zip(facts, vectors, strict=True)]
    except Unavailable as error:
        if error.status not in _TOO_MUCH:
            raise
    if half := len(facts) // 2:
        return _embedded(server, facts[:half]) + _embedded(server, facts[half:])
    if (length := len(text_of(facts[0])[:most])) > 100:
        return _embedded(server, facts, length // 2)
    _with_retries(server, ["ping"])  # raises if it is the request, not this text, that is wrong
    return []


def _with_retries(server: Embedder, texts: list[str]) -> list[Vector]:
    attempt = 0
    while True:
        try:
            return server.embed(texts, server.document_prefix, _SECONDS)
        except Unavailable as error:
            attempt += 1
            wait = _seconds(error.retry_after, otherwise=2**attempt / 8)
            may_pass = error.status in (408, 429) or error.status >= 500
            if not may_pass or attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
                raise
            time.sleep(wait)


def _seconds(retry_after: str, otherwise: float) -> float:
    """The header gives either a number or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return otherwise
