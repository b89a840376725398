"""Ends `hook tool` before the program has loaded, if it surely has nothing to say."""

import os
import threading
import time

from ai_context.home import settings
from ai_context.hooks import payload as payloads
from ai_context.hooks.payload import DEADLINE_SECONDS, already_read
from ai_context.recall import watchlist


def has_nothing_to_say(argv: list[str]) -> bool:
    """Return True if these words are a plain `hook tool`, and it needs no answer."""
    flags = dict(zip(argv[2::2], argv[3::2], strict=False))
    if argv[:2] != ["hook", "tool"] or len(argv) % 2 or flags.keys() - {"--tool", "--root"}:
        return False
    if payloads.is_from_extractor():
        return True
    threading.Thread(target=_give_up_without_payload, daemon=True).start()
    try:
        payload = payloads.read()
        already_read.append(payload)
        paths = payloads.touched_files(payload)
        root = settings.find_root(flags.get("--root"))
        tool = flags.get("--tool", "claude").lower()
        conversation, folder = payloads.conversation(payload), payloads.folder(payload)
        if watchlist.receipts(root, tool, conversation) & {watchlist.COMPACTED, watchlist.LENT}:
            return False
        if output := payloads.output_if_failed(payload):
            from ai_context.conversations import errors

            if errors.may_be_known(root, output):
                return False
        return not paths or watchlist.is_quiet(root, tool, conversation, folder, paths)
    except Exception:  # whatever it is, the tool must go on; a full run logs it if it can
        return not already_read


def _give_up_without_payload() -> None:
    time.sleep(DEADLINE_SECONDS)
    if not already_read:
        os._exit(0)
