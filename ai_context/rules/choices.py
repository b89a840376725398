"""Which rules the user has pinned or hidden.

A choice is stored as a relation from the project to a wording, such as `hides [[rule 3fa9c2…]]`.
So it is undone, merged, renamed and backed up as any fact is, and holds none of the rule's text.
"""

from ai_context.db.transaction import Transaction
from ai_context.db.view import View, id_prefix
from ai_context.model.fact import RELATION, RULE_CHOICE, Fact, relation_text
from ai_context.model.filter import Filter
from ai_context.projects import registry

PINS, HIDES = "pins", "hides"
ALL = Filter(type=RELATION, tags=(RULE_CHOICE,))
_TARGET = "rule "
_SOURCE = "rule:"


def of(view: View, project: str, kind: str) -> dict[Fact, str]:
    stored = view.select(ALL._replace(projects=registry.with_former_ids(view.root, [project])))
    return {one: wording_in(one) for one in stored if one.link[0] == kind}


def wording_in(choice: Fact) -> str:
    return choice.link[1].removeprefix(_TARGET)


def rule_id_in(choice: Fact) -> str:
    """Return the id by which its rule was named. A choice that an upgrade made has only its own."""
    return choice.source.removeprefix(_SOURCE) if choice.source.startswith(_SOURCE) else choice.id


def as_fact(project: str, kind: str, wording: str) -> Fact:
    text = relation_text(kind, _TARGET + wording)
    return Fact(text, project, project, type=RELATION, tags=(RULE_CHOICE,))


def make(transaction: Transaction, project: str, kind: str, wording: str, rule_id: str) -> None:
    """Pin or hide the rules with a wording. The id is that by which the user named one of them."""
    if not transaction.find(choice := as_fact(project, kind, wording)):
        transaction.add(choice._replace(source=_SOURCE + rule_id))


def hiding(view: View, rule_id: str) -> list[Fact]:
    """Return the choices that were made by hiding this id, which a new heading may have changed."""
    start = id_prefix(rule_id)
    return [x for x in view.select(ALL) if x.link[0] == HIDES and rule_id_in(x).startswith(start)]
