"""What every AI tool's file provides. The defaults are what most tools share."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ai_context.errors import HubError
from ai_context.hosts import transcript
from ai_context.hosts.transcript import Cursor, Turn
from ai_context.patch.parts import ENTRY, ITEM, Part
from ai_context.util import files
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

SERVER = "ai-context"
KEY_VARIABLE = "AI_CONTEXT_KEY"
START, PROMPT, TOOL, COMPACT, STOP = "start", "prompt", "tool", "compact", "stop"  # our hooks
BEFORE, SUBAGENT = "before", "subagent"
HOOK_SECONDS = 10


def home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def moved(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def folder_at(address: object) -> str:
    """Return the path for a file: URI, or for a path. That of another machine gives ""."""
    from urllib.parse import unquote, urlsplit

    if "://" not in str(address):
        return str(address or "")
    parts = urlsplit(str(address))
    path = unquote(parts.path) if parts.scheme == "file" else ""
    return path.removeprefix("/") if path[2:3] == ":" else path  # a Windows drive


def below(folder: str, *endings: str) -> list[str]:
    """Return the files at any depth in a folder whose names have one of the endings, sorted."""
    return sorted(
        entry.path for name, entry in files.walk(folder) if name.lower().endswith(endings)
    )


def subfolders(folder: str) -> list[str]:
    """Return the paths of all that is directly in a folder, files included, sorted."""
    if not os.path.isdir(folder):
        return []
    return sorted(os.path.join(folder, name) for name in os.listdir(folder))


def folder_holding(path: str, parent: str) -> str:
    """Return the folder directly in `parent` in which a path lies, or "" if there is none."""
    inside = path.removeprefix(os.path.join(parent, ""))
    return os.path.join(parent, inside.split(os.sep)[0]) if inside != path else ""


def in_each_folder(top: str, folder: str, *names: str) -> list[str]:
    """Return the paths of these names in each folder from a checkout's top down to `folder`."""
    folders = [folder]
    while len(folders[-1]) > len(top):
        folders.append(os.path.dirname(folders[-1]))
    return [os.path.join(one, *name.split("/")) for one in reversed(folders) for name in names]


def is_within(path: str, folder: str) -> bool:
    """Return whether a path, with its links followed, lies below a folder."""
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))


def setting(path: str, *keys: str) -> object:
    with suppress(HubError, OSError, LookupError, TypeError):
        if os.path.isfile(path) and keys[-1] in (text := files.read_text(path)):
            from ai_context.patch import json_text, toml_text  # most settings lack the key

            value = (toml_text.parse if path.endswith(".toml") else json_text.parse)(text)
            for key in keys:
                value = value[key]
            return value
    return None


def listed_in(path: str, *keys: str) -> list[str]:
    value = setting(path, *keys)
    values = value if isinstance(value, list) else [value]
    return [one for one in values if isinstance(one, str) and one and "\0" not in one]


def caller_is_interactive() -> bool:
    """Return whether the program that runs this hook has a terminal, and got no `--prompt`."""
    import subprocess

    process = str(os.getppid())
    with suppress(OSError, ValueError):  # Windows has no `ps`
        while True:
            ask = ["ps", "-ww", "-o", "ppid=,tty=,args=", "-p", process]
            listed = subprocess.run(ask, capture_output=True, check=False).stdout
            process, terminal, *words = os.fsdecode(listed).replace("=", " ").split()
            if "hook" not in words or "--tool" not in words:  # else it is the hook's own shell
                return "?" not in terminal and {"-p", "--prompt"}.isdisjoint(words)
    return False


class Rules(NamedTuple):
    """A file of instructions that the tool always reads."""

    path: str
    front_matter: str = ""
    listed_by: tuple[Part, ...] = ()  # settings without which the tool would not read it


class Native(NamedTuple):
    """The tool's own memory of work in one folder, or of everything if `about` is empty."""

    files: list[str]
    about: str = ""


class Headless(NamedTuple):
    """How to run a tool in an empty folder. The folder above, `{top}`, holds task.txt."""

    words: Sequence[str]  # plain ones, as on Windows they may pass through cmd.exe
    variables: Mapping[str, str] = {}
    files: Mapping[str, str] = {}  # the text of each further file in `{top}`
    links: Mapping[str, str] = {}  # the target of each link there


class Host:
    """One AI tool. A subclass overrides the methods in which its tool differs."""

    name: str
    events: tuple[tuple[str, str], ...] = ()  # the tool's name for each event, and our hook for it
    watched_tools = ""  # a pattern for the names of its tools that touch files
    delegating_tool = ""  # the one that runs a sub-agent, where nothing else tells of that
    can_deny = False  # whether it is known how a hook denies a call there
    empty_answer = ""  # what a hook must print when it has nothing to say
    limits_hook_output = True  # to 10,000 bytes; False where more is known to arrive whole
    may_drop_brief = False  # whether the text of its start hook can get lost
    resumes_with_brief = False  # whether a resumed conversation surely still holds that text
    login_words: tuple[str, ...] = ()  # the arguments with which a person logs in

    def folder(self) -> str:
        """Return the folder of the tool's settings, which exists if it is installed."""
        raise NotImplementedError

    def is_installed(self) -> bool:
        return os.path.isdir(self.folder())

    def at(self, *parts: str) -> str:
        return os.path.join(self.folder(), *parts)

    # Instructions, skills and memories

    def global_rules(self) -> Rules | None:
        """Return the file that takes our block of instructions, if the tool has one."""
        return None

    def project_rules(self, top: str) -> Rules | None:
        """Return the file that takes our block in the repository at `top`, if any.

        It is never a new file that would hide one of the user's.
        """
        return None

    def global_instructions(self) -> list[str]:
        """Return the instruction files that the tool reads everywhere. Some may not exist."""
        return [rules.path] if (rules := self.global_rules()) else []

    def project_instructions(self, top: str, folder: str) -> list[str]:
        """Return the rule files that it reads for work in a folder of the checkout at `top`.

        Some may not exist. List a file only if it surely is read: its rules are then withheld.
        """
        return in_each_folder(top, folder, "AGENTS.md")

    def instructions_near(self, top: str, folder: str) -> list[str]:
        """Return the rule files that it considers when it opens a file in a folder."""
        return self.project_instructions(top, folder)

    def included(self, name: str, beside: str, top: str, folder: str) -> str:
        """Return the file that it surely loads for `@name` in a file of the folder `beside`, or "".

        `top` is empty for its global instructions, and `folder` is the one in which it works.
        """
        return ""

    def excluded_instructions(self, top: str, folder: str) -> list[str]:
        """Return globs for the absolute paths of the rule files that its settings leave out."""
        return []

    def distrusts(self, top: str, folder: str) -> bool:
        """Return whether the user has told it not to take instructions from this checkout."""
        return False

    def loads_rules_with(self, payload: Json) -> bool:
        """Return whether the tool call in a payload makes it load the rules for that file."""
        return False

    def skill_folders(self) -> list[str]:
        """Return the folders in which the tool looks for skills. Our links go into the first."""
        return [home(".agents", "skills"), self.at("skills")]

    def memories(self) -> list[Native]:
        return []

    def is_memory(self, path: str) -> bool:
        """Return whether a file belongs to that memory, even if it has been deleted."""
        folders = os.path.dirname(path).removeprefix(self.folder()).split(os.sep)
        return path.startswith(self.folder()) and not {"memory", "memories"}.isdisjoint(folders)

    def folder_of_memory(self, path: str) -> str:
        """Return the folder that a file of that memory is about, or "" if it is about all."""
        return ""

    def loads_memory(self, path: str, top: str) -> bool:
        """Return whether it surely loads all of a file of its memory, for work in a checkout."""
        return False

    # MCP, hooks and permissions

    def mcp_file(self) -> str | None:
        return None

    def mcp_part(self, entry: Json) -> Part | None:
        path = self.mcp_file()
        if not path:
            return None
        return Part(path, ENTRY, entry, ("mcpServers", SERVER))

    def local_server(self, command: list[str]) -> Json:
        return {"command": command[0], "args": command[1:]}

    def remote_server(self, url: str) -> Json:
        """Return the tool's entry for an MCP server at a URL, with a key from the environment."""
        headers = {"Authorization": f"Bearer ${{{KEY_VARIABLE}}}"}
        return {"type": "http", "url": url, "headers": headers}

    def mcp(self, launch: "Launch") -> list[Part]:
        entry = self.mcp_part(self.local_server(launch.words("mcp", "serve")))
        return [entry] if entry else []

    def server_folder(self) -> str:
        """Return the folder in which the user works, as seen from an MCP server that it started."""
        return os.getcwd()

    def hooks_file(self) -> str:
        return self.at("settings.json")

    def hooks_key(self) -> str:
        return "hooks"

    def hook_item(self, event: str, command: str) -> Json:
        return {"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]}

    def hooks(self, launch: "Launch") -> list[Part]:
        parts = []
        watched = self.watched_tools
        matchers = {BEFORE: watched, TOOL: watched, SUBAGENT: self.delegating_tool}
        for event, hook in self.events:
            item = self.hook_item(event, launch.hook(hook))
            if matcher := matchers.get(hook):
                item = {"matcher": matcher, **item}
            mark = launch.hook_mark(hook)
            parts.append(Part(self.hooks_file(), ITEM, item, (self.hooks_key(), event), mark))
        return parts

    def permissions(self, launch: "Launch") -> list[Part]:
        """Return the settings that let an agent run our memory commands, and no others, unasked."""
        return []

    def approvals_missing(self, launch: "Launch", folder: str) -> list[str]:
        """Return the steps, which only the user may take, still needed before the hooks run."""
        return []

    def has_our_hooks(self) -> bool:
        mark = f" hook {PROMPT} --tool {self.name}".encode()
        return mark in (files.read_bytes(self.hooks_file()) or b"")

    # Answering hooks

    def caller(self, payload: Json) -> str:
        """Return the name of the tool that sent a payload. Some run another tool's hooks."""
        return self.name

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        """Return the hooks that a call stands for, each with a payload that hooks/payload.py reads.

        A tool that has no event for a compaction adds `compaction`, a word for its latest one.
        """
        return [(hook, payload)]

    def takes_brief_with_prompt(self) -> bool:
        """Return whether the start hook must be silent, and the first prompt bring the brief."""
        return False

    def shows_notices(self, payload: Json) -> bool:
        """Return whether it can show a hook's line to a person, and no script is running it."""
        return False

    def injection(self, hook: str, payload: Json, text: str, notice: str) -> str:
        """Return what a hook must print for a text to reach the model, and a notice the person."""
        answer = self.answer(hook, payload, text) if text else {}
        if notice:
            answer["systemMessage"] = notice
        return json.dumps(answer)  # PowerShell spoils all but ASCII

    def answer(self, hook: str, payload: Json, text: str) -> Json:
        """Return the object that carries the text to the model."""
        usual_event = next((event for event, ours in self.events if ours == hook), "")
        event = payload.get("hook_event_name") or usual_event
        return {"hookSpecificOutput": {"hookEventName": event, **self.output(hook, text)}}

    def output(self, hook: str, text: str) -> Json:
        """Return the fields for a text, which before a call is the reason to deny it."""
        if hook == BEFORE:
            return {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"additionalContext": text}

    # Running headless

    def login_check(self) -> list[str]:
        """Return the arguments, if any, with which it fails unless it is logged in."""
        return []

    def headless_tokens(self) -> int:
        """Estimate, on the high side, what it adds to a headless request."""
        return 700

    def headless(self, most_tokens: int, output_of: Callable[..., str]) -> Headless:
        """Return how to have a cheap model answer the standard input, in at most so many tokens.

        That turns off tools, hooks, MCP, instructions and history. `output_of` runs the tool.
        """
        raise NotImplementedError

    # Transcripts

    def transcripts(self) -> list[str]:
        return []

    def transcript_of(self, payload: Json) -> str:
        return str(payload.get("transcript_path") or payload.get("transcriptPath") or "")

    def original_path(self, transcript: str) -> str:
        """Return where a transcript was first written. A conversation may be known by that."""
        return transcript

    def conversation_in(self, path: str) -> str:
        """Return the tool's id of the one conversation in a file, if anything has been said."""
        cursor = Cursor()
        return cursor.conversation_id if next(self.turns(path, cursor), None) else ""

    def forked_from(self, path: str) -> str:
        """Return the tool's id of the conversation of which this one is a fork, if it tells."""
        return ""

    def folders_of(self, transcript: str) -> list[str]:
        """Return the folders of a conversation, the main one first, where its rows name none."""
        return []

    def conversations(self, path: str) -> list[str]:
        """Return the ids of the conversations in a file, or one empty id if it holds just one."""
        return [""]

    def turns(self, path: str, cursor: Cursor) -> Iterator[Turn]:
        """Yield the turns that follow the cursor, moving it along. A sub-agent has none.

        The text is raw: conversations/reader.py takes out what must not be kept.
        """
        for row in self.rows(path, cursor):
            try:
                found = self.turns_in(row, cursor)
            except transcript.ODD_ROW:
                continue
            if cursor.is_subagent:
                return
            yield from found

    def rows(self, path: str, cursor: Cursor) -> Iterator[Json]:
        """Yield the rows that follow the cursor, moving it past each one."""
        return transcript.rows(path, cursor)

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        """Return the turns in one row, and note on the cursor what it says of the conversation.

        It may raise on a row of an unknown shape, which `turns` then skips.
        """
        return []
