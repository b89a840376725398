"""Well-formed input for each target, and a way to spoil it."""

import json
import time
from contextlib import suppress

from ai_context.patch.block import BEGIN, END
from tests.support import CHECKOUT
from tests.transcripts import rows

_SAMPLES = CHECKOUT / "tests/samples"
_WORDS = [
    *"\n\r\t\0\"'`,:#[]{}\\\ufeff\u2028\x85\xa0İ记",
    "\r\n",
    "\n  ",
    "\n- ",
    "\n```\n",
    "---\n",
]
_WORDS += ["<!--", "-->", "&#10;", "%0A", "//", "/*", '"""', "\\ud83d", "\\u0000", "null", "1e999"]
_VALUES = [None, True, 0, -1, 0.5, 10**30, float("nan"), "", " ", "\0", "a\nb", "\ud83d", "x" * 300]
_VALUES += [[], [[]], ["x"], {}, {"a": 1}, "/a\0", "/a\ud83d", "Remember that I like tea \ud83d"]


def mutated(data, random):
    """With a value of its JSON swapped, a piece of syntax put in, or a stretch taken out."""
    if random.random() < 0.6:
        lines = [data] if data.startswith(b"{\n") else data.split(b"\n")
        at = random.randrange(len(lines))
        with suppress(ValueError, RecursionError):
            lines[at] = json.dumps(_swapped(json.loads(lines[at]), random)).encode()
            return b"\n".join(lines)
    at = random.randint(0, len(data))
    return data[:at] + random.choice(["", *_WORDS]).encode() + data[at + random.choice((0, 1, 9)) :]


def _swapped(value, random):
    if not (value and isinstance(value, dict | list)) or random.random() < 0.1:
        return random.choice(_VALUES)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = _swapped(value[key], random)
    return value


def _call(name, **arguments):
    params = {"name": name, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def _request(line, body="", framing="Content-Length: $SIZE"):
    headers = "Host: localhost\r\nCookie: $COOKIE\r\nX-CSRF-Token: $CSRF\r\n"
    headers += f"Authorization: Bearer $KEY\r\nContent-Type: application/json\r\n{framing}"
    return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}"


def _first_messages():
    lines = (_SAMPLES / "mcp-first-messages.jsonl").read_bytes().splitlines()
    return [json.dumps(json.loads(line)["message"]) for line in lines[::6]]


_PAGE = """---\ntitle: x\n---\n# Shop <!-- type=thing -->\n\nProse.\n
- one <!-- 2026-01-02T03:04:05.000Z by=a%20b count=2 tags=x,y ttl=60 confidence=0.5 pinned -->
  more &#60;!--\n* depends_on [[infra]]\n1. two\n\n```\n- code\n```\n"""
_RECORD = {"text": "Uses pnpm", "entity": "shop", "project": "shop", "tags": ["a"], "ttl": "7d"}
_RECORD |= {"createdAt": "2026-01-02", "count": 2, "confidence": 0.5, "refs": "a.py", "extra": "x"}
_RECORD |= {"entityType": "thing", "tool": "t", "source": "s", "factType": "fact", "pinned": True}
_SAID = "Remember that we deploy with make ship. 以后都用 pnpm。I prefer tabs, see a.py"
_RULES = """---\nglobs: src/**/*.{py,ts}, !a\ndescription: "Style"\n---\n# Rules\n\nSee @docs/a.md.
## Tests\n\nNever do this:
- Run `make test` first\n  - and *not* [this](http://a)\n1. Use pnpm\n
| Command | Use |\n|---|---|\n| `make` | Build |\n\n```sh\nmake lint # checks\n```
> Quote\n<b>x</b>\n"""
_OLD = {"text": "Gone", "entity": "ops", "createdAt": "2026-01-02T03:04:05.000Z"}
_UNDO = {"what": "move", "facts": [[_OLD, None], [None, _OLD | {"text": "Kept"}]]}
_UNDO |= {"pages": {"ops.md": ["- Gone\n", "ab"], "b.md": ["- B\n", None]}}
_UNDO |= {"manifests": {"shop": {"remotes": ["a"]}}, "new_projects": ["shop"]}
_MESSAGE = {"author": {"role": "user"}, "content": {"parts": ["Name my boat", {"text": "now"}]}}
_NODES = {"a": {"message": _MESSAGE}, "b": {"parent": "a", "message": _MESSAGE | {"metadata": {}}}}
_CHAT = {"sender": "human", "content": [{"text": "A boat"}], "created_at": int(time.time())}
_SEEDS = {
    "wrapped_fact": ["Run `make test` first, then see <b> &#10; <!-- x --> and a-b", "uses [[a]]"],
    "large_page": [
        _PAGE,
        "# a <!-- type=b -->\r\n- a\r\n  - b\r\n- c\r\n\r\nEnd",
        "- a\n - b\n- c\n",
    ],
    "conflict_copy_name": ["ops (a's conflicted copy).md", "ops.sync-conflict-1-A.md", "ops 2.md"],
    "undo_record": [
        json.dumps(_UNDO),
        json.dumps(_UNDO | {"pages": {"../outside.md": ["", None]}}),
    ],
    "file_plan": [json.dumps({"steps": [["memory/canonical/a.md", None, "- a"], ["b", 1, None]]})],
    "conversation_file": [
        "# conversation tool=a project=b\n\n## 1 user 2026-01-02T03:04:05.000Z branch=a%20b\n  Hi\n"
    ],
    "rule_file": [
        _RULES,
        "```md\nTitle\n===\n* Always use tabs. 以后都用 pnpm。\r\n<!-- a -->\n```",
    ],
    "glob": ["src/**/*.{py,ts}, !a[0-9]?\nsrc/a/b.py", "/web/[id]/\nweb/[id]/{a}"],
    "team_file": ["ops\nNever run `make ship` on Fridays", "user\nBuild so:\n```sh\nmake\n```"],
    "chat_export": [
        json.dumps(
            [{"id": "1", "current_node": "b", "create_time": time.time(), "mapping": _NODES}]
        ),
        json.dumps(
            [{"uuid": "u", "chat_messages": [_CHAT, {"sender": "assistant", "text": "Gull"}]}]
        ),
    ],
    "markdown": [_PAGE, "- a\r\n\t- b\r\n\r\n• c", "<!--\n- a\n-->\n  - b\n - c\n"],
    "inbox_file": [
        _PAGE,
        json.dumps(_RECORD) + '\n{"type": "relation", "from": "a", "to": "b", "kind": "uses"}\n',
        json.dumps([_RECORD, {"text": "password=hunter22"}], indent=2),
        '{\n  "text": broken\n}\n{"content": "记住"}'.encode("utf-16"),
    ],
    "front_matter": [
        '---\nname: notes\ndescription: "Takes \\u00e9"\nmetadata:\n  a: b\n---\nBody',
        "---\nname: 'notes' # c\ndescription: >-\n  a\n  b\nx: [a, b]\ny:\n- a\nz: {a: b}\n---\n",
    ],
    "json_edit": [
        '{"permissions": {"allow": ["a"]}, "mcpServers": {"ai-context": {"command": "old"}}}',
        '{"hooks": {"Stop": [{"hooks": [{"command": "a"}, {"command": "old hook stop"}]}]}}',
        '// a\r\n{\r\n\t"mcpServers": {"b": {},}, /* c */\r\n\t"hooks": null // d\r\n}',
        '{\n  "permissions": {\n    "allow": [ // a\n    ]\n  },\n}\n',
    ],
    "toml_edit": [
        'model = "a" # b\n\n[mcp_servers.other]\nargs = [\n  ["a"]\n]\ns = """\n[x]\n"""\n# c',
        '[mcp_servers."ai-context"]\r\ncommand = "a"\r\n[mcp_servers.ai-context.env]\r\n[[b]]\r\n',
    ],
    "block_edit": ["# Rules\r\n\r\n- a", f"a\n\n{BEGIN}\nold\n{END}\nb\n{BEGIN}\n{END}"],
    "transcript": [
        *(path.read_bytes() for path in sorted(_SAMPLES.glob("*/transcript*.jsonl"))),
        (_SAMPLES / "opencode/export.json").read_bytes(),
        "".join(rows("/gone/shop", _SAID, "Done. Next: tests.", "<private>a</private>", when=1e9)),
        json.dumps({"role": "user", "message": {"content": f"<user_query>{_SAID}</user_query>"}}),
        json.dumps({"type": "user.message", "data": {"content": _SAID}}),
    ],
    "json_rpc": [
        *_first_messages(),
        _call("store", content="Uses pnpm", type="fact", tags=["a"], entity="e", project="shop"),
        _call("store", content="Uses npm", supersedes="abcd"),
        _call("recall", query="pnpm in May 2026", limit=3, type="fact", project="shop"),
        f"[{_call('journal_write', content='Did it')}, {_call('forget', id='abcd')}]",
        _call("journal_search", query="it"),
    ],
    "http": [
        _request("HEAD /") + _request("GET /health"),
        _request("GET /api/facts?q=a%20b&limit=2&project=-&tag=a&type=fact&entity=e"),
        _request("GET /api/neighbours?entity=user&project=shop"),
        _request("GET /api/journal?q=a"),
        _request("GET /api/keys?url=http://localhost/mcp"),
        _request("POST /api/facts/add", '{"text": "a b", "tags": "a", "project": "shop"}'),
        _request("POST /api/review", '{"kind": "removed", "id": "abcd", "action": "keep"}'),
        _request("POST /api/login", '{"password": "wrong"}'),
        _request("POST /mcp", _call("recall", query="a")),
        _request("POST /mcp", "2;a\r\n{}\r\n0\r\n\r\n", "Transfer-Encoding: chunked"),
    ],
}
SEEDS = {
    name: [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
    for name, seeds in _SEEDS.items()
}
