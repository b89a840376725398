"""Reads a model's answer, and applies as much of it as the request's turns bear out."""

import json
import re
from itertools import islice
from unicodedata import normalize

from ai_context.conversations.api import Conversations
from ai_context.conversations.archive import ConversationStore
from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home import layout, lock, log
from ai_context.learning import changes, requests
from ai_context.learning.changes import ADD, CONFIRM, OPS, REPLACE, Change
from ai_context.learning.turns import Exchange, Part, as_line
from ai_context.model import budget
from ai_context.model.conversation import Summary
from ai_context.model.fact import FACT_TYPES, STOP_FIELDS
from ai_context.model.results import Learned, Refusal
from ai_context.store import blocklist, learned, news, records
from ai_context.store.blocklist import Secrets
from ai_context.util.files import Json
from ai_context.util.text import without_surrogates

# All in characters.
_LONGEST_ANSWER = 200_000
_LONGEST_FACT = 600
_LONGEST_QUOTE = 600  # that is kept
_SHORTEST_QUOTE = 8  # bytes; less proves nothing, unless it is the whole message
# In tokens.
_TITLE = 40
_CONCLUSION = 300
_OPEN_ITEM = 60

_MOST_OPEN_ITEMS = 8
_MOST_ITEMS = 100
_MOST_BRACES = 200  # that are tried as the start of the answer


def _object(**fields: Json) -> Json:
    closed = {"required": list(fields), "additionalProperties": False}  # as strict servers demand
    return {"type": "object", "properties": fields, **closed}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


_TEXT, _FLAG = {"type": "string"}, {"type": "boolean"}
_CHANGE = _object(
    op=_TEXT | {"enum": list(OPS)},
    id=_TEXT,
    text=_TEXT,
    quote=_TEXT,
    type=_TEXT | {"enum": list(FACT_TYPES)},
    sure=_FLAG,
    everywhere=_FLAG,
    **{key: _list(_TEXT) for key in STOP_FIELDS},
)
_SUMMARY = _object(id=_TEXT, title=_TEXT, conclusion=_TEXT, open=_list(_TEXT))
SCHEMA = _object(facts=_list(_CHANGE), conversations=_list(_SUMMARY))


class Unfounded(InvalidInput):
    """An answer of the right shape, of which the turns bear out nothing."""

    def __init__(self, refused: list[Refusal]) -> None:
        super().__init__(f"nothing in the answer is borne out: {refused[0].reason}")
        self.refused = refused


def apply(db: Database, request_id: str, text: str) -> Learned:
    """Apply the answer to a request. A bad one raises InvalidInput, and its turns still wait.

    The facts are saved first, and saving them again changes nothing, so this may be killed.
    The caller does not hold the capture lock.
    """
    answer = _answer_in(text)
    requests.parts_of(db, request_id)  # before a lock is made in what may be no hub
    with lock.held(db.root, name=layout.CAPTURE_LOCK):
        parts = requests.parts_of(db, request_id)
        purged = blocklist.load(db.root)
        wanted: list[Change] = []
        summaries: dict[str, Summary] = {}
        refused: list[Refusal] = []
        for item in answer["facts"]:
            try:
                wanted.append(change := _change(item, parts, purged))
                wanted[-1] = _with_stops(change, item, purged)  # a bad stop costs only itself
            except InvalidInput as error:
                refused.append(Refusal(_about(item, purged), str(error)))
        for item in answer["conversations"]:
            if item.get("id") not in [part.conversation for part in parts]:
                refused.append(
                    Refusal(_about(item, purged), "it is no conversation of the request")
                )
            elif summary := _summary(item, purged):
                summaries[item["id"]] = summary
        if refused and not wanted and (answer["facts"] or not summaries):
            raise Unfounded(refused)
        done, quotes = changes.make(db, wanted)
        for part in parts:
            key = part.conversation
            old = learned.load(db.root, key)
            end, summary = part.exchanges[-1].end, summaries.get(key, old.summary)
            learned.save(db.root, key, learned.Notes(end, summary, {**quotes[key], **old.quotes}))
        requests.close(db.root, request_id)
        archive = ConversationStore(db)
        for key in summaries:  # which search goes by too
            archive.note_change(key)
        archive.finish()
    news.add(db.root, done.added + done.replaced)
    for fact in (*done.added, *done.replaced):
        if fact.has_stops:
            db.notify(f"{fact.id} has a stop. {Conversations(db).would_stop(fact)}")
    log.write(db.root, "learn", added=len(done.added), refused=len(refused + done.refused))
    return done._replace(refused=refused + done.refused)


def _answer_in(text: str) -> Json:
    """Return the last object with "facts" in a reply. Models put prose and fences around it."""
    if len(text) > _LONGEST_ANSWER:
        raise InvalidInput(f"the answer is over the limit of {_LONGEST_ANSWER:,} characters")
    answer: Json = {}
    fault = ""
    for brace in islice(re.finditer(r'\{\s*"(?:facts|conversations)"|\A\s*\{', text), _MOST_BRACES):
        try:
            found = json.JSONDecoder().raw_decode(text, text.index("{", brace.start()))[0]
            answer = found if "facts" in found else answer
        except (ValueError, RecursionError) as error:
            fault = f" ({error})"
    lists = {"facts": answer.get("facts"), "conversations": answer.get("conversations") or []}
    for name, items in lists.items():
        is_list = isinstance(items, list) and len(items) <= _MOST_ITEMS
        if not (is_list and all(isinstance(item, dict) for item in items or ())):
            raise InvalidInput(
                f'the answer must be JSON whose "{name}" is a list of at most {_MOST_ITEMS} '
                f"objects{fault}; nothing was changed, and the turns still wait"
            )
    return lists


def _line(value: object, purged: Secrets) -> str:
    """Return a model's text as one clean line. Any other value counts as none."""
    is_text = isinstance(value, str)
    return as_line(purged.remove_from_text(without_surrogates(str(value)))) if is_text else ""


def _about(item: Json, purged: Secrets) -> str:
    return _line(item.get("text") or item.get("id"), purged)[:_LONGEST_FACT]


def _change(item: Json, parts: list[Part], purged: Secrets) -> Change:
    op, target, text, quote, kind = (
        _line(item.get(name), purged) for name in ("op", "id", "text", "quote", "type")
    )
    op, kind = op.lower(), kind.lower()
    if op not in OPS:
        raise InvalidInput(f'"op" must be one of {", ".join(OPS)}')
    if kind and kind not in FACT_TYPES:
        raise InvalidInput(f'"type" must be one of {", ".join(FACT_TYPES)}')
    if op in (ADD, REPLACE) and not (any(map(str.isalpha, text)) and len(text) <= _LONGEST_FACT):
        raise InvalidInput(f'"text" must be a sentence of at most {_LONGEST_FACT} characters')
    part, exchange, by_user = _source_of(quote, parts)
    sure = item.get("sure")
    return Change(
        op=op,
        target=target.lower(),
        text=text if op in (ADD, REPLACE) else "",
        type=kind,
        is_sure=op == CONFIRM or sure is True or (sure is None and op != ADD),
        everywhere=item.get("everywhere") is True and by_user,
        quote=quote[:_LONGEST_QUOTE],
        by_user=by_user,
        part=part,
        exchange=exchange,
    )


def _with_stops(change: Change, item: Json, purged: Secrets) -> Change:
    """Add the calls that an entry stops. Raises InvalidInput if it may not, or names them badly."""
    given = {key: item[key] for key in STOP_FIELDS if item.get(key)}
    if not given:
        return change
    if not (change.by_user and change.is_sure) or change.type == "troubleshooting":
        raise InvalidInput("its stops were left out: they need a sure rule in the user's words")
    try:
        checked = records.to_submission({"text": "-", **given}, 0).fact
        records.check_unless(checked)
    except InvalidInput as error:
        raise InvalidInput(f"its stops were left out: {_line(str(error), purged)}") from None
    lists = {name: getattr(checked, name) for name in STOP_FIELDS.values()}
    return change._replace(
        stops={name: tuple(_line(one, purged) for one in lists[name]) for name in lists}
    )


def _source_of(quote: str, parts: list[Part]) -> tuple[Part, Exchange, bool]:
    """Return where a quote last stands, and whether the user said it."""
    said = [(part, one) for part in reversed(parts) for one in reversed(part.exchanges)]
    for part, exchange in said:
        if not exchange.is_scripted and _stands_in(quote, exchange.prompt):
            return part, exchange, True
    for part, exchange in said:
        if _stands_in(quote, exchange.reply):
            return part, exchange, False
    if len(quote.encode()) < _SHORTEST_QUOTE:
        raise InvalidInput("the quote is missing, or too short to bear anything out")
    raise InvalidInput("neither the user nor the assistant said the quote in these turns")


def _stands_in(quote: str, message: str) -> bool:
    """Only spacing, the Unicode form and the shape of quotation marks may differ."""
    straight = str.maketrans("‘’“”", "''\"\"")
    quote, message = (normalize("NFC", text).translate(straight) for text in (quote, message))
    return quote in message if len(quote.encode()) >= _SHORTEST_QUOTE else "" != quote == message


def _summary(item: Json, purged: Secrets) -> Summary | None:
    title = budget.clipped(_line(item.get("title"), purged), _TITLE)
    conclusion = budget.clipped(_line(item.get("conclusion"), purged), _CONCLUSION)
    listed = item["open"] if isinstance(item.get("open"), list) else [item.get("open")]
    items = (budget.clipped(_line(one, purged), _OPEN_ITEM) for one in listed[:_MOST_OPEN_ITEMS])
    return Summary(title, conclusion, list(filter(None, items))) if title or conclusion else None
