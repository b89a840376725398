"""Runs a hook. A hook never fails, and never keeps its tool waiting for long."""

import _thread
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context import hosts
from ai_context.errors import HubError, translate_os_errors
from ai_context.hooks import payload as payloads
from ai_context.hooks.payload import DEADLINE_SECONDS, BadPayload, already_read
from ai_context.hosts.base import BEFORE, COMPACT, PROMPT, START, STOP, SUBAGENT, TOOL, Host
from ai_context.hub import Hub
from ai_context.model.budget import clipped
from ai_context.model.results import Brief
from ai_context.util.files import Json
from ai_context.util.text import visible

if TYPE_CHECKING:
    from ai_context.recall.briefing import Briefing

_SECONDS_TO_GIVE_UP = 0.4  # on a busy machine, to write the log and start a sync


def run(hub: Hub, hook: str, tool: str) -> None:
    """Answer the payload on standard input. Failures go to the log, where `doctor` finds them."""
    if payloads.is_from_extractor():
        return
    payload: Json = {}
    texts: list[str] = []  # noted as given, so they are printed even if the rest then fails

    def give_up(cause: str) -> None:
        hub.log(f"hook.{hook}", "error", tool=tool, error=cause)
        with suppress(Exception):  # the tool's name or the payload may be what is wrong
            host = hosts.get(tool)
            is_told = payload and hook not in (BEFORE, TOOL)  # or every call would say so
            is_told = is_told and hosts.get(host.caller(payload)).shows_notices(payload)
            notice = f"ai-context: the {hook} hook failed; `ai-context doctor` says why"
            if texts or is_told:
                _print(host, hook, payload, texts, notice if is_told else "")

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
    if caller is not host and caller.has_our_hooks():
        return
    if payloads.subagent(payload) and hook not in (SUBAGENT, BEFORE, TOOL):
        return
    hub.note_hook_call(caller.name)
    if hook == BEFORE:  # with nothing to deny it prints nothing, as even `{}` can deny
        return _deny_if_stopped(hub, host, caller, payload) if caller.can_deny else None
    notices: list[str] = []
    for occasion, usual in caller.occasions(hook, payload):
        folder, *others = payloads.folders(usual)
        conversation = payloads.conversation(usual)
        if occasion == STOP:
            hub.capture.in_background(
                caller.name,
                caller.transcript_of(usual),
                conversation,
                folder,
                other_folders=others,
                last_reply=payloads.first(usual, "last_assistant_message", "prompt_response"),
                ended=payloads.first(usual, "hook_event_name").lower() == "sessionend",
            )
            continue
        briefing = hub.briefing(caller.name, conversation, folder, others)
        for brief in _briefs_for(briefing, caller, occasion, usual):
            texts += filter(None, [brief.text])
        if occasion == PROMPT or (occasion == START and not caller.takes_brief_with_prompt()):
            notices += briefing.notices(lambda: caller.shows_notices(payload))
    _print(host, hook, payload, texts, "\n".join(notices))
    if hook == START:
        hub.sync_in_background()


def _deny_if_stopped(hub: Hub, host: Host, caller: Host, payload: Json) -> None:
    folder, *others = payloads.folders(payload)
    briefing = hub.briefing(caller.name, payloads.conversation(payload), folder, others)
    is_watched = caller.shows_notices(payload)  # first, as nothing may fail once the stop is used
    reason = briefing.before_call(payloads.call(payload), payloads.session(payload))
    if reason.shown:
        rule = reason.shown[0].fact
        notice = f"ai-context: stopped a call once, for “{clipped(rule.text, 30)}” ({rule.id})"
        notice = visible(notice) if is_watched else ""
        print(host.injection(BEFORE, payload, visible(reason.text), notice), flush=True)


def _print(host: Host, hook: str, payload: Json, texts: list[str], notice: str) -> None:
    """Print the model's texts and the person's notice as the tool wants them. Empties the list."""
    text = visible("\n".join(texts))
    texts.clear()
    answer = host.injection(hook, payload, text, notice) if text or notice else host.empty_answer
    if answer:
        print(answer, flush=True)


def _briefs_for(briefing: "Briefing", host: Host, hook: str, payload: Json) -> Iterator[Brief]:
    """Do one hook's work, and yield what the model should be told."""
    has_delegated = hook == TOOL and payload.get("tool_name") == host.delegating_tool
    if has_delegated or hook in (START, PROMPT):  # a cancelled sub-agent tells of no end
        briefing.after_subagent()
    if hook == COMPACT:
        briefing.note_compaction()
    elif hook == SUBAGENT:
        if host.delegating_tool or payloads.subagent(payload):
            yield briefing.for_subagent()
    elif hook == START and host.takes_brief_with_prompt():
        briefing.postpone_start(resumed=payload.get("source") == "resume")
    elif hook == START and payload.get("source") == "fork":
        path, parent = host.transcript_of(payload), payloads.first(payload, "forked_from")
        parent = parent or (host.forked_from(path) if os.path.isfile(path) else "")
        yield briefing.at_fork(parent, float(payload.get("seconds_since_last_response") or 0))
    elif hook == START:
        yield briefing.at_start(resumed=payload.get("source") == "resume")
    elif hook == PROMPT:
        yield briefing.after_compaction(payloads.first(payload, "compaction"))
        if host.takes_brief_with_prompt():
            yield briefing.if_not_started()
        yield briefing.for_prompt(payloads.first(payload, "prompt"), host.transcript_of(payload))
    else:
        call, output = payloads.call(payload), payloads.output_if_failed(payload)
        session, failed = payloads.session(payload), payloads.has_failed(payload)
        briefing.after_call(call, session, output, failed=failed)
        yield briefing.after_compaction(payloads.first(payload, "compaction"))
        yield briefing.for_error(payloads.command(payload), output)
        if paths := payloads.touched_files(payload):
            yield briefing.for_files(paths, tool_loaded_rules=host.loads_rules_with(payload))
