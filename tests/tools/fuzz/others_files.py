"""Targets for what other people and programs write: rule files, globs and exports of chats."""

import re
from contextlib import suppress

from ai_context import Hub, HubError
from ai_context.rules import rule_file as rule_files
from ai_context.store import records
from ai_context.util import globs
from tests.support import repository, write


def rule_file(data, folder):
    """Each rule has a text and a line, and the file can be indexed, searched and briefed."""
    top = repository(folder / "shop")
    path = write(top / ".cursor/rules/a.mdc", data)
    with suppress(HubError):
        for rule in rule_files.read(str(path)).rules:
            assert rule.text.strip() and rule.line > 0
    hub = Hub(folder / "hub")  # never made, so that the rules are indexed afresh
    hub.brief(folder=str(top))
    hub.brief("run the tests", folder=str(top))
    hub.brief(paths=["src/a.py"], folder=str(top))


def glob(data, folder):
    """No glob raises, and a path's escaped form matches it."""
    written, _, path = data.decode(errors="replace").partition("\n")
    listed = globs.tidy(globs.split(written))
    globs.matches(listed, path)
    globs.covers_folder(listed, path)
    if all(path.split("/")) and path[0] != "!":
        assert globs.matches([globs.escape(path)], path), "escaped"


def team_file(data, folder):
    """A shared fact is recognised in its file, so it is neither shared nor heard twice."""
    top, hub = repository(folder / "shop"), Hub(folder / "hub")
    entity, _, text = data.decode(errors="replace").partition("\n")
    try:
        fact = records.to_submission({"text": text, "entity": entity}, 0).fact
    except HubError:
        return
    for old in [*top.glob(".*/**/*.md"), *folder.glob("hub/memory/canonical/*.md")]:
        old.unlink()
    told = hub.remember(fact.text, fact.entity, project="", folder=None)
    with suppress(HubError):
        assert hub.rules.share([told.id], folder=str(top)).files, "written"
        again = hub.rules.share([told.id], folder=str(top)).files
        # What Markdown makes of an open fence, or of one amid other text, is anyone's guess.
        is_odd = fact.text.count("```") % 2 or re.search(r"(?m)```(?!\w*$)|.```", fact.text)
        assert not again or is_odd, "shared twice"


def chat_export(data, folder):
    """What was imported can be searched, and is not imported again."""
    hub, path = Hub(folder / "hub"), write(folder / "conversations.json", data)
    hub.init()
    for old in folder.glob("hub/conversations/*.txt"):
        old.unlink()
    with suppress(HubError):
        hub.rules.import_([path], folder=str(folder))
        assert not hub.rules.import_([path], folder=str(folder)).chats[0].added, "imported twice"
    hub.conversations.search("boat")


TARGETS = (rule_file, glob, team_file, chat_export)
