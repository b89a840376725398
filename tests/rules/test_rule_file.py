import pytest

from ai_context.rules import rule_file
from ai_context.rules.source import ALWAYS, BY_PATH, ON_REQUEST
from tests.support import write

RULES = """\
## Testing

- Use pytest
- Mock nothing
  - except the clock

When a test is flaky:
- Find the cause

## Releases
Tag from main.
Sign each tag, which takes the key that the release manager keeps on
the hardware token.

Build with:
```sh
# the wheel
make dist
make docs  # slow
```
<!-- a note
to self -->

| Branch | Goes to |
|---|---|
| main | staging |
"""
EXPECTED = [
    "Testing: Use pytest",
    "Testing: Mock nothing\n- except the clock",
    "Testing > When a test is flaky: Find the cause",
    "Releases: Tag from main.",
    "Releases: Sign each tag, which takes the key that the release manager keeps "
    "on the hardware token.",
    "Releases > Build with: the wheel: `make dist`",
    "Releases > Build with: the wheel: `make docs` — slow",
    "Releases > Branch | Goes to: main | staging",
]
BOILERPLATE = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working in this repository.

**Last updated:** 2026-01-05
Status: Active

[![CI](https://example.invalid/ci.svg)](https://example.invalid)

## Table of Contents
1. [Testing](#testing)
2. Releases

"""


def read(home, text, name="rules.md"):
    return rule_file.read(str(write(home / name, text)))


@pytest.mark.parametrize(
    "text",
    [
        RULES,
        "\ufeff" + RULES.replace("\n", "\r\n"),
        "# Acme handbook\n\n\n" + RULES.replace("\n- ", "\n* "),
        "---\nalwaysApply: true\n---\n" + RULES.replace("## Testing", "Testing\n-------"),
        RULES.replace("\n- ", "\n1. ") + "\n<private>My salary</private>",
        f"````markdown\n{RULES}````\n",
        f"```md\n{RULES}```\n",
        "".join(f"> {line}\n" for line in RULES.splitlines()),
        BOILERPLATE + RULES,
        BOILERPLATE.replace("## Table", "# Table") + RULES,
    ],
)
def test_a_file_gives_the_same_rules_however_it_is_saved(home, text):
    assert [rule.text for rule in read(home, text).rules] == EXPECTED


def test_a_rule_knows_its_line_past_front_matter_and_private_text(home):
    text = "---\nglobs: a/*\n---\n\n<private>\nx\n</private>\n- One\n\n- Two\n"
    assert [(one.body, one.line) for one in read(home, text).rules] == [
        ("One", 8),
        ("Two", 10),
    ]


def test_one_rule_a_line_is_told_from_a_wrapped_paragraph(home):
    rules = "Never push to main.\nAlways squash.\n"
    wrapped = (
        "Every migration has to be reversible, and has to run without taking any\n"
        "lock on a table that is written to while the shop is open to customers.\n"
        "Ask first if it cannot.\n"
    )
    bodies = [one.body for one in read(home, f"{rules}\n{wrapped}").rules]
    assert bodies == ["Never push to main.", "Always squash.", " ".join(wrapped.split())]


def test_commands_stay_whole_and_other_code_stays_one_block(home):
    text = (
        "```\ncd web\nnpm run build \\\n  --prod\n```\n"
        "```\nsrc/\n├── api/   # handlers\n└── db/\n    └── pool.py  # connections\n```\n"
        "```python\nx = 1\ny = 2\n```\n"
    )
    assert [one.body for one in read(home, text).rules] == [
        "`cd web`, then `npm run build --prod`",
        "`src/api/` — handlers",
        "`src/db/pool.py` — connections",
        "```python\nx = 1\ny = 2\n```",
    ]


@pytest.mark.parametrize(
    ("name", "front", "trigger", "globs"),
    [
        ("a.md", 'paths: ["src/**/*.{ts,tsx}", "lib/*.js"]', BY_PATH, "src/**/*.{ts,tsx} lib/*.js"),
        ("a.md", "paths:\n  - a/**\n  - b/**", BY_PATH, "a/** b/**"),
        ("a.mdc", "globs: *.{c,h}, docs/**\nalwaysApply: false", BY_PATH, "*.{c,h} docs/**"),
        ("a.mdc", 'globs: "*.py", "*.pyi"', BY_PATH, "*.py *.pyi"),
        ("a.mdc", 'globs: ["*.go", "go.mod"] # Go', BY_PATH, "*.go go.mod"),
        ("a.mdc", "description: Wrapped\nby hand\nglobs: *.rs", BY_PATH, "*.rs"),
        ("a.mdc", "globs: *.c\nalwaysApply: true", ALWAYS, ""),
        ("a.mdc", "description: Releases\nglobs:", ON_REQUEST, ""),
        ("a.instructions.md", "applyTo: '**'", ALWAYS, ""),
        ("a.md", "trigger: manual", ON_REQUEST, ""),
    ],
)
def test_each_tools_front_matter(home, name, front, trigger, globs):
    header = read(home, f"---\n{front}\n---\n- A rule\n", name).header
    assert (header.trigger, header.globs) == (trigger, tuple(globs.split()))


def test_includes_are_found_in_sentences_but_not_in_code_or_addresses(home):
    text = "See @AGENTS.md, and @docs/a.md.\n`@b.md` me@c.md\n```\n@d.md\n```\n"
    assert read(home, text).header.includes == ("AGENTS.md", "docs/a.md")


def test_a_rule_that_follows_boilerplate_on_its_line_is_kept(home):
    text = "This file provides guidance to Claude Code. Never push to main."
    assert [one.body for one in read(home, text).rules] == [text]
