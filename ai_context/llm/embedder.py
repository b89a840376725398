"""Embedder: turns texts into vectors, through the server that the settings name."""

import math
import time
from contextlib import suppress
from typing import NamedTuple

from ai_context.home import settings
from ai_context.llm import endpoints
from ai_context.llm.endpoints import Endpoint, Unavailable
from ai_context.util.redact import redact

MAX_INPUT_BYTES = 8000  # OpenAI takes 8,192 tokens, and no token is less than a byte
_DOCUMENT_SECONDS = 120
_ATTEMPTS = 5
_LONGEST_WAIT = 120


class Embedder(NamedTuple):
    endpoint: Endpoint
    query_prefix: str
    document_prefix: str

    @property
    def model(self) -> str:
        """All that decides a stored vector, besides its text."""
        if self.document_prefix:
            return f"{self.endpoint.model} with the prefix {self.document_prefix!r}"
        return self.endpoint.model

    def embed_query(self, query: str, seconds: float) -> list[float]:
        """Return a query's vector, which has length 1. Somebody is waiting, so it is tried once."""
        return self._embed([query], self.query_prefix, seconds)[0]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Return a vector of length 1 for each text, trying again while the server is busy."""
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._embed(texts, self.document_prefix, _DOCUMENT_SECONDS)
            except Unavailable as error:
                wait = error.seconds_to_wait(otherwise=2**attempt / 8)
                may_pass = error.status in (408, 429) or error.status >= 500
                if not may_pass or error.is_too_long or wait > _LONGEST_WAIT:
                    raise
                time.sleep(wait)
        return self._embed(texts, self.document_prefix, _DOCUMENT_SECONDS)

    def _embed(self, texts: list[str], prefix: str, seconds: float) -> list[list[float]]:
        encoded = (redact(prefix + text[: 2 * MAX_INPUT_BYTES]).encode() for text in texts)
        inputs = [data[:MAX_INPUT_BYTES].decode(errors="ignore") for data in encoded]
        body = {"input": inputs, "encoding_format": "float"}
        reply = self.endpoint.post("/embeddings", body, seconds)
        with suppress(LookupError, TypeError, AttributeError, ArithmeticError):
            # Google leaves out an index of 0. Rows that all lack one keep their order.
            rows = sorted(reply["data"], key=lambda row: row.get("index") or 0)
            vectors = [row["embedding"] for row in rows]
            lengths = [math.hypot(*vector) for vector in vectors]
            is_whole = len(vectors) == len(texts) and len(set(map(len, vectors))) == 1
            if is_whole and all(0 < length < math.inf for length in lengths):
                return [[x / n for x in vector] for vector, n in zip(vectors, lengths, strict=True)]
        raise self.endpoint.failure("did not answer with one vector of numbers for each text")


def configured(root: str) -> Embedder | None:
    endpoint = endpoints.configured(root, "embeddings")
    if not endpoint:
        return None
    query_prefix = settings.get(root, "embeddings.queryPrefix")
    return Embedder(endpoint, query_prefix, settings.get(root, "embeddings.documentPrefix"))
