"""`Hub.tools`: connecting AI tools and repositories to the hub, and disconnecting them."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_context import hosts
from ai_context.capture import pipeline
from ai_context.connect import project_init, wiring
from ai_context.connect.wiring import Outcome
from ai_context.conversations import discover
from ai_context.conversations.api import Conversations
from ai_context.db.database import Database
from ai_context.errors import (
    HubError,
    InvalidSkills,
    NotFound,
    translate_os_errors,
    with_clear_errors,
)
from ai_context.history import git, snapshots
from ai_context.home import settings
from ai_context.home.launcher import Launch, check_installed
from ai_context.home.layout import MCP_SNIPPETS, hub_path
from ai_context.hosts.base import SERVER, Host
from ai_context.model.filter import Filter
from ai_context.model.request import MAX_LIMIT
from ai_context.patch import toml_text
from ai_context.patch.parts import TABLE, Part
from ai_context.patch.plan import Plan
from ai_context.projects.reach import Reach
from ai_context.rules import copies, reading
from ai_context.skills.catalog import Skills
from ai_context.upkeep.importing import global_instructions
from ai_context.util import files
from ai_context.util.files import Json

_ABOUT_CONVERSATIONS = (
    "the hooks keep a copy of each conversation for {days} days, so that you can search it. The "
    "copy leaves out secrets, <private> text and ignored projects, and stays on this machine: no "
    "snapshot, remote or HTTP key gets it unasked. `conversations forget` and `purge` remove text "
    "for good, and `config set conversations.days 0` keeps none"
)
_ABOUT_TAKING_IN = (
    "--apply takes in past conversations (transcripts: {count:,}), and shares global instructions "
    "({paths}) with all your tools; --no-import skips that"
)
_LEARNING_QUESTION = """\
ai-context can learn your rules and decisions in the background, after each conversation.
What is sent: your prompts, the final replies, the start of each failure, and the facts that bear
on them, without secrets, <private> text and ignored projects. Each conversation, past ones too,
goes only to the tool in which it took place (Claude Code, Codex or Gemini CLI), under your login.
What it costs: about 3,000 tokens of a cheap model for a usual conversation, and at most {limit:,}
a day (extractor.dailyTokens). Your plan may charge such headless use apart from a subscription.
Learn in the background?"""
_LEARNING_IS_OFF = (
    "nothing is learned in the background; `enable --learn --apply` turns that on, or ask your "
    "agent to use the skill ai-context-learn"
)


class Enabled(NamedTuple):
    """What `enable` did or would do, and the snapshot that it took afterwards."""

    outcome: Outcome
    snapshot: Json | None = None
    known: dict[str, int] | None = None  # how many conversations and facts, after taking in


@with_clear_errors
class Tools:
    """Edits the tools' own settings. Without `apply`, each method only returns its plan.

    Tools are given by name, or as "all". With no name, those that are installed are meant.
    """

    def __init__(self, db: Database, reach: Callable[[], Reach]) -> None:
        self._db = db
        self._reach = reach

    def names(self, tools: Sequence[str] = ()) -> list[str]:
        """Return the names of the tools that are meant."""
        return [host.name for host in hosts.chosen(tools)]

    def enable(
        self,
        tools: Sequence[str] = (),
        *,
        apply: bool = True,
        hooks: bool = True,
        mcp: bool = True,
        snapshot: bool = True,
        learn: bool | None = None,
        take_in: bool = True,
        folder: str = os.curdir,
    ) -> Enabled:
        """Give tools the instruction block, the skills, the hooks and the MCP server.

        `learn` turns background learning on or off. With None, it stays as it is.
        `take_in` imports the tools' global instructions and, with `hooks`, past conversations.
        """
        root, chosen, folder = self._db.root, hosts.chosen(tools), os.path.abspath(folder)
        skills = Skills(self._db)
        if problems := [f"{one.folder}: {error}" for one in skills.all() for error in one.errors]:
            raise InvalidSkills(problems)
        check_installed()
        is_wanted = {wiring.HOOKS: hooks, wiring.MCP: mcp}

        def draft(plan: Plan) -> None:
            for host in chosen:
                wiring.link(plan, host, self._skills(), folder, wiring.identical, hooks=hooks)
                for side, parts in wiring.settings(root, host).items():
                    plan.put(f"{host.name}:{side}", parts if is_wanted.get(side, True) else [])

        # Before our own block makes such files.
        found = {one: at for host in chosen for one, at in global_instructions(host).items()}
        found = {one: at for one, at in found.items() if os.path.isfile(one.path)}
        past = discover.past(chosen) if take_in and hooks else []
        outcome = wiring.carry_out(self._db, draft, apply=apply)
        if take_in and not apply and (past or found):
            paths = ", ".join(dict.fromkeys(one.path for one in found)) or "none found"
            outcome.notes.append(_ABOUT_TAKING_IN.format(count=len(past), paths=paths))
        for host in chosen if hooks else ():
            with suppress(HubError):  # `doctor` reports a file of approvals that cannot be read
                outcome.notes.extend(host.approvals_missing(Launch(root, host.name), folder))
        days = settings.get(root, "conversations.days")
        if chosen and hooks and days and not apply:
            outcome.notes.append(_ABOUT_CONVERSATIONS.format(days=days))
        if learn is not None:
            outcome.notes.append(self._set_learning(learn, apply=apply))
        elif apply and self.learning_question(tools):
            outcome.notes.append(_LEARNING_IS_OFF)
        if not (apply and chosen):
            return Enabled(outcome)
        skills.write_index()
        known = self._take_in(past, found) if take_in else None
        return Enabled(outcome, self._snapshot() if snapshot else None, known)

    def _take_in(self, past: list[discover.Transcript], found: reading.Found) -> dict[str, int]:
        """Both steps may be killed and repeated. Returns how much the hub then holds."""
        db, reader = self._db, reading.Reader(self._db.root)
        copies.bring_in(db, found, reader)
        for problem in reader.problems + (pipeline.capture(db, past).problems if past else []):
            db.notify(problem)
        kept = Conversations(db).recent(limit=MAX_LIMIT)
        return {"conversations": len(kept), "facts": db.read(lambda view: view.count(Filter()))}

    def learning_question(self, tools: Sequence[str] = ()) -> str:
        """Return what to ask about background learning, or "" if that is settled or of no use."""
        root = self._db.root
        is_settled = settings.is_set(root, "extractor.tool") or settings.get(root, "extractor.url")
        if is_settled or set(self.names(tools)).isdisjoint(settings.EXTRACTOR_TOOLS):
            return ""
        return _LEARNING_QUESTION.format(limit=settings.get(root, "extractor.dailyTokens"))

    def _set_learning(self, is_on: bool, *, apply: bool) -> str:
        """Turn background learning on or off, and return a note. An extractor that is set stays."""
        root = self._db.root
        tool, url = (settings.get(root, f"extractor.{name}") for name in ("tool", "url"))
        if is_on and url and not (tool or settings.get(root, "extractor.model")):
            return "background learning stays off until you set extractor.model"
        if apply and not (is_on and (tool or url)):
            with self._db.locked():
                settings.put(root, "extractor.tool", settings.OWN_TOOL if is_on else "")
                if url:
                    settings.put(root, "extractor.url", "")
        becomes = "background learning is" if apply else "with --apply, background learning is"
        if is_on:
            limit = settings.get(root, "extractor.dailyTokens")
            return f"{becomes} on, for at most {limit:,} tokens a day (extractor.dailyTokens)"
        return f"{becomes} off" + (", and extractor.url is emptied" if url else "")

    def disable(
        self, tools: Sequence[str] = ("all",), *, apply: bool = True, folder: str = os.curdir
    ) -> Outcome:
        """Take out all that `enable` put in. For all tools, also what `init_project` did."""
        chosen = hosts.chosen(tools)
        names = {host.name for host in chosen}
        if len(chosen) == len(hosts.NAMES):
            names.add(wiring.PROJECT)

        def draft(plan: Plan) -> None:
            for owner in plan.ledger.installed():
                if owner.partition(":")[0] in names:
                    plan.put(owner, [])
            for host in chosen:
                wiring.take_out(plan, host, self._skills(), folder)

        edits, notes = wiring.carry_out(self._db, draft, apply=apply)
        return Outcome([edit for edit in edits if edit.action != "unchanged"], notes)

    def link(
        self, tools: Sequence[str] = (), *, apply: bool = True, folder: str = os.curdir
    ) -> Outcome:
        """Give tools only the instruction block and the skills."""
        check_installed()

        def draft(plan: Plan) -> None:
            for host in hosts.chosen(tools):
                hooks = wiring.HOOKS in wiring.enabled(self._db.root, host)
                wiring.link(plan, host, self._skills(), folder, wiring.never, hooks=hooks)

        return wiring.carry_out(self._db, draft, apply=apply)

    def adopt(
        self, tools: Sequence[str] = (), *, skill: str | None = None, apply: bool = True
    ) -> Outcome:
        """Replace the tools' own copies of the shared skills, or of one, by links."""

        def is_meant(place: Part) -> bool:
            return skill in (None, os.path.basename(place.path))

        def draft(plan: Plan) -> None:
            for host in hosts.chosen(tools):
                links, _ = wiring.skill_links(plan.ledger, host, skills, is_meant, new=False)
                plan.put(f"{host.name}:{wiring.SKILLS}", links)

        skills = self._skills()
        if skill and skill not in map(os.path.basename, skills):
            raise NotFound(f"no shared skill is called {skill!r:.70}; `import` brings skills in")
        return wiring.carry_out(self._db, draft, apply=apply)

    def init_project(
        self, project_id: str | None = None, *, apply: bool = True, folder: str = os.curdir
    ) -> project_init.InitialisedProject:
        """Give a repository, or a plain folder with an id, its own part of the memory."""
        return project_init.init(self._db, self._reach(), folder, project_id, apply=apply)

    def remote_snippets(self, url: str) -> dict[str, str]:
        """Return each tool's settings for reaching `serve`. They name the key's variable only."""
        return _snippets(lambda host: host.remote_server(url))

    def export_snippets(self, url: str) -> list[str]:
        """Write each tool's MCP settings, local and remote, to exports/mcp/. Returns the paths."""
        check_installed()
        self._db.init()
        root = self._db.root
        local = _snippets(
            lambda host: host.local_server(Launch(root, host.name).words("mcp", "serve"))
        )
        url = url.rstrip("/").removesuffix("/mcp") + "/mcp"
        remote = {f"remote-{name}": text for name, text in self.remote_snippets(url).items()}
        paths = []
        for name, text in (local | remote).items():
            path = hub_path(root, MCP_SNIPPETS, name)
            files.write(path, text.encode())
            paths.append(path)
        return paths

    def _skills(self) -> wiring.Validity:
        return {one.folder: not one.errors for one in Skills(self._db).all()}

    def _snapshot(self) -> Json | None:
        if not git.is_installed():
            return None
        try:
            with translate_os_errors():
                return snapshots.take(self._db, "Enable tools").as_json()
        except HubError as error:
            self._db.notify(f"the tools are enabled, but no snapshot was taken: {error}")
            return None


def _snippets(entry_for: Callable[[Host], Json]) -> dict[str, str]:
    snippets = {}
    for host in hosts.every():
        entry = entry_for(host)
        part = host.mcp_part(entry)
        if part and part.kind == TABLE:
            snippets[f"{host.name}.toml"] = toml_text.render(part.where, entry)
        else:
            section = part.where[0] if part else "mcpServers"
            text = json.dumps({section: {SERVER: entry}}, ensure_ascii=False, indent=2)
            snippets[f"{host.name}.json"] = text + "\n"
    return snippets
