"""Finishes a restore or a purge that was killed."""

from ai_context.history import purge, restore, unfinished
from ai_context.hub import Hub


def resume(hub: Hub) -> None:
    """Raises Busy rather than wait, as the work may simply be going on in another process."""
    with hub.session.locked(patience=0):
        work = unfinished.read(hub.root)
        if "purge" in work:
            purge.finish(hub)
            hub.notify("finished a purge that was interrupted")
        elif "restore" in work:
            restore.finish(hub, restore.Source(*work["restore"]), work["started"])
            hub.notify("finished a restore that was interrupted")
