"""A hub in which most features have left their files."""

import json
from pathlib import Path

from ai_context.access.account import Account
from tests.support import drop, run, write


def use_most_features(hub, home, shop, word="plain"):
    """Each text of the user's holds the word, between "left" and "right"."""
    said = f"left {word} right"
    hub.remember("Unrelated", type="decision", tags=["build"], ttl="30d")
    hub.remember(f"Live {said}")
    hub.remember(f"In the shop {said}", project="shop")
    hub.forget(hub.remember(f"Forgotten {said}").id)
    hub.journal.write(f"Noted {said}")
    drop(hub, "bad.jsonl", [{"text": f"Rejected {said}", "ttl": "never"}])
    skill = f"---\nname: deploy\ndescription: Ships {said}\n---\nSteps {said}\n"
    write(Path(hub.root, "skills/deploy/SKILL.md"), skill)
    write(home / ".claude/settings.json", "{}")
    run("enable", "claude", "--apply")
    run("skills", "index")
    run("config", "set", "context.budget", "123456")
    Account(hub.root).reset()
    hub.access.use_key(hub.access.create_key("laptop")[1])

    message = {"role": "user", "content": f"Please look at {said} for me"}
    turn = {"type": "user", "uuid": "1", "cwd": str(home), "message": message}
    transcript = write(home / "chat.jsonl", json.dumps(turn) + "\n")
    run("capture", transcript, "--tool", "claude")
    run("hook", "start", "--tool", "claude", stdin=json.dumps({"session_id": "one"}))
    run("project", "ignore", cwd=shop)
    hub.sync()
    hub.history.snapshot(f"Saved {said}")
    hub.remember(f"Waiting {said}")
    hub.history.backup()
