import os
import select
import subprocess
import sys

import pytest

from tests.support import PROGRAM, ask, canonical, read, texts, write
from tests.transcripts import overhear


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_one_key_settles_each_item(hub, shop):
    for text in ("CI uses Node 20", "CI uses Node 22", "Lunch is at noon"):
        hub.remember(text)
    for rule in ("lint first", "never push to main", "use dark themes"):
        overhear(hub, shop, f"From now on, {rule}.")
    page = canonical(hub, "preferences.md")
    write(page, "".join(line for line in read(page).splitlines(True) if "Lunch" not in line))
    kinds = [item["kind"] for item in ask("review")["items"]]
    assert kinds == ["conflict", "captured", "captured", "captured", "removed"]
    ours, its = os.openpty()
    with subprocess.Popen([*PROGRAM, "review"], stdin=its, stdout=its, stderr=its) as process:
        shown = b""
        for prompts, keys in enumerate([b"r", b"xf", b"e", b"Never force-push.\n", b"k", b"k"], 1):
            while shown.count(b"[q]uit") + shown.count(b"wording") < prompts:
                assert select.select([ours], [], [], 20)[0] or process.kill(), shown
                shown += os.read(ours, 4096)
            os.write(ours, keys)
        assert process.wait(30) == 0
    os.close(ours), os.close(its)
    kept = ["CI uses Node 22", "From now on, lint first.", "Lunch is at noon", "Never force-push."]
    assert texts(hub.facts()) == kept and hub.review.queue() == []
