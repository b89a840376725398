"""`Hub.capture`: keeping what lasts from conversations."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ai_context import hosts
from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.home import launcher, settings
from ai_context.home.layout import CAPTURE_JOB
from ai_context.projects import scope
from ai_context.util.files import Json

if TYPE_CHECKING:  # the stop hook loads this module, and must not wait for the pipeline
    from ai_context.capture.pipeline import Captured
    from ai_context.model.fact import Fact
    from ai_context.projects.reach import Reach

_HANDED_OVER = "AI_CONTEXT_STOPPED"  # tells a detached `capture` which conversation it is for
_LONGEST_REPLY = 4000  # an environment variable holds only so much


@with_clear_errors
class Capture:
    """Reads conversations for what they ask to have kept, and for where the work stopped."""

    def __init__(
        self,
        db: Database,
        reach: Callable[[], Reach],
        after_hook: Callable[[], None],
        learn: Callable[[], tuple[list[Fact], list[str]]],
    ) -> None:
        """`after_hook` is other work for the background process that a hook has started.

        `learn` follows each capture, and returns the facts that it added and its problems.
        """
        self._db = db
        self._reach = reach
        self._after_hook = after_hook
        self._learn = learn

    def run(
        self, transcripts: Sequence[str] = (), *, tool: str | None = None, past: bool = False
    ) -> Captured:
        """Capture the named transcripts, or every past one, or else go on with those begun.

        In a process that `in_background` started, it captures what the hooks handed over.
        """
        from ai_context.capture import pipeline, state
        from ai_context.conversations import discover

        self._db.wait_until_whole()
        if os.environ.get(_HANDED_OVER):
            return self._work_in_background(json.loads(os.environ[_HANDED_OVER]))
        tools = [hosts.get(tool.lower())] if tool else hosts.every()
        if past:
            chosen = discover.past(tools)
        elif transcripts:
            chosen = [discover.named(path, tools) for path in transcripts]
        else:
            chosen = [begun for begun in state.begun(self._db.root) if begun.host in tools]
        done = pipeline.capture(self._db, chosen)
        added, problems = self._learn()
        shown = self._reach().masked(done.added + added)
        return done._replace(added=shown, problems=done.problems + problems)

    def in_background(
        self,
        tool: str,
        transcript: str,
        conversation: str,
        folder: str,
        *,
        other_folders: Sequence[str] = (),
        last_reply: str = "",
        ended: bool = False,
    ) -> None:
        """Have another process capture a conversation, unless its project is ignored.

        Only one such process runs at a time, and the conversation may have to queue for it.
        `other_folders` are open beside `folder`: if any is ignored, nothing is kept.
        `last_reply` is for a tool that may not have written it to the transcript yet.
        """
        root = self._db.root
        if not settings.format_of(root):
            return
        # With several folders it must run, to note them: the transcript may name only one.
        if not other_folders and scope.around(root, folder).is_off_limits(root):
            return
        handed = {
            "tool": tool,
            "path": os.path.abspath(transcript),
            "id": conversation,
            "folder": folder,
            "others": list(other_folders),
            "ended": ended,
        }
        reply = last_reply if len(last_reply) < _LONGEST_REPLY else ""
        if not self._start(handed | {"reply": reply}):
            from ai_context.capture import queue

            # Without the reply, which may be private. By its turn, the transcript will have it.
            queue.add(root, handed)
            self._start({})  # the other process may have ended meanwhile

    def _start(self, handed: Json) -> bool:
        variables = {_HANDED_OVER: json.dumps(handed)}
        return launcher.start_alone(self._db.root, CAPTURE_JOB, ["capture"], **variables)

    def _work_in_background(self, first: Json) -> Captured:
        """Capture the conversation that was handed over, if any, and then those that queue."""
        from ai_context.capture import pipeline, queue

        captured = self._capture(first) if first else pipeline.Captured(0, [], [])
        queue.work_off(self._db.root, self._capture)
        self._after_hook()
        launcher.give_up_job()
        if queue.waiting(self._db.root):  # a hook came too late for us, and too early to start one
            self._start({})
        self._learn()  # only now, so that no capture queues behind a model
        return captured

    def _capture(self, handed: Json) -> Captured:
        from ai_context.capture import pipeline
        from ai_context.conversations.discover import Transcript

        where = handed["path"], handed["id"], handed["folder"]
        transcript = Transcript(
            hosts.get(handed["tool"]),
            *where,
            last_reply=handed.get("reply", ""),
            other_folders=tuple(handed.get("others", ())),
        )
        return pipeline.after_hook(self._db, transcript, ended=handed["ended"])
