"""Read and write DAB's submission file: a JSON list, with an entry for each trial of each query."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from wsb.datasets.dab.checkout import query_id, text_of
from wsb.protocol.errors import InputError

_KEYS = ("dataset", "query", "run", "answer")


@dataclass(frozen=True)
class SubmissionEntry:
    dataset: str
    query: int
    run: int  # from 0
    answer: JsonValue

    @property
    def query_id(self) -> str:
        return query_id(self.dataset, self.query)


def submission_bytes(entries: Iterable[SubmissionEntry]) -> bytes:
    listed = [
        {"dataset": entry.dataset, "query": str(entry.query), "run": str(entry.run), "answer": entry.answer}
        for entry in entries
    ]
    return f"{json.dumps(listed, indent=2)}\n".encode()


def read_submission(path: Path) -> list[SubmissionEntry]:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    try:
        listed = json.loads(text_of(path), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not listed or not isinstance(listed, list):
        raise InputError(f"{path} holds no answers. It should be a list of {{{', '.join(_KEYS)}}}.")
    entries: dict[tuple[str, int], SubmissionEntry] = {}
    for position, given in enumerate(listed, 1):
        entry = _entry(given, f"{path}: entry {position}")
        if entries.setdefault((entry.query_id, entry.run), entry) is not entry:
            raise InputError(f"{path}: entry {position} repeats run {entry.run} of {entry.query_id}.")
    return list(entries.values())


def _entry(given: Any, place: str) -> SubmissionEntry:
    fields = {key.strip().lower(): value for key, value in given.items()} if isinstance(given, dict) else {}
    if missing := [key for key in _KEYS if key not in fields]:
        raise InputError(f"{place} has no {', '.join(missing)}.")
    dataset = str(fields["dataset"]).strip().lower().removeprefix("query_")
    return SubmissionEntry(
        dataset, _number(fields, "query", place), _number(fields, "run", place), fields["answer"]
    )


def _number(fields: dict[str, Any], key: str, place: str) -> int:
    """Read a whole number that is written as 1, 1.0, "1", "q1" or "query1"."""
    spelled = re.fullmatch(
        rf"(?:{key}|{key[0]})?[ _]?([0-9]{{1,9}})(?:\.0)?", str(fields[key]).strip().lower()
    )
    if not spelled:
        raise InputError(f"{place} has the {key} {str(fields[key])[:50]!r}, which is not a whole number.")
    return int(spelled[1])
