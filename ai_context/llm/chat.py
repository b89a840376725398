"""ServerChat: a model at a server. ToolChat has the same methods."""

from contextlib import suppress

from ai_context.llm.endpoints import Endpoint, Unavailable
from ai_context.model import budget
from ai_context.util.files import Json

TIMEOUT_SECONDS = 120
SYSTEM_PROMPT = "Do the task at the top of the next message, and answer with JSON alone."


class OptionsRefused(Unavailable):
    """The server does not take our options. The next request goes without them."""


class ServerChat:
    name = "server"
    request_tokens = 3000  # with a usual reply, it fits Ollama's default of 4,096

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._takes_options = True
        self._limit_name = "max_tokens"

    def added_tokens(self, schema: Json) -> int:
        """Estimate what a call costs beyond its text and its reply."""
        return budget.tokens(f"{SYSTEM_PROMPT} {schema}")

    def check(self) -> None:
        """Only a request shows whether a server works."""

    def failure(self, what: str) -> Unavailable:
        return self._endpoint.failure(what)

    def ask(self, text: str, schema: Json, most_tokens: int) -> tuple[str, int]:
        """Return the reply, and the call's tokens if they are known. Raises Unavailable."""
        messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": text}]
        body: Json = {"messages": messages, self._limit_name: most_tokens}
        if self._takes_options:
            shape = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
            body["temperature"] = 0
        try:
            reply = self._endpoint.post("/chat/completions", body, TIMEOUT_SECONDS)
        except Unavailable as error:
            if error.status not in (400, 422) or error.is_too_long:
                raise
            # Reasoning models have another name for the limit, and refuse a temperature.
            if "max_completion_tokens" in str(error) and "max_tokens" in body:
                self._limit_name = "max_completion_tokens"
            elif not self._takes_options:
                raise
            self._takes_options = False
            raise OptionsRefused(str(error)) from None
        counted = 0
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            counted = int(reply["usage"]["total_tokens"])
        with suppress(LookupError, TypeError, AttributeError):
            content = reply["choices"][0]["message"]["content"] or ""
            if not isinstance(content, str):
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            return content, counted
        raise self.failure("did not answer with a message")
