"""Attach questions to a workspace, and map their evidence to its raw files."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import JsonValue

from wsb.datasets.entries import EVIDENCE, QuestionEntry
from wsb.datasets.pages import names_with_pages, owners_of_pages, pages_of
from wsb.datasets.prefixes import EvidenceNames
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import ABSTAIN, Gold, Question
from wsb.scoring.written.terms import ambiguous_amounts, ambiguous_dates
from wsb.scoring.written.text import plain
from wsb.surface.file_names import FileNames, has_prefix, without_prefix
from wsb.util.text import some_of

MAX_NAME_CHARS = 4096
_GRAPH_NODE = re.compile(r"^t\d+::")

_NO_ANSWER = re.compile(
    r"(?i)n[/.]a|na|unknown|unanswerable|tb[cd]|[-?]+|no (?:answer|data|information)|(?:i )?don't know"
    r"|not (?:applicable|available|known|stated|specified|mentioned|found|given|in the \w+)"
)


def with_questions(draft: UnitDraft, entries: Sequence[QuestionEntry]) -> UnitDraft:
    """Add questions to the draft of a single workspace, and warn of evidence that names none of its files."""
    (workspace,) = draft.workspaces
    names = EvidenceNames(draft.files)
    gold = [_gold_with_files(entry, names) for entry in entries]
    warnings = list(draft.warnings)
    if unmapped := [f"{name} ({each.id})" for each in gold for name in each.unmapped]:
        warnings.append(f"Evidence that names no single raw file, and is not scored: {some_of(unmapped)}")
    if dates := [f"{text} ({each.id})" for each in gold for text in ambiguous_dates(each)]:
        warnings.append(
            f"Dates that pass with either the day or the month first: {some_of(dates)}. Write YYYY-MM-DD."
        )
    if amounts := [f"{text} ({each.id})" for each in gold for text in ambiguous_amounts(each)]:
        warnings.append(
            f"Amounts that pass with the point read as a decimal point or as thousands: {some_of(amounts)}. "
            "Write 1200 or 1.20 for 1.200."
        )
    if blanks := [f"{each.answer} ({each.id})" for each in gold if _may_mean_no_answer(each)]:
        warnings.append(
            f"Answers that are scored as these very words: {some_of(blanks)}. "
            f"If the files do not hold the answer, write {ABSTAIN}."
        )
    if serials := [f"{entry.gold.answer} ({entry.gold.id})" for entry in entries if _is_day_number(entry)]:
        warnings.append(
            f"Dates that a spreadsheet seems to have turned into numbers: {some_of(serials)}. Retype them."
        )
    questions = [Question(id=entry.gold.id, text=entry.text, workspace=workspace.id) for entry in entries]
    return replace(draft, questions=questions, gold=gold, warnings=warnings)


def names_prefixed_file(entries: Sequence[QuestionEntry], files: Iterable[str]) -> bool:
    """Whether any evidence spells out the hex prefix of one of the files."""
    names = FileNames(filter(has_prefix, files))
    return any(path for entry in entries for item in entry.evidence for _, path in raw_files(item, names))


def _may_mean_no_answer(gold: Gold) -> bool:
    return gold.inferred is not None and bool(_NO_ANSWER.fullmatch(plain(str(gold.answer))))


def _is_day_number(entry: QuestionEntry) -> bool:
    """Spreadsheets count days from 1900, so a recent date that has lost its format is about 45000."""
    asks_date = re.search(r"(?i)^when\b|\b(?:what|which) (?:is the |was the )?(?:\w+ )?date\b", entry.text)
    return bool(asks_date and entry.gold.inferred and re.fullmatch(r"[34]\d{4}", str(entry.gold.answer)))


def _gold_with_files(entry: QuestionEntry, names: FileNames) -> Gold:
    found = [pair for item in entry.evidence for pair in raw_files(item, names)]
    files = dict.fromkeys(path for _, path in found if path)
    unmapped = dict.fromkeys(name for name, path in found if not path)
    return entry.gold.but(files=tuple(files), unmapped=tuple(unmapped))


def raw_files(item: Mapping[str, JsonValue], names: FileNames) -> Iterator[tuple[str, str | None]]:
    """Yield each name in an evidence item, with the raw file that it stands for, or None."""
    members, path = item.get("verified_complete_set"), item.get("graph_path")
    if isinstance(members, list):
        yield from ((str(member), _graph_file(str(member), names)) for member in members)
    elif isinstance(path, list):
        node = str(path[-1]) if path else ""
        yield node or "an empty graph path", _graph_file(node, names)
    elif text := _name_in(item):
        yield from ((name, file) for name, file, _ in _named_files(text, names))
    else:
        yield f"a {item.get('surface') or 'source'} item with no file", None


def gold_pages(gold: Gold) -> dict[str, list[range]]:
    """Give the pages of each gold file that has any. They are read from the evidence as it was sealed."""
    items, names = gold.details.get(EVIDENCE), EvidenceNames(gold.files)
    pages: dict[str, list[range]] = {}
    for item in items if isinstance(items, list) else []:
        if not isinstance(item, dict):
            continue
        named = _named_files(_name_in(item), names)
        owners = owners_of_pages([file or name for name, file, _ in named])
        for at, (name, file, written) in enumerate(named):
            spans = written or (pages_of(item) if at in owners else [])
            if file and spans and name not in gold.unmapped:
                pages.setdefault(file, []).extend(spans)
    return pages


def _name_in(item: Mapping[str, JsonValue]) -> str:
    return str(item.get("source_file") or item.get("file") or item.get("table") or "")[:MAX_NAME_CHARS]


def _graph_file(node: str, names: FileNames) -> str | None:
    """Find a graph node's raw file. The suffix must match too: `report.md` is not `report.xlsx`."""
    name = _GRAPH_NODE.sub("", node)
    path = names.resolve(name)
    return (
        path if path and without_prefix(path).casefold().endswith(without_prefix(name).casefold()) else None
    )


def _named_files(text: str, names: FileNames) -> list[tuple[str, str | None, list[range]]]:
    """Find the names in a text, each with its file and its pages."""
    named = names_with_pages(text, lambda name: _file(name, names))
    return [(name, _file(name, names), pages) for name, pages in named]


def _file(name: str, names: FileNames) -> str | None:
    """Find the one file that a path names. It may start above the workspace, and use either slash."""
    parts = name.replace("\\", "/").split("/")
    for start in range(len(parts)):
        if candidates := names.candidates("/".join(parts[start:])):
            return candidates[0] if len(candidates) == 1 else None
    return names.resolve("/".join(parts))  # that of a file inside another
