"""Lists what models were told, with what has become of each fact since."""

from ai_context.hub import Hub
from ai_context.model.serialize import fact_data
from ai_context.server.parameters import Parameters
from ai_context.util.files import Json


def occasions(hub: Hub, asked: Parameters) -> Json:
    tool = asked.text("tool").strip()
    found = hub.given.select(asked.limit + 1, projects=asked.projects, tool=tool)
    shown = found[: asked.limit]
    fates = {
        fact_id: {
            "now": fact_data(fate.fact) if fate.fact else None,
            "reason": fate.reason,
            "isRule": fate.is_rule,
        }
        for fact_id, fate in hub.given.fates(shown).items()
    }
    listed = [
        occasion._asdict() | {"facts": [told | fates[told["id"]] for told in occasion.facts]}
        for occasion in shown
    ]
    return {"occasions": listed, "more": len(found) > asked.limit}
