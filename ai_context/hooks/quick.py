"""Ends the hooks of a tool call before the program has loaded, if they have nothing to do."""

import _thread
import os
import time

from ai_context.home import settings
from ai_context.hooks import payload as payloads
from ai_context.hooks.payload import DEADLINE_SECONDS, already_read
from ai_context.recall import watchlist
from ai_context.util.files import Json


def has_nothing_to_say(argv: list[str]) -> bool:
    """Return True if these words of `hook before` or `hook tool` are plain, and need no answer."""
    flags = dict(zip(argv[2::2], argv[3::2], strict=False))
    if len(argv) % 2 or flags.keys() - {"--tool", "--root"}:
        return False
    if payloads.is_from_extractor():
        return True
    _thread.start_new_thread(_give_up_without_payload, ())
    try:
        payload = payloads.read()
        already_read.append(payload)
        root = settings.find_root(flags.get("--root"))
        tool = flags.get("--tool", "claude").lower()
        if _may_concern_a_stop(root, tool, payload, has_run=argv[1] == "tool"):
            return False
        if argv[1] == "before":
            return True
        paths = payloads.touched_files(payload)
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


def _may_concern_a_stop(root: str, tool: str, payload: Json, *, has_run: bool) -> bool:
    listed = watchlist.listed_stops(root)
    if listed is None:
        return os.path.exists(settings.path(root))
    passed = has_run and watchlist.passed(root, tool, payloads.session(payload))
    text = f"{payloads.folder(payload)} {payloads.arguments(payload)}".lower()
    cues = (cue.split() for *_, its_cues in listed for cue in its_cues)
    if not (passed or any(all(word in text for word in cue) for cue in cues)):
        return False  # without loading the reader of commands
    from ai_context.conversations.stopping import acts_of

    acts = acts_of(*payloads.call(payload))
    return any(
        act.runs(unless) or (passed and act.file) if has_run else act.runs(run) or act.edits(globs)
        for run, globs, unless, _ in listed
        for act in acts
    )


def _give_up_without_payload() -> None:
    time.sleep(DEADLINE_SECONDS)
    if not already_read:
        os._exit(0)
