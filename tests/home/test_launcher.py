"""Starting a command of ours in the background."""

from tests.support import canonical
from tests.transcripts import eventually


def test_a_sync_runs_in_the_background(hub):
    hub.remember("CI uses Node 22", "ops")
    hub.sync_in_background()
    eventually(canonical(hub, "ops.md").exists)
