"""Name the files that Builders could not read, in one note for each kind of cause."""

import re
from collections.abc import Iterable

from wsb.protocol.results import UnreadFile
from wsb.readers.unpacking import PROBLEM_INSIDE
from wsb.report.figures import plural
from wsb.util.text import some_of

MOST_CAUSES = 10
FILES_NAMED = 8

_DETAIL = re.compile(r" \(.*\)")  # such as page numbers, or a library's own words


def notes_by_cause(
    found: Iterable[tuple[str, UnreadFile]], *, name_units: bool, heading: str = "Unread"
) -> list[str]:
    """`found` pairs each file with its run. The cause of the most files comes first."""
    by_cause: dict[str, list[tuple[str, UnreadFile]]] = {}
    for run, outer in found:
        inside = PROBLEM_INSIDE.fullmatch(outer.reason)
        each = outer.but(file=f"{outer.file}/{inside['inner']}", reason=inside["reason"]) if inside else outer
        by_cause.setdefault(_DETAIL.sub("", each.reason), []).append((run, each))
    notes = []
    for cause, group in by_cause.items():
        runs = ", ".join(dict.fromkeys(run for run, _ in group))
        files = dict.fromkeys(f"{each.unit}/{each.file}" if name_units else each.file for _, each in group)
        reason, *others = {each.reason for _, each in group}
        note = f"{heading} ({runs}): {some_of(files, FILES_NAMED)}. {_sentence(cause if others else reason)}"
        notes.append((len(files), note))
    notes.sort(key=lambda each: -each[0])
    shown = [note for _, note in notes[:MOST_CAUSES]]
    if rest := sum(count for count, _ in notes[MOST_CAUSES:]):
        shown.append(f"{heading} for other reasons: {plural(rest, 'file')}. --json lists them.")
    return shown


def _sentence(reason: str) -> str:
    return f"{reason[0].upper()}{reason[1:].removesuffix('.')}." if reason else "The Builder gave no reason."
