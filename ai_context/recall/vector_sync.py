"""Keeps the vectors current: one for each live fact and journal entry, and no others."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from ai_context.db.by_meaning import check_fit
from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.errors import HubError
from ai_context.home import lock, log
from ai_context.home.layout import EMBED_LOCK
from ai_context.llm import embedder
from ai_context.llm.embedder import MAX_INPUT_BYTES, Embedder
from ai_context.llm.endpoints import Unavailable
from ai_context.model.fact import USER, Fact
from ai_context.model.filter import Filter
from ai_context.search.index.integrity import with_repair
from ai_context.search.vectors.cache import CORRUPTION_ERRORS, Vectors, file_of
from ai_context.search.vectors.quantize import Vector
from ai_context.store import journal_files
from ai_context.util import files
from ai_context.util.text import fold, name_key

BATCH = 64  # OpenAI allows 2,048 texts
BATCH_BYTES = 100_000  # and 300,000 tokens
_TOO_MUCH = (400, 413, 422, 500)  # the statuses with which servers refuse a request for its size
_SHORTEST_CUT = 100
_WRITE_TIMEOUT = 30


class Text(NamedTuple):
    id: str
    project: str
    words: str
    seen: float


class Embedded(NamedTuple):
    embedded: int
    total: int
    refused: int = 0  # texts that the server would not take, however short


def survey(db: Database, known: set[str]) -> tuple[set[str], list[Text]]:
    """Return the ids that should have a vector, and the texts that have none, the newest first."""

    def look(view: View) -> tuple[set[str], list[Text]]:
        live = view.live_ids()
        # A name that all facts share tells none apart.
        use_names = sum(entity.facts > 0 for entity in view.entities()) > 1
        return live, [
            Text(fact.id, fact.project, _with_entity(fact) if use_names else fact.text, fact.seen)
            for fact in view.select(Filter(ids=tuple(live - known)))
        ]

    ids, missing = db.read(look)
    entries = [journal_files.nameless(e).fact for e in journal_files.newest_first(db.root)]
    for entry in entries:
        if entry.id not in known and entry.id not in ids:
            missing.append(Text(entry.id, entry.project, entry.text, entry.seen))
        ids.add(entry.id)
    return ids, sorted(missing, key=lambda text: -text.seen)


def fill(db: Database, *, rebuild: bool = False, timeout: float = 0) -> Embedded:
    """Fetch the missing vectors. Each batch is saved as it comes, so a kill loses little."""
    server = _configured_server(db.root)
    db.init()
    with lock.held(db.root, timeout, EMBED_LOCK):
        try:
            with closing(_open_cache(db.root, server, rebuild)) as vectors:
                return _fill(db, server, vectors)
        except CORRUPTION_ERRORS as error:
            raise HubError(f"cannot use the vectors ({error}); try `embed --rebuild`") from error


def load_model(root: str) -> None:
    _configured_server(root).embed_documents(["ping"])
    log.write(root, "embed.load")


def prune(db: Database) -> None:
    """Remove every trace of the facts that have gone. Calls no server."""
    if not os.path.exists(file_of(db.root)):
        return
    try:
        with closing(Vectors(db.root, writable=True, timeout=_WRITE_TIMEOUT)) as vectors:
            known = vectors.ids()
            wanted, _ = survey(db, known)
            vectors.remove(known - wanted)
            vectors.recode()
    except CORRUPTION_ERRORS:
        files.remove_database(file_of(db.root))


def _configured_server(root: str) -> Embedder:
    server = embedder.configured(root)
    if not server:
        raise HubError(
            "this needs two settings; use `ai-context config set` for embeddings.url "
            "(such as http://127.0.0.1:11434/v1) and embeddings.model"
        )
    return server


def _with_entity(fact: Fact) -> str:
    """Return the text with its entity's name, unless it says by itself what it is about."""
    name = name_key(fact.entity)
    if name in (USER, fact.project) or name in fold(fact.text):
        return fact.text
    return f"{fact.entity}: {fact.text}"


def _open_cache(root: str, server: Embedder, rebuild: bool) -> Vectors:
    """Open the cache for writing. It is emptied if it is damaged or of another model."""
    open_cache = partial(Vectors, root, writable=True, timeout=_WRITE_TIMEOUT)
    delete = partial(files.remove_database, file_of(root))
    vectors = with_repair(open_cache, delete)
    if not rebuild and vectors.model in ("", server.model):
        return vectors
    vectors.close()
    server.embed_documents(["ping"])  # a mistyped model's name must not cost the old vectors
    delete()
    return open_cache()


def _fill(db: Database, server: Embedder, vectors: Vectors) -> Embedded:
    known = vectors.ids()
    wanted, missing = survey(db, known)
    vectors.remove(known - wanted)
    done = 0
    try:
        for batch in _batches(missing):
            db.progress("embedding", done, len(missing))
            if embedded := _embed_batch(server, batch):
                for _, _, vector in embedded:
                    check_fit(server, vectors, len(vector))
                vectors.add(server.model, embedded)
                done += len(embedded)
    finally:
        vectors.recode()
    return Embedded(done, len(wanted), refused=len(missing) - done)


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        cost = min(len(text.words.encode()), MAX_INPUT_BYTES)
        if len(batch) == BATCH or size + cost > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += cost
    if batch:
        yield batch


def _embed_batch(server: Embedder, texts: list[Text]) -> list[tuple[str, str, Vector]]:
    """Return each text's id, project and vector. What the server refuses is tried in halves."""
    try:
        vectors = server.embed_documents([text.words for text in texts])
        return [(t.id, t.project, vector) for t, vector in zip(texts, vectors, strict=True)]
    except Unavailable as error:
        if error.status not in _TOO_MUCH and not error.is_too_long:
            raise
        if error.status == 500 and not error.is_too_long:
            server.embed_documents(["ping"])  # raises if the server itself is broken
    if len(texts) > 1:
        half = len(texts) // 2
        return _embed_batch(server, texts[:half]) + _embed_batch(server, texts[half:])
    words = texts[0].words[:MAX_INPUT_BYTES]
    if len(words) > _SHORTEST_CUT:
        return _embed_batch(server, [texts[0]._replace(words=words[: len(words) // 2])])
    server.embed_documents(["ping"])  # raises if it is the request, not this text, that is wrong
    return []
