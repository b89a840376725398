"""Finishes a restore or a purge that was killed."""

from ai_context.errors import HubError
from ai_context.history import purge, restore, unfinished
from ai_context.hub import Hub


def resume(hub: Hub) -> None:
    """Raises Busy rather than wait, as the work may simply be going on in another process."""
    with hub.session.locked(patience=0):
        work = unfinished.read(hub.root)
        name = "purge" if "purge" in work else "restore"
        try:
            if "purge" in work:
                purge.finish(hub)
            elif "restore" in work:
                restore.finish(hub, restore.Source(*work["restore"]), work["started"])
            else:
                return
        except HubError as error:  # which is no reason to fail the command that came by
            hub.notify(f"could not finish a {name} that was interrupted: {error}")
        else:
            hub.notify(f"finished a {name} that was interrupted")
