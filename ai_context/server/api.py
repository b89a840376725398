"""What the web page reads and changes, once its user has logged in. No API key reaches these."""

from collections.abc import Callable

from ai_context.hub import Hub
from ai_context.server.parameters import Parameters
from ai_context.server.routes import activity, facts
from ai_context.util.files import Json
from ai_context.util.text import visible

Route = Callable[[Hub, Parameters], Json]


def respond(route: Route, hub: Hub, asked: Parameters) -> object:
    """Return a route's answer, with the notices that the shell would have printed."""
    notices: list[str] = []
    hub.notify = notices.append
    answer = route(hub.expecting(asked.versions), asked)
    return shown(answer | {"notices": list(dict.fromkeys(notices))})


def shown(answer: object) -> object:
    """Return an answer with the invisible characters of its texts marked, for the page."""
    if isinstance(answer, dict):
        return {key: shown(value) for key, value in answer.items()}
    if isinstance(answer, list | tuple):
        return [shown(item) for item in answer]
    return visible(answer) if isinstance(answer, str) else answer


def _undoable(route: Route) -> Route:
    """Add to a route's answer the id with which `/api/undo` takes its change back."""

    def answer(hub: Hub, asked: Parameters) -> Json:
        before = hub.tidy.last_change()
        result = route(hub, asked)
        after = hub.tidy.last_change()
        return result | {"undo": after if after != before else None}

    return answer


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/overview"): facts.overview,
    ("GET", "/api/facts"): facts.find,
    ("GET", "/api/facts/ids"): facts.fact_ids,
    ("GET", "/api/facts/current"): facts.current_fact,
    ("POST", "/api/facts/add"): facts.add,
    ("POST", "/api/facts/edit"): _undoable(facts.edit),
    ("POST", "/api/facts/forget"): _undoable(facts.forget),
    ("POST", "/api/facts/unforget"): _undoable(facts.unforget),
    ("GET", "/api/archive"): facts.archive,
    ("POST", "/api/chosen/move"): _undoable(facts.move_chosen),
    ("POST", "/api/chosen/pin"): _undoable(facts.pin_chosen),
    ("POST", "/api/chosen/unpin"): _undoable(facts.unpin_chosen),
    ("POST", "/api/chosen/forget"): _undoable(facts.forget_chosen),
    ("POST", "/api/chosen/keep"): _undoable(facts.keep_chosen),
    ("POST", "/api/chosen/unforget"): _undoable(facts.unforget_chosen),
    ("POST", "/api/chosen/share"): facts.share_chosen,
    ("GET", "/api/checkouts"): facts.checkouts,
    ("POST", "/api/entities/rename"): _undoable(facts.rename_entity),
    ("POST", "/api/projects/rename"): _undoable(facts.rename_project),
    ("GET", "/api/undo"): facts.last_change,
    ("POST", "/api/undo"): facts.undo,
    ("GET", "/api/review"): facts.review_queue,
    ("POST", "/api/review"): _undoable(facts.review_decide),
    ("GET", "/api/learning"): lambda hub, asked: hub.learning.status()._asdict(),
    ("GET", "/api/given"): activity.given,
    ("GET", "/api/conversations"): activity.conversations,
    ("GET", "/api/conversation"): activity.conversation,
    ("POST", "/api/conversation/forget"): activity.forget_conversation,
    ("GET", "/api/journal"): activity.journal,
    ("GET", "/api/entities"): facts.entities,
    ("GET", "/api/neighbours"): facts.neighbours,
    ("GET", "/api/keys"): activity.keys,
    ("POST", "/api/keys/create"): activity.create_key,
    ("POST", "/api/keys/revoke"): activity.revoke_key,
}
