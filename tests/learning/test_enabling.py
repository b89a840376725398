"""What `enable` does for learning: the skill, and the question."""

import os
import subprocess
import sys

import pytest

from ai_context.skills import catalog
from tests.support import PROGRAM, ask, read, run
from tests.transcripts import overhear

pytestmark = pytest.mark.long


def test_the_skill_comes_and_goes_and_is_not_imported_as_the_users(hub, home):
    hub.tools.enable(["claude", "codex", "gemini"], snapshot=False)
    own, shared = (home / f"{top}/skills/ai-context-learn" for top in (".claude", ".agents"))
    assert catalog.read(str(own)).status == catalog.read(str(shared)).status == "ok"
    approved = read(home / ".claude/settings.json")
    assert " learn --next:*" in approved and " learn:*" not in approved
    run("import", "--apply")
    assert hub.skills.all() == []
    hub.tools.disable(["claude", "codex"])
    assert not own.exists() and shared.exists()
    hub.tools.disable()
    assert not shared.exists()


def test_an_answer_may_be_an_argument(hub, shop):
    overhear(hub, shop, "don't use npm here")
    answer = r'{"facts": [{"op": "add", "text": "No npm.", "quote": "don\u0027t use npm"}]}'
    done = ask("learn", "--answer", ask("learn", "--next")["request"], answer)
    assert [fact["text"] for fact in done["added"]] == ["No npm."]


def test_learning_is_off_unless_asked_for_and_an_extractor_is_kept(hub):
    def after(*flags):
        run("enable", "claude", "--no-snapshot", *flags)
        return hub.learning.status().extractor

    assert [after("--apply"), after("--learn"), after("--learn", "--apply")] == ["", "", "auto"]
    assert [after("--apply"), after("--no-learn", "--apply")] == ["auto", ""]
    hub.settings.set("extractor.url", "http://127.0.0.1:9/v1")
    hub.settings.set("extractor.model", "m")
    assert [after("--learn", "--apply"), after("--no-learn", "--apply")] == ["m", ""]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "extractor"), [(b"Y\n", "auto"), (b"\n", "")])
def test_a_terminal_is_asked_once(hub, typed, extractor):
    def shown():
        ours, theirs = os.openpty()
        os.write(ours, typed)
        command = [*PROGRAM, "enable", "claude", "--apply", "--no-snapshot"]
        subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, check=True)
        text = os.read(ours, 1 << 16).decode()
        os.close(ours)
        os.close(theirs)
        return text

    assert "at most 100,000" in shown()
    assert "[y/N]" not in shown() and hub.learning.status().extractor == extractor
