"""The fuzz targets without a fuzzer: on their seeds, on a few mutations, and on every past find."""

import json
from random import Random

import pytest

from tests.tools.fuzz.seeds import SEEDS, mutated
from tests.tools.fuzz.targets import TARGETS


def prompt(**fields):
    row = {"type": "user", "message": {"content": "Remember that I like green tea"}}
    return json.dumps(row | fields).encode() + b"\n"


UNDO = b'{"what": "a", "facts": [], "pages": {%s}, "manifests": {}, "new_projects": []}'
OURS = b"[mcp_servers.ai-context]\n"
FINDS = {
    "chat_export: a list for the messages": b'[{"id": 1, "mapping": ["x"]}]',
    "large_page: mixed line ends": b"- a\n/\xff\xff\xff\xff\xff\xff\xff\x05/- \r\n- \x16a\n - b",
    "undo_record: half a pair in a fact": UNDO.replace(b"[]", b'[[{"text": "\\ud83d"}, null]]', 1)
    % b"",
    "wrapped_fact: a blank comment on a line of its own": b"Deploy with Kamal.",
    "undo_record: half a surrogate pair": UNDO % b'"ops.md": ["\\ud83d", null]',
    "undo_record: a file outside the pages": UNDO % b'"../outside.md": ["a", null]',
    "file_plan: NUL in a path": b'{"steps": [["\\u0000", 0, null]]}',
    "file_plan: half a surrogate pair in a path": b'{"steps": [["\\ud83d", 0, null]]}',
    "team_file: a fact without words": b"ops\n}]",
    "markdown: a fence that nobody closed": b"- a\n```\ncode",
    "inbox_file: a list item in Latin-1": b"- caf\xe9\n- tea\n",
    "inbox_file: a type among the extra words": b'{"text": "a", "extra": "type=relation"}',
    "markdown: an indented line below a removed fact": b"- a\n - b\n  c",
    "markdown: an indented line below a dropped repeat": b"- a\n- b\n - a\n  c",
    "front_matter: half a surrogate pair": b'---\nname: notes\ndescription: "\\ud83d"\n---\n',
    "json_edit: an open comment": b"/*",
    "json_edit: a wide space ends a comment": '{\n"a": 1 // b\u3000\n}'.encode(),
    "json_edit: a hook that is a group too": (
        b'{"hooks": {"Stop": [{"command": "hook stop", "hooks": [1, 2]}]}}'
    ),
    "toml_edit: no last line end": OURS + b"[a]\n[mcp_servers.ai-context.env]",
    "block_edit: a last line end of CR": b"a\r",
    "block_edit: a marker before a last CR": b"<!-- ai-context:end -->\r",
    "transcript: NUL in the folder": prompt(cwd="/a\0"),
    "transcript: half a surrogate pair in the folder": prompt(cwd="/a\ud83d"),
    "transcript: a number as the branch": prompt(gitBranch=5),
    "markdown: a cut-off line in an open comment": b"<!--\n- <!-- 2026-01-02T",
    "markdown: a removal joins a comment's ends": b"- b <!-- 2026-01-02T03:04:05Z\n- a\n-->",
    "markdown: a broken time in a fence": b"```\n- a <!-- 2026-01-02T9x -->",
    "markdown: a removal leaves front matter": b"---\na:\n- b <!-- 2026-01-02T\n- c\n---",
    "toml_edit: our own string ends on a line like a comment": OURS + b'a = """\n#"""',
    "toml_edit: our header inside our own string": OURS + b'a = """\n\n' + OURS + b'"""',
}


SLOW = ("team_file", "rule_file", "file_plan", "chat_export", "undo_record", "conflict_copy_name")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.long] * (name in SLOW)) for name in TARGETS]
)
def test_seeds_and_mutations(name, home):
    random = Random(name)
    for seed in SEEDS[name]:
        for data in (seed, *(mutated(seed, random) for _ in range(30 // len(SEEDS[name])))):
            TARGETS[name](data, home)


@pytest.mark.parametrize("case", FINDS)
def test_finds(case, home):
    TARGETS[case.partition(":")[0]](FINDS[case], home)
