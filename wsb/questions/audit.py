"""Open a unit's gold on the host, and check it against the raw files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import JsonValue

from wsb.protocol.record import Record
from wsb.protocol.units import Unit, Workspace
from wsb.questions.checks import files, forms, queries
from wsb.questions.checks.case import AuditCase, Flag, FlagKind, RawFiles
from wsb.readers.pool import read_files
from wsb.scoring.answers import normalise
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import verify_workspace
from wsb.util.progress import progress

CHECKS = (
    forms.unmapped_evidence,
    forms.unscorable_gold,
    forms.unannounced_form,
    forms.renamed_file,
    forms.distinct_rows,
    files.file_sets,
    files.file_count,
    files.absent_files,
    files.spans,
    queries.row_counts,
    queries.shared_values,
)


class Finding(Record):
    unit: str
    question: str
    kind: FlagKind
    reason: str
    text: str
    gold: JsonValue


def audit_units(store: Store, units: Sequence[Unit]) -> list[Finding]:
    """The worst kind first."""
    findings: list[Finding] = []
    with progress("Auditing", len(units)) as advance:
        for unit in units:
            findings += _audit_unit(store, unit)
            advance()
    return sorted(findings, key=lambda finding: get_args(FlagKind).index(finding.kind))


def _audit_unit(store: Store, unit: Unit) -> Iterator[Finding]:
    verify_workspace(store, unit)
    asked = defaultdict(list)
    for question, gold in zip(open_questions(store, unit), open_gold(store, unit), strict=True):
        if not gold.validator:  # there, code decides the answer and the gold only describes it
            asked[question.workspace].append((question, gold))
    for workspace, pairs in asked.items():
        raw = _read(store, unit, unit.workspace(workspace))
        for case, flag in _flags([AuditCase(question, gold, raw) for question, gold in pairs]):
            facts = {"question": case.question.id, "text": case.question.text, "gold": case.gold.answer}
            yield Finding(unit=unit.id, **facts, **flag._asdict())


def _read(store: Store, unit: Unit, workspace: Workspace) -> RawFiles:
    prefix = f"{workspace.folder}/" if workspace.folder else ""
    paths = [file.path.removeprefix(prefix) for file in unit.files if file.path.startswith(prefix)]
    documents = read_files(store.workspace(unit.digest) / workspace.folder, paths)
    return RawFiles({document.path: document for document in documents})


def _flags(cases: Sequence[AuditCase]) -> Iterator[tuple[AuditCase, Flag]]:
    results = queries.run_queries(cases)
    first_asked: dict[str, AuditCase] = {}
    for case in cases:
        flags = [flag for check in CHECKS for flag in check(case)]
        flags += queries.recorded_queries(case, results)
        twin = first_asked.setdefault(normalise(case.question.text), case)
        if sorted(map(normalise, twin.parts)) != sorted(map(normalise, case.parts)):
            flags.append(Flag("ambiguous", f"{twin.question.id} has the same words and other gold."))
        yield from ((case, flag) for flag in dict.fromkeys(flags))
