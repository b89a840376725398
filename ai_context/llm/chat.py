"""Chat: what the extractor needs of a model, and how a server provides it."""

from contextlib import suppress
from typing import Protocol

from ai_context.llm.endpoints import Endpoint, Unavailable
from ai_context.util.files import Json

TIMEOUT_SECONDS = 120


class Chat(Protocol):
    """A model that answers one message, and remembers nothing of it."""

    stretch_tokens: int  # how much of a conversation to send in one call
    calls_per_run: int

    def ask(self, task: str, text: str, schema: Json) -> str:
        """Return the reply, which may not fit the schema. Raises Unavailable if there is none."""

    def failure(self, what: str) -> Unavailable:
        """Return an error that says what the model did, and which setting names it."""


class ServerChat:
    """A model behind an OpenAI-compatible endpoint."""

    stretch_tokens = 2400  # with the task and the reply, it fits Ollama's default of 4,096
    calls_per_run = 100

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._takes_options = True

    def ask(self, task: str, text: str, schema: Json) -> str:
        """Return the reply, held to the schema if the server can do that."""
        messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
        if self._takes_options:
            shape = {"name": "reply", "strict": True, "schema": schema}
            reply_format = {"type": "json_schema", "json_schema": shape}
            try:
                return self._complete(
                    messages=messages, temperature=0, response_format=reply_format
                )
            except Unavailable as error:
                # Reasoning models refuse a temperature, and some servers a schema.
                if error.status not in (400, 422):
                    raise
        reply = self._complete(messages=messages)
        self._takes_options = False
        return reply

    def failure(self, what: str) -> Unavailable:
        """Return an error that says what the server did."""
        return self._endpoint.failure(what)

    def _complete(self, **body: object) -> str:
        reply = self._endpoint.post("/chat/completions", body, TIMEOUT_SECONDS)
        with suppress(LookupError, TypeError, AttributeError):
            content = reply["choices"][0]["message"]["content"] or ""
            if isinstance(content, str):
                return content
            return "".join(part["text"] for part in content if part.get("type") == "text")
        raise self.failure("did not answer with a message")
