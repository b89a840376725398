"""How often the cure for a repeated error is offered: python -m tests.tools.bench.fixes

Each model-labelled case is a conversation's commands, and an error in a later conversation.
"""

import json
import tempfile
from pathlib import Path

from ai_context import Hub
from tests.support import repository
from tests.transcripts import Transcript

DATA = Path(__file__).parent / "data"


def offer(folder, case):
    """What a later conversation is told, after the case's steps were captured in a new hub."""
    hub, project = Hub(folder / "hub"), repository(folder / "project")
    transcript = Transcript(folder / "chat.jsonl", project).user("Get this working")
    for step in case["learn"]:
        if "edit" in step:
            transcript.edit(step["edit"])
        else:
            transcript.run(step["command"], None if step["ok"] else step["output"])
    transcript.capture(hub)
    later = case["later"]
    return hub.briefing("codex", "later", str(project)).for_error(later["command"], later["output"])


def main():
    print("| Set | Cures offered | Wrong offers |\n|---|---|---|")
    for name in ("tuning", "held-out"):
        cases = json.loads((DATA / f"fixes-{name}.json").read_bytes())
        right = wrong = 0
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                text = offer(Path(folder), case).text
            is_right = bool(case["cure"]) and case["cure"] in text.partition("What worked")[2]
            right += is_right
            wrong += bool(text) and not is_right
        cures = sum(bool(case["cure"]) for case in cases)
        print(f"| {name} | {right} of {cures} | {wrong} in {len(cases)} |")


if __name__ == "__main__":
    main()
