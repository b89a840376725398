"""Keeps what a forgotten fact said out of the quotations from conversations."""

import json
import re
from contextlib import suppress

from ai_context.home.layout import ARCHIVE, hub_path
from ai_context.model.fact import GLOBAL
from ai_context.projects import registry
from ai_context.store import archive, learned
from ai_context.util import files

_REASONS = (archive.FORGOTTEN, archive.REMOVED_BY_HAND)
_GAP = "[…]"
_BETWEEN_SENTENCES = r"(\s*(?:Asked|Last asked|Stopped at): |(?<=[.!?;…])\s+|(?<=[。！？；])|\n)"
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
_SAME = 0.75  # the share of a fact's words that a sentence must have
_FEWEST_WORDS = 3  # of a sentence that says only a part of a fact


class Forgotten:
    """The words of the facts that were forgotten in a project, or everywhere."""

    def __init__(self, root: str, project: str) -> None:
        projects = {GLOBAL, *registry.with_former_ids(root, [project])}
        self._facts = [
            words
            for gone in _forgotten(root)
            if gone.fact.project in projects
            for text in (gone.fact.text, learned.quote_for(root, gone.fact))
            if (words := _words(text))
        ]

    def removed_from(self, text: str) -> str:
        """Return a text with a gap in place of each sentence that says such a fact."""
        pieces = re.split(_BETWEEN_SENTENCES, text) if self._facts else [text]
        pieces[::2] = [_GAP if self._is_said_in(one) else one for one in pieces[::2]]
        return "".join(pieces)

    def _is_said_in(self, sentence: str) -> bool:
        words = _words(sentence)
        # A fact may have several sentences, and a quotation may be cut short.
        as_a_part = max(_SAME * len(words), _FEWEST_WORDS)
        return any(len(words & fact) >= min(_SAME * len(fact), as_a_part) for fact in self._facts)


def _forgotten(root: str) -> list[archive.ArchivedFact]:
    """Parse only the lines that matter, since hooks wait for this."""
    found = []
    for _, file in files.walk(hub_path(root, ARCHIVE)):
        for line in (files.read_bytes(file.path) or b"").splitlines():
            if any(reason.encode() in line for reason in _REASONS):
                with suppress(ValueError):
                    found.append(archive.from_record(json.loads(line)))
    return [gone for gone in found if gone and gone.reason in _REASONS]


def _words(text: str) -> set[str]:
    return set(re.findall(_WORD, text.casefold()))
