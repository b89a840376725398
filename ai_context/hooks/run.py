"""Runs a hook. A hook never fails, and never keeps its tool waiting for long."""

import _thread
import os
import sys
import time
from collections.abc import Iterator

from ai_context import hosts
from ai_context.errors import HubError, translate_os_errors
from ai_context.hooks import payload as payloads
from ai_context.hooks.payload import DEADLINE_SECONDS, BadPayload, already_read
from ai_context.hosts.base import COMPACT, PROMPT, START, STOP, Host
from ai_context.hub import Hub
from ai_context.util.files import Json
from ai_context.util.text import visible

_SECONDS_TO_GIVE_UP = 0.4  # on a busy machine, to write the log and start a sync


def run(hub: Hub, hook: str, tool: str) -> None:
    """Answer the payload on standard input. Failures go to the log, where `doctor` finds them."""
    if payloads.is_from_extractor():
        return
    payload: Json = {}
    texts: list[str] = []  # noted as given, so they are printed even if the rest then fails

    def give_up(cause: str) -> None:
        if texts:
            _print(hosts.get(tool), hook, payload, texts)
        hub.log(f"hook.{hook}", "error", tool=tool, error=cause)

    def keep_deadline() -> None:
        time.sleep(DEADLINE_SECONDS - _SECONDS_TO_GIVE_UP)
        # After each system call below, the busy main thread would else keep Python for 5 ms.
        sys.setswitchinterval(1e-6)
        try:
            give_up("timed out" if payload else "no payload came")
            if payload:
                hub.sync_in_background(always=True)  # or the next hook would be as slow
        finally:
            os._exit(0)

    _thread.start_new_thread(keep_deadline, ())
    try:
        with translate_os_errors():
            host = hosts.get(tool)
            payload.update(already_read[0] if already_read else payloads.read())
            _answer(hub, hook, host, payload, texts)
    except Exception as error:  # whatever it is, the user's prompt must go on
        give_up(str(error) if isinstance(error, HubError | BadPayload) else type(error).__name__)
        hub.notify(f"the {hook} hook failed: {error}")


def _answer(hub: Hub, hook: str, host: Host, payload: Json, texts: list[str]) -> None:
    """Print what there is to say. `host` is the tool in whose settings the hook stands."""
    caller = hosts.get(host.caller(payload))
    is_subagent = bool(payloads.first(payload, "agent_id", "agentId"))
    if is_subagent or (caller is not host and caller.has_our_hooks()):
        return
    hub.note_hook_call(caller.name)
    for occasion in caller.occasions(hook, payload):
        for text in filter(None, _texts_for(hub, caller, *occasion)):
            texts.append(text)
    _print(host, hook, payload, texts)
    if hook == START:
        hub.sync_in_background()


def _print(host: Host, hook: str, payload: Json, texts: list[str]) -> None:
    """Print the texts as the tool wants them, and empty the list."""
    text = "\n".join(texts)
    texts.clear()
    if answer := host.injection(hook, payload, visible(text)) if text else host.empty_answer:
        print(answer, flush=True)


def _texts_for(hub: Hub, host: Host, hook: str, payload: Json) -> Iterator[str]:
    """Do one hook's work, and yield what the model should be told."""
    folder, *other_folders = payloads.folders(payload)
    conversation = payloads.conversation(payload)
    if hook == STOP:
        hub.capture.in_background(
            host.name,
            host.transcript_of(payload),
            conversation,
            folder,
            other_folders=other_folders,
            last_reply=payloads.first(payload, "last_assistant_message", "prompt_response"),
            ended=payloads.first(payload, "hook_event_name").lower() == "sessionend",
        )
        return
    briefing = hub.briefing(host.name, conversation, folder, other_folders)
    if hook == COMPACT:
        briefing.note_compaction()
    elif hook == START and host.takes_brief_with_prompt():
        briefing.postpone_start()
    elif hook == START:
        yield briefing.at_start(resumed=payload.get("source") == "resume").text
    elif hook == PROMPT:
        yield briefing.after_compaction(payloads.first(payload, "compaction")).text
        if host.takes_brief_with_prompt():
            yield briefing.if_not_started().text
        yield briefing.for_prompt(
            payloads.first(payload, "prompt"), host.transcript_of(payload)
        ).text
    else:
        yield briefing.after_compaction(payloads.first(payload, "compaction")).text
        yield briefing.for_error(payloads.command(payload), payloads.output_if_failed(payload)).text
        if paths := payloads.touched_files(payload):
            yield briefing.for_files(paths, tool_loaded_rules=host.loads_rules_with(payload)).text
