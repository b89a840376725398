"""What the commands that run most often may load. Loading modules is most of what they cost."""

import json
import re
import subprocess

import pytest

from tests.support import PROGRAM, python, run, write

EVERY_COMMAND = """
errors hub cli.main cli.parsing cli.command cli.command_table cli.terminal db.database
home.layout home.lock home.log home.settings model.fact model.filter model.results
model.marks model.search_modes projects.reach projects.registry projects.scope
util.files util.git_checkout util.slugs util.text util.times util.redact
"""
EVERY_HOOK = """
hooks.run hooks.payload cli.commands.hooks
hosts.base hosts.claude hosts.folder_names hosts.transcript patch.parts
"""
READING = """
recall.watchlist db.engine db.transaction db.view home.clock
model.budget model.conflicts model.joining model.journal_entry model.marks projects.cited_files
recall.briefing recall.candidates recall.given search.keyword util.globs
rules.already_loaded rules.appraisal rules.follow rules.library rules.matching rules.source
search.index.bitsets search.index.index search.index.integrity search.index.labels
search.index.postings search.index.tables search.index.terms search.text.stem search.text.tokens
store.archive store.entity_pages store.fact_line store.inbox store.journal_files
store.listing store.sync_tools search.index.places search.index.texts
store.lifecycle store.page store.page_names store.records store.usage
"""
RANKING = """
search.query search.rank search.relevance search.spelling search.text.stopwords
search.text.vocabulary recall.for_task recall.request
search.closeness search.word_table search.passage search.scoring recall.search
model.request_checks recall.nudge util.sentences
lasting.clauses lasting.features lasting.levels lasting.scorer
"""
ALLOWED = {
    "remember more": """cli.commands.remember facts.remember home.clock model.marks
        projects.cited_files store.inbox store.records""",
    "hook start": EVERY_HOOK
    + READING
    + "recall.brief recall.last_conversation conversations.handoffs",
    "hook prompt": EVERY_HOOK + READING + RANKING,
    "hook stop": EVERY_HOOK + "capture.api home.launcher",
}
SLOW_TO_LOAD = {"argparse", "dataclasses", "pathlib", "urllib", "email", "shutil", "tempfile"}
LIST_MODULES = """
import sys
before = set(sys.modules)
from ai_context.cli.main import main
main(sys.argv[1:])
new = [sys.modules[name] for name in sys.modules.keys() - before]
own = [m for m in new if m.__name__.startswith("ai_context")]
print()
print(*(m.__name__.removeprefix("ai_context.") for m in own if not hasattr(m, "__path__")))
print(*(m.__name__.partition(".")[0] for m in new))
"""


@pytest.mark.parametrize("command", ALLOWED)
def test_a_command_loads_only_what_it_needs(hub, command):
    hub.remember("Likes tabs")
    hub.sync()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = python(LIST_MODULES, *command.split(), **pipes)
    printed, _ = process.communicate(json.dumps({"prompt": "tabs or spaces"}))
    own, others = (set(line.split()) for line in printed.splitlines()[-2:])
    assert own - set((EVERY_COMMAND + ALLOWED[command]).split()) == set()
    assert others.isdisjoint(SLOW_TO_LOAD)
    assert ("sqlite3" in others) == (command in ("hook start", "hook prompt"))


def test_the_tool_hook_with_nothing_to_say_ends_before_the_program_has_loaded(hub, shop):
    hub.remember("No default exports", project="shop", paths=["web/**"])
    call = {"file_path": str(write(shop / "api/main.py", ""))}
    payload = json.dumps({"session_id": "one", "cwd": str(shop), "tool_input": call})
    for _ in range(2):  # the first builds the hub's index, which the second then watches
        run("hook", "tool", stdin=payload)
    command = [PROGRAM[0], "-X", "importtime", PROGRAM[1], "hook", "tool", "--tool", "claude"]
    done = subprocess.run(command, input=payload, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    own = {name.split(".", 1)[1] for name in loaded if re.match(r"ai_context\.\w+\.", name)}
    assert own == {"hooks.quick", "hooks.payload", "recall.watchlist", "util.globs"}
    assert done.stdout == ""
