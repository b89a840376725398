"""MCP over standard input and output: one message a line, until the input ends."""

from typing import BinaryIO

from ai_context.mcp import protocol
from ai_context.mcp.caller import Caller
from ai_context.mcp.protocol import MAX_MESSAGE_BYTES


def serve(caller: Caller, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer each line of `requests` on `replies`, until the input ends."""
    while line := requests.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES:
            while line and not line.endswith(b"\n"):  # skip the rest of the message
                line = requests.readline(MAX_MESSAGE_BYTES)
            answer = protocol.refusal(protocol.INVALID_REQUEST, "the message is over 1 MiB")
        elif line.strip():
            answer = protocol.answer(caller, line)
        else:
            continue
        if answer.body:
            replies.write(answer.body + b"\n")
            replies.flush()
