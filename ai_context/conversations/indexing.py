"""Brings the archive's index up to date with its files, which are the truth."""

from binascii import crc32
from collections.abc import Collection

from ai_context.conversations import fixes, steps
from ai_context.conversations.index import TurnIndex
from ai_context.home.layout import CONVERSATIONS, hub_path
from ai_context.hosts.transcript import HUMAN
from ai_context.model.conversation import Conversation
from ai_context.model.results import Progress
from ai_context.store import conversation_files, learned
from ai_context.store.conversation_files import ConversationFile
from ai_context.util import files

_TURNS_PER_SAVE = 50_000
_TERMS_PER_SAVE = 100_000  # each takes memory until it is saved
_TITLE_LENGTH = 200


def update(
    root: str, index: TurnIndex, changed: Collection[str], progress: Progress, *, scan: bool = False
) -> None:
    """Index the conversations that have changed and, with `scan`, all whose files have."""
    folder_stamp = files.stamp(hub_path(root, CONVERSATIONS))
    if scan:
        known, present = index.stamps(), conversation_files.stamps(root)
        index.remove(known.keys() - present.keys())
        changed = {*changed, *(one for one in present if known.get(one) != present[one])}
    saved_size = index.size
    for done, conversation in enumerate(sorted(changed)):
        progress("indexing conversations", done, len(changed))
        _index_file(root, index, conversation)
        if (
            index.size - saved_size >= _TURNS_PER_SAVE
            or len(index.postings.unsaved) >= _TERMS_PER_SAVE
        ):
            index.save()
            saved_size = index.size
    index.folder_stamp = folder_stamp


def _index_file(root: str, index: TurnIndex, conversation_id: str) -> None:
    path = conversation_files.path_of(root, conversation_id)
    stamp = files.stamp(path)
    data = files.read_bytes(path) or b""
    size, checksum = index.indexed_part(conversation_id)
    has_only_grown = crc32(data[:size]) == checksum and data[size : size + 4] in (b"", b"\n## ")
    if size and not has_only_grown:
        index.remove([conversation_id])
        size = checksum = 0
    # The latest of the known turns are read again, as a new one may cure a failure among them.
    start = conversation_files.start_of_latest(data, size)
    file = conversation_files.parse(data, start)
    if file.turns:
        conversation = _summary(conversation_id, file)
        if start:
            conversation = _joined(index.with_id(conversation_id)[0], conversation)
        new = [pair for pair in zip(file.starts, file.turns, strict=True) if pair[0] >= size]
        index.add(conversation, new, (stamp, len(data), crc32(data[size:], checksum)))
        cured = fixes.learned_from(steps.steps_of(file.turns))
        index.set_fixes(conversation, cured, file.turns[0].number)
        is_growing = size and new  # then the summary is the one that was indexed before
        if not is_growing and (summary := learned.summary_of(root, conversation_id)):
            words = [summary.title, summary.conclusion, *summary.open]
            index.add_words(conversation_id, " ".join(words))


def _joined(known: Conversation, latest: Conversation) -> Conversation:
    return latest._replace(
        started=min(known.started, latest.started),
        ended=max(known.ended, latest.ended),
        title=known.title,
        files=list(dict.fromkeys(known.files + latest.files)),
    )


def _summary(conversation_id: str, file: ConversationFile) -> Conversation:
    turns = file.turns
    first_prompt = next((turn for turn in turns if turn.role == HUMAN), turns[0])
    return Conversation(
        id=conversation_id,
        tool=file.tool,
        project=file.project,
        branch=turns[-1].branch,
        started=min(turn.time for turn in turns),
        ended=max(turn.time for turn in turns),
        turns=turns[-1].number,
        title=" ".join(first_prompt.text[:_TITLE_LENGTH].split()),
        files=steps.edited_files(turns),
    )
