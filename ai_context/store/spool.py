"""Sorts a long inbox file's submissions by entity on disk, so that memory stays bounded."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile

from ai_context.model.fact import entity_key
from ai_context.store.records import Submission

_BATCH_RECORDS = 50_000
_BATCH_CHARACTERS = 8 * 1024 * 1024


class Spool:
    """Submissions in a temporary file, which the system deletes however the process ends."""

    def __init__(self, folder: str) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._starts: defaultdict[str, array[int]] = defaultdict(lambda: array("Q"))
        self._starts_of_superseding = array("Q")  # last, as what they name must be there first

    def close(self) -> None:
        self._file.close()

    def add(self, submission: Submission) -> None:
        if submission.supersedes:
            starts = self._starts_of_superseding
        else:
            starts = self._starts[entity_key(submission.fact.project, submission.fact.entity)]
        starts.append(self._file.tell())
        pickle.dump(submission, self._file)

    def batches(self) -> Iterator[list[Submission]]:
        """Yield the submissions in batches of few entities, so that each opens few pages."""
        batch: list[Submission] = []
        size = 0
        for starts in (*self._starts.values(), self._starts_of_superseding):
            for start in starts:
                self._file.seek(start)
                batch.append(pickle.load(self._file))
                size += len(batch[-1].fact.text)
                if len(batch) >= _BATCH_RECORDS or size >= _BATCH_CHARACTERS:
                    yield batch
                    batch, size = [], 0
        yield batch
