"""Check gold about which files there are, and about what they say."""

import re
from collections.abc import Iterator

from wsb.datasets.evidence import raw_files
from wsb.questions.checks.case import AuditCase, AuditFlag
from wsb.questions.spans import fold_text
from wsb.scoring.answers import parse_number
from wsb.util.text import some_of

_IS_FILE_NAME = re.compile(r"(?i).+\.(?:md|txt|csv|jsonl?|xlsx?|docx?|pptx?|pdf|html|xml|png|py|java)")
_COUNTS_FILES = re.compile(
    r"(?i)how many (?:\.?(\w+) )?files are "
    r"(?:there|(?:there )?in (?:the|this) (?:folder|workspace|project))\?"
)


def file_sets(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag gold that claims to count or list every file, but does not."""
    for item in case.evidence:
        members = item.get("verified_complete_set")
        if not isinstance(members, list):
            continue
        present = {path for _, path in raw_files(item, case.raw.names) if path}
        query = item.get("graph_query")
        is_filtered = not isinstance(query, dict) or query.keys() - {"node", "relation"}
        expected = present if is_filtered else set(case.raw.documents)
        if parse_number(case.gold.answer) == len(members) != len(expected):
            yield AuditFlag(
                "wrong", f"The gold counts {len(members)} files; the workspace has {len(expected)}."
            )
        elif sorted(case.parts) == sorted(map(str, members)) and (left_out := sorted(expected - present)):
            yield AuditFlag("wrong", f"The gold leaves out {some_of(left_out)}.")


def file_count(case: AuditCase) -> Iterator[AuditFlag]:
    if not (asked := _COUNTS_FILES.fullmatch(case.question.text)):
        return
    suffix = f".{asked[1].lower()}" if asked[1] else ""
    count = sum(path.lower().endswith(suffix) for path in case.raw.documents)
    if count and parse_number(case.gold.answer) not in (None, count):
        yield AuditFlag("wrong", f"The gold counts {case.gold.answer} files; the workspace has {count}.")


def absent_files(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag gold that names a file which neither exists nor is mentioned in any file."""
    names = [part for part in case.parts if _IS_FILE_NAME.fullmatch(part)]
    if absent := [name for name in names if not case.raw.shows(name)]:
        yield AuditFlag("wrong", f"The gold names {some_of(absent)}, which the workspace does not have.")


def spans(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag evidence whose quoted text is not in its file."""
    for item in case.evidence:
        span, path = str(item.get("span") or ""), case.file_of(item)
        if not span or not path:
            continue
        if _letters(span) in _letters(case.raw.text(path)):
            yield from _span_in_other_files(case, span, path)
        elif case.raw.is_whole(path):
            remedy = " It is stale; `wsb questions` makes new ones." if case.gold.generated else ""
            yield AuditFlag("wrong", f"The quoted text {span!r} is not in {path}.{remedy}")
        else:
            yield AuditFlag("unchecked", f"{path} could not be read in full, so {span!r} was not found.")


def _letters(text: str) -> str:
    """Strip spaces, hyphens and Markdown marks, in which file converters differ."""
    return re.sub(r"[\s|*_#`\-]", "", fold_text(text))


def _span_in_other_files(case: AuditCase, span: str, path: str) -> Iterator[AuditFlag]:
    """Flag a question that asks which file has a quoted value, when another file has it too."""
    if case.raw.names.resolve(str(case.gold.answer)) != path or not case.quotes(span):
        return
    if others := [other for other in case.raw.containing(span) if other != path]:
        yield AuditFlag("ambiguous", f"{span!r} is also in {some_of(others)}.")
