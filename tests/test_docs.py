"""The docs' links lead somewhere, their examples do what they say, and their commands exist."""

import json
import re
import shlex
import subprocess

import pytest

from ai_context import Hub
from ai_context.cli import command_table, parsing
from tests.support import CHECKOUT, HAS_GIT, ask, python, read, run, tree
from tests.tools import reference

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FIRST_WORDS = {name.split()[0] for name in command_table.COMMANDS} | {"help"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.text(), "run tests.tools.reference"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", read(page)):
        assert (page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}" in read(page.parent / target).lower()


def test_the_modules_that_the_architecture_page_names_exist():
    named = re.findall(r"`([a-z_]+/[a-z_/]+\.py)`", read(CHECKOUT / "docs/architecture.md"))
    places = (CHECKOUT / "ai_context", CHECKOUT)
    assert named and [path for path in named if not any((p / path).exists() for p in places)] == []


def the_fact_is_found(args, printed):
    fact_id = json.loads(printed)["id"]
    hub = Hub(args.root)
    assert fact_id in [hit.id for hit in hub.search(hub.get(fact_id).fact.text)]


def there_is_a_hit(args, printed):
    assert json.loads(printed)["count"], "store what it looks for in an earlier example"


def the_secret_is_gone_only_with_apply(args, printed):
    secret = " ".join(args.words).encode()
    contents = [content for content in tree(Hub(args.root).root).values() if content]
    assert any(secret in content for content in contents) != args.apply


def the_key_works(args, printed):
    assert Hub(args.root).access.use_key(json.loads(printed)["key"]).name == args.name


def the_key_is_gone(args, printed):
    assert args.name not in [key["name"] for key in ask("keys", "list")["keys"]]


OUTCOMES = {
    "remember": the_fact_is_found,
    "search": there_is_a_hit,
    "purge": the_secret_is_gone_only_with_apply,
    "keys create": the_key_works,
    "keys revoke": the_key_is_gone,
}


def run_command_example(line, folder):
    words = [word for word in shlex.split(line, comments=True)[1:] if word != "--text"]
    printed = run(*words, cwd=folder).stdout
    name, rest = parsing.split_command(words)
    if name in OUTCOMES and not parsing.wants_help(command_table.load(name), rest):
        OUTCOMES[name](parsing.parse(name, command_table.load(name), rest), printed)


def run_python_example(code):
    process = python(code, stdout=subprocess.PIPE)
    printed, _ = process.communicate(timeout=100)
    assert process.returncode == 0, code
    if "print(" in code:
        assert printed.strip(), f"this example printed nothing:\n{code}"


@pytest.mark.long
@each_page
def test_examples_do_what_they_say(page, home):
    """A page's `sh` and `python` blocks run from top to bottom, on one hub that starts empty."""
    if page.name == "machines.md" and not HAS_GIT:
        pytest.skip("its examples need git")
    (home / ".claude").mkdir()
    for language, code in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text("utf-8")):
        if language == "python":
            run_python_example(code)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("ai-context "):
                print(line)  # so that a failure shows which example it was
                run_command_example(line, home)


def mentions(text):
    """Yield the words after `ai-context` in each code span, or of a span such as `sync --json`."""
    prose = re.sub(r"(?s)```.*?```", "", text)
    for span in re.findall(r"`([^`]+)`", prose):
        words = re.sub(r'"[^"]*"', "TEXT", span).partition("|")[0].split()
        if words[:1] == ["ai-context"]:
            yield words[1:]
        elif words and words[0] in FIRST_WORDS and any(word[:2] == "--" for word in words):
            yield words


def unknown_words(words):
    """Return the command or the flags in a mention that do not exist. CAPITALS stand for any."""
    if words and words[0].isupper():
        return []
    if words and words[0] not in FIRST_WORDS and not words[0].startswith("-"):
        return words[:1]
    literal = [word for word in words if not word.isupper()]
    if literal == ["help", "--all"] or (len(literal) == 1 and literal[0] in FIRST_WORDS):
        return []  # a command, or a group such as `remote`
    name, rest = parsing.split_command(literal)
    arguments = parsing.EVERYWHERE
    if name in command_table.COMMANDS:
        arguments += command_table.load(name).arguments
    known = {spelling for argument in arguments for spelling in argument.names}
    flags = re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(rest))
    return [flag for flag in flags if flag not in known]


@each_page
def test_the_commands_and_flags_in_the_prose_exist(page):
    for words in mentions(read(page)):
        assert unknown_words(words) == [], " ".join(words)


@pytest.mark.parametrize(
    ("prose", "unknown"),
    [
        ("Run `ai-context serach node`.", ["serach"]),
        ("Run `ai-context keys create NAME\n--scopes journal`.", ["--scopes"]),
        ("Try `search --fuzzy`, or `git log --oneline`.", ["--fuzzy"]),
        ('`ai-context COMMAND --help`, `ai-context remember "use --force" --pin`', []),
    ],
)
def test_a_wrong_mention_is_noticed(prose, unknown):
    assert [word for words in mentions(prose) for word in unknown_words(words)] == unknown
