"""OpenAI's Codex."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

from ai_context.errors import HubError
from ai_context.hosts import base
from ai_context.hosts.base import BEFORE, PROMPT, START, STOP, SUBAGENT, TOOL, Host, Rules
from ai_context.hosts.transcript import ODD_ROW, Cursor, Turn, string_of
from ai_context.patch.parts import OWN_FILE, OWN_FILE_MARK, TABLE, Part
from ai_context.util import files, git_checkout
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_MOST_INSTRUCTION_BYTES = 32 * 1024  # it cuts off what its files hold beyond this
_LONGEST_SESSION_END = 3  # seconds that Codex allows a SessionEnd hook
_HEADLESS_FLAGS = "--ephemeral --ignore-rules --skip-git-repo-check"
_HEADLESS_SETTINGS = """
    sandbox_mode=read-only approval_policy=never history.persistence=none project_doc_max_bytes=0
    model_instructions_file=../task.txt model_catalog_json=../models.json analytics.enabled=false
    include_environment_context=false include_permissions_instructions=false
    skills.include_instructions=false skills.bundled.enabled=false agents.enabled=false
    web_search=disabled tools.update_plan.enabled=false
    tools.experimental_request_user_input.enabled=false
    features.hooks=false features.apps=false features.plugins=false features.goals=false
    features.shell_tool=false features.shell_snapshot=false features.sleep_tool=false
    features.view_image=false features.image_generation=false features.multi_agent=false
    features.memories=false model_reasoning_effort=low
"""
# A model's entry in Codex's catalogue gives it tools that no setting takes away.
_WITHOUT_TOOLS: Json = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
}
_COMPRESSED = ".zst"
_OTHER_PROVIDER = ("model_provider", "openai_base_url", "chatgpt_base_url", "profile")
_CHEAP_MODELS = ("-luna", "-mini")  # how their names end
_LOGIN_STORE = "cli_auth_credentials_store"


def _agents_file(folder: str) -> str:
    """Return the folder's AGENTS.md, or the override that replaces it unless it is empty."""
    override = os.path.join(folder, "AGENTS.override.md")
    if (files.read_bytes(override) or b"").strip():
        return override
    return os.path.join(folder, "AGENTS.md")


def _approval_hash(event: str, item: Json) -> str:
    """Return the hash that Codex records when the user approves a hook."""
    approved = item | {"event_name": event, "hooks": [item["hooks"][0] | {"async": False}]}
    text = json.dumps(approved, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode()).hexdigest()}"


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


class Codex(Host):
    name = "codex"
    can_deny = True
    events = (
        ("SessionStart", START),
        ("UserPromptSubmit", PROMPT),
        ("PreToolUse", BEFORE),
        ("PostToolUse", TOOL),
        ("SubagentStart", SUBAGENT),
        ("Stop", STOP),
        ("SessionEnd", STOP),
    )
    watched_tools = "Bash|apply_patch"
    resumes_with_brief = True
    login_words = ("login",)

    def folder(self) -> str:
        return base.moved("CODEX_HOME", base.home(".codex"))

    def global_rules(self) -> Rules:
        return Rules(_agents_file(self.folder()))

    def project_rules(self, top: str) -> Rules | None:
        path = _agents_file(top)
        # OpenCode reads CLAUDE.md only while there is no AGENTS.md.
        if not os.path.exists(path) and os.path.exists(os.path.join(top, "CLAUDE.md")):
            return None
        return Rules(path)

    def project_instructions(self, top: str, folder: str) -> list[str]:
        fallbacks = base.listed_in(self.mcp_file(), "project_doc_fallback_filenames")
        limit = base.setting(self.mcp_file(), "project_doc_max_bytes")
        room = limit if isinstance(limit, int) else _MOST_INSTRUCTION_BYTES
        whole = []
        for usual in super().project_instructions(top, folder):
            parent = os.path.dirname(usual)
            choices = [_agents_file(parent), *(os.path.join(parent, name) for name in fallbacks)]
            if path := next(filter(os.path.isfile, choices), ""):
                room -= os.path.getsize(path)
                whole += [path] if room >= 0 else []
        return whole

    def distrusts(self, top: str, folder: str) -> bool:
        projects = None
        with suppress(HubError, OSError):  # Codex does not start with such settings
            if "untrusted" in files.read_text(self.mcp_file()):  # parsing takes longer
                projects = base.setting(self.mcp_file(), "projects")
        if not isinstance(projects, dict):
            return False
        levels = {
            os.path.normcase(os.path.realpath(path)): entry["trust_level"]
            for path, entry in projects.items()
            if isinstance(entry, dict) and "trust_level" in entry
        }
        repository = git_checkout.open_checkout(top)
        nearest_first = map(os.path.normcase, (folder, top, repository.home if repository else top))
        return next((levels[one] for one in nearest_first if one in levels), "") == "untrusted"

    def memories(self) -> list[base.Native]:
        # The other files there are the raw material of these two.
        names = ("MEMORY.md", "memory_summary.md")
        return [base.Native([self.at("memories", name) for name in names])]

    def mcp_file(self) -> str:
        return self.at("config.toml")

    def mcp_part(self, entry: Json) -> Part:
        return Part(self.mcp_file(), TABLE, entry, ("mcp_servers", base.SERVER))

    def remote_server(self, url: str) -> Json:
        return {"url": url, "bearer_token_env_var": base.KEY_VARIABLE}

    def hooks_file(self) -> str:
        return self.at("hooks.json")

    def hook_item(self, event: str, command: str) -> Json:
        item = super().hook_item(event, command)
        if event == "SessionEnd":
            item["hooks"][0]["timeout"] = _LONGEST_SESSION_END
        return item

    def permissions(self, launch: Launch) -> list[Part]:
        # Such a command runs outside the sandbox, in which the hub is read-only.
        rules = [
            f'prefix_rule(pattern={json.dumps(words, ensure_ascii=False)}, decision="allow")\n'
            for words in launch.allowed()
        ]
        text = "".join([f"# {OWN_FILE_MARK}\n", *rules])
        return [Part(self.at("rules", "ai-context.rules"), OWN_FILE, text)]

    def approvals_missing(self, launch: Launch, folder: str) -> list[str]:
        from ai_context.patch import json_text, toml_text

        states = toml_text.get(files.read_text(self.mcp_file()), ("hooks", "state")) or {}
        hooks = files.read_text(self.hooks_file())
        for part in self.hooks(launch):
            event = _snake_case(part.where[-1])
            items = json_text.get(hooks, part.where) or []
            # A hook that is not there yet will be added at the end.
            position = items.index(part.value) if part.value in items else len(items)
            state = states.get(f"{self.hooks_file()}:{event}:{position}:0", {})
            if state.get("trusted_hash") != _approval_hash(event, part.value):
                return ['start `codex` and approve the ai-context hooks under "Hooks need review"']
        return []

    def shows_notices(self, payload: Json) -> bool:
        cursor = Cursor()
        with suppress(HubError, OSError, *ODD_ROW):  # its transcript may be missing or empty
            self.turns_in(next(self.rows(self.transcript_of(payload), cursor), {}), cursor)
        return not cursor.is_scripted

    def login_check(self) -> list[str]:
        return [] if self._has_own_provider() else ["login", "status"]

    def headless_tokens(self) -> int:
        from ai_context.model import budget

        # No switch keeps its global instructions out, and it does not show its reasoning.
        return 1000 + budget.tokens(files.read_text(self.global_rules().path))

    def headless(self, most_tokens: int, output_of: Callable[..., str]) -> base.Headless:
        from ai_context.patch import toml_text

        models = json.loads(output_of("debug", "models"))["models"]
        catalogue = json.dumps({"models": [model | _WITHOUT_TOOLS for model in models]})
        flags, settings = _HEADLESS_FLAGS.split(), _HEADLESS_SETTINGS.split()
        config = toml_text.parse(files.read_text(self.mcp_file()))
        if self._has_own_provider():  # without the user's settings, the text would go to OpenAI
            servers = list(config.get("mcp_servers", ()))
            if not all(re.fullmatch(r"[\w-]+", name) for name in servers):
                raise ValueError("an MCP server cannot be turned off")
            # With those settings, it refuses relative paths.
            settings = [one.replace("=../", "={top}/") for one in settings]
            settings += ["notify=[]", *(f"mcp_servers.{name}.enabled=false" for name in servers)]
        else:
            flags.append("--ignore-user-config")
            offered = [one["slug"] for one in models if not one.get("upgrade")]
            settings += [f"model={name}" for name in offered if name.endswith(_CHEAP_MODELS)][:1]
            if config.get(_LOGIN_STORE) in ("keyring", "auto"):
                settings.append(f"{_LOGIN_STORE}={config[_LOGIN_STORE]}")
        overrides = [word for setting in settings for word in ("-c", setting)]
        return base.Headless(["exec", *flags, *overrides, "-"], files={"models.json": catalogue})

    def _has_own_provider(self) -> bool:
        providers = (base.setting(self.mcp_file(), key) for key in _OTHER_PROVIDER)
        return any(one not in (None, "openai") for one in providers)

    def transcripts(self) -> list[str]:
        folders = (self.at("sessions"), self.at("archived_sessions"))
        endings = (".jsonl", f".jsonl{_COMPRESSED}")
        found = [path for one in folders for path in base.below(one, *endings)]
        unpacked = {f"{path}{_COMPRESSED}" for path in found}
        return [path for path in found if path not in unpacked]

    def forked_from(self, path: str) -> str:
        about = next(self.rows(path, Cursor()), {}).get("payload")
        return string_of(about.get("forked_from_id")) if isinstance(about, dict) else ""

    def original_path(self, transcript: str) -> str:
        path = transcript.removesuffix(_COMPRESSED)
        folder, name = os.path.split(path)
        day = re.match(r"rollout-(\d{4})-(\d\d)-(\d\d)T", name)
        if day and os.path.basename(folder) == "archived_sessions":
            return os.path.join(os.path.dirname(folder), "sessions", *day.groups(), name)
        return path

    def rows(self, path: str, cursor: Cursor) -> Iterator[Json]:
        if path.endswith(_COMPRESSED):
            raise HubError("it is compressed; unpack it with `zstd -d`, and capture again")
        return super().rows(path, cursor)

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import codex_transcript

        return codex_transcript.turns_in(row, cursor)


HOST = Codex()
