"""How much a rule is worth to a conversation that has not asked for anything yet."""

import os
import re
from collections import Counter
from typing import NamedTuple

from ai_context.rules import places
from ai_context.rules.rule import WrittenRule
from ai_context.rules.source import ON_REQUEST, Source

# Programs that projects are built, tested and run with.
RUNNERS = frozenset(
    """
    npm npx pnpm yarn bun bunx deno node turbo nx tsc vite vitest jest eslint prettier biome
    python python3 pip pip3 uv uvx poetry pdm hatch conda pytest tox nox ruff mypy black pre-commit
    make just task mise bazel cmake ctest ninja meson cargo rustup go gofmt golangci-lint zig
    mvn mvnw gradle gradlew sbt lein dotnet swift xcodebuild dart flutter fvm melos
    bundle rake rails rspec rubocop php composer phpunit mix cabal stack nix
    pipenv mamba micromamba pipx rye
    docker docker-compose podman kubectl helm terraform git gh cd export source bash sh pwsh curl
    """.split()
)

# The kinds of rule. A brief takes some of each, rather than all of the best kind.
TESTING, BUILDING, CHECKING, RUNNING = "testing", "building", "checking", "running"
PROHIBITION, DUTY, OVERVIEW, OTHER = "prohibition", "duty", "overview", "other"

_COMMAND_KINDS = (
    (TESTING, 9.0, r"test|\b(?:jest|rspec|phpunit|pest|tox|nextest)\b"),
    (CHECKING, 6.0, r"lint|fmt|format|check|clippy|analy[sz]e|\b(?:ruff|mypy|tsc|vet|ci)\b"),
    (BUILDING, 6.0, r"build|compile|assemble|^make$"),
    (RUNNING, 4.5, r"\b(?:dev|start|serve|install|sync|run|up|bootstrap|setup)\b"),
)
_NEVER = (
    r"\b(?:never|must not|forbidden|prohibited|not allowed)\b|禁止|严禁|绝不|不得|不允许|永远不"
)
_DO_NOT = r"(?:^|[.;:—-] |\*\*)\W*(?:do not|don'?t|no)\b|不要|不能|❌"
_DO_NOT_SECTION = r"(?:never|do not|don'?ts?|avoid|forbidden|prohibited|禁止\w*|不要)\W*$"
_MUST = r"\b(?:always|must|required|mandatory|only use)\b|必须|始终|务必|一律"
_FOR_EVERY_TASK = (
    r"\b(?:before|start of|for|on) (?:\w+ ){0,2}(?:any|every|each) (?:task|session|change|work)"
    r"|(?:任何|每次|所有)(?:任务|会话|修改)"
)
_STRESS = r"\b(?:NEVER|ALWAYS|MUST|NOT|CRITICAL|IMPORTANT|REQUIRED|WARNING)\b|⚠|🚨|🔴|重要"
_CHOICE = r"\b(?:use|prefer)\b[^.]{0,30}`|\b(?:instead of|rather than)\b|使用"
_IRREVERSIBLE = (
    r"\b(?:commit|push|merge|rebase|migrat|secret|credential|production|generated|delet|ask|approv"
    r"|explicit|permission|edit|modif)|提交|推送|迁移|删除|生成|确认|修改"
)
_KEY_SECTION = (
    r"critical|important|essential|mandatory|golden|hard (?:rule|req)|non-negotiable|constraint"
    r"|gotcha|pitfall|boundar|quick (?:ref|start)|environment|\bfirst\b"
    r"|重要|核心|关键|必须|禁止|红线"
)
_MINOR_SECTION = (
    r"example|recent|history|changelog|resources|references|links|see also|roadmap|next steps"
    r"|progress|template|troubleshoot|optional|future|示例|参考|历史"
)
_OVERVIEW_SECTION = (
    r"overview|about|what (?:this|is)|summary|introduction|purpose|architecture"
    r"|tech(?:nology)? ?stack|technologies|概述|简介|概览|定位|技术栈|架构"
)
_SHORTEST_OVERVIEW = 60  # bytes; what is shorter is a tag line
_PASSING_NOTES = ("activecontext", "progress", "index", "changelog", "tasks")


class Value(NamedTuple):
    """A rule's kind, and its points: 1 for an ordinary one, and 10 or more for the best."""

    kind: str
    points: float


def of_text(body: str, headings: str = "") -> Value:
    lowered = body.lower()
    if body.startswith("```"):  # an example of code
        return Value(OTHER, 0.2)
    candidates = [Value(OTHER, 2.5 if re.search(_CHOICE, lowered) else 1), *_as_command(body)]
    if re.search(_NEVER, lowered):
        candidates.append(Value(PROHIBITION, 5.5))
    elif re.search(_DO_NOT, lowered) or (headings and re.search(_DO_NOT_SECTION, headings.lower())):
        candidates.append(Value(PROHIBITION, 3.5))
    elif re.search(_MUST, lowered):
        candidates.append(Value(DUTY, 3.5))
    if re.search(_FOR_EVERY_TASK, lowered):
        candidates.append(Value(DUTY, 5.5))
    kind, points = max(candidates, key=lambda value: value.points)
    if kind in (PROHIBITION, DUTY) and re.search(_IRREVERSIBLE, lowered):
        points *= 1.4
    if re.search(_STRESS, body):
        points *= 1.4
    elif body.startswith("**") and kind in (PROHIBITION, DUTY):
        points *= 1.15
    return Value(kind, points)


def _as_command(body: str) -> list[Value]:
    """Return a value for each command that a rule gives, less for one with many arguments."""
    values = []
    for command in body.split("`")[1::2]:
        for kind, points, pattern in _COMMAND_KINDS if is_command(command) else ():
            if re.search(pattern, command) and not command.startswith(("git ", "gh ", "cd ")):
                extra_words = max(len(re.split(r"[ :]", command)) - 3, 0)
                values.append(Value(kind, points * 0.88**extra_words))
                break
    return values


def is_command(text: str) -> bool:
    words = [word for word in text.removeprefix("$ ").split()[:4] if "=" not in word]
    return bool(words) and (words[0] in RUNNERS or words[0].startswith(("./", ".\\")))


def of_file(source: Source, rules: list[WrittenRule]) -> list[Value]:
    mentions = Counter(name for one in rules for name in _names_in(one.body))
    weight = _weight_of(source)
    values = []
    headings = None
    for place, rule in enumerate(rules):
        kind, points = of_text(rule.body, rule.headings)
        section = rule.headings.lower()
        opens_section = rule.headings != headings
        headings = rule.headings
        is_opening = place == 0 or re.search(_OVERVIEW_SECTION, section.rpartition(" > ")[2])
        is_prose = len(rule.body.encode()) >= _SHORTEST_OVERVIEW
        if kind == OTHER and opens_section and is_opening and points >= 1 and is_prose:
            kind, points = OVERVIEW, 5.0
        if re.search(_KEY_SECTION, section):
            points *= 1.4
        if re.search(_MINOR_SECTION, section):
            points *= 0.4
        if opens_section:  # people put the main thing first
            points *= 1.25
        if any(mentions[name] > 1 for name in _names_in(rule.body)):
            points *= 1.15
        points *= 1.3 - 0.5 * place / len(rules)
        values.append(Value(kind, round(points * weight, 1)))
    return values


def _names_in(body: str) -> set[str]:
    return set(re.findall(r"`([^`\n]{4,60})`", body))


def _weight_of(source: Source) -> float:
    if source.trigger == ON_REQUEST:
        return 0.45
    if places.is_team_file(source.path):  # somebody chose each of these for the others
        return 3
    if places.is_memory_bank(source.path):
        name = re.sub(r"[^a-z]", "", os.path.splitext(os.path.basename(source.path))[0].lower())
        return 0.4 if name in _PASSING_NOTES else 0.9
    return 1
