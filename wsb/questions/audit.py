"""Open a unit's gold on the host, and check it against the raw files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from pydantic import JsonValue

from wsb.protocol.errors import InputError
from wsb.protocol.record import Record
from wsb.protocol.units import Unit, Workspace
from wsb.questions.checks import edits, files, forms, queries, recipes
from wsb.questions.checks.case import AuditCase, AuditFlag, FlagKind, RawFiles
from wsb.questions.history import edits_by_question
from wsb.readers.pool import read_files
from wsb.run.folders import warn_of_edits
from wsb.run.importing import fetch_units
from wsb.scoring.answers import normalise
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import verify_workspace
from wsb.util.output import ListOutput
from wsb.util.progress import progress

CHECKS = (
    forms.unmapped_evidence,
    forms.unscorable_gold,
    forms.unannounced_form,
    forms.ambiguous_date,
    forms.renamed_file,
    forms.distinct_rows,
    files.file_sets,
    files.file_count,
    files.absent_files,
    files.spans,
    queries.row_counts,
    queries.shared_values,
    recipes.recipes,
)
HEADINGS: dict[FlagKind, str] = {
    "wrong": "Gold that disagrees with the raw files",
    "evidence": "Evidence that maps to no raw file",
    "form": "Answers whose form the question does not announce",
    "ambiguous": "Questions with another defensible answer",
    "wording": "Wording that may mislead",
    "unchecked": "Could not be checked",
}


class FlaggedGold(Record):
    unit: str
    question: str
    kind: FlagKind
    reason: str
    text: str
    gold: JsonValue


@dataclass(frozen=True, repr=False)
class Audit(ListOutput[FlaggedGold]):
    findings: Sequence[FlaggedGold]  # the worst kind first
    units: Sequence[str]
    questions: int
    flagged: int

    def lines(self) -> Iterator[str]:
        for kind, group in groupby(self, key=lambda each: each.kind):
            yield f"{HEADINGS[kind]}:"
            yield from (f"  {each.unit} {each.question}: {each.reason}" for each in group)
            yield ""
        yield f"Flagged {self.flagged} of {self.questions} questions. Scores use the gold unchanged."


def audit_units(store: Store, patterns: Sequence[str]) -> Audit:
    """Audit the units named, or else all but persona units, which repeat the questions of task units."""
    units = fetch_units(store, patterns or store.unit_ids())
    units = [unit for unit in units if unit.can_be_served and (patterns or unit.track != "persona")]
    if not units:
        raise InputError("There are no questions to audit. Import some with `wsb import`.")
    warn_of_edits(store, units)
    found: list[FlaggedGold] = []
    with progress("Auditing", len(units)) as advance:
        for unit in units:
            found += _audit_unit(store, unit)
            advance()
    found.sort(key=lambda each: list(HEADINGS).index(each.kind))
    flagged = {(each.unit, each.question) for each in found if each.kind != "unchecked"}
    return Audit(found, [unit.id for unit in units], sum(unit.questions for unit in units), len(flagged))


def _audit_unit(store: Store, unit: Unit) -> Iterator[FlaggedGold]:
    verify_workspace(store, unit)
    asked = defaultdict(list)
    for question, gold in zip(open_questions(store, unit), open_gold(store, unit), strict=True):
        if not gold.validator:  # there, code decides the answer and the gold only describes it
            asked[question.workspace].append((question, gold))
    for workspace, pairs in asked.items():
        raw = _read(store, unit, unit.workspace(workspace))
        cases = [AuditCase(question, gold, raw) for question, gold in pairs]
        edited = edits_by_question(store, unit, [case for case in cases if not recipes.has_recipe(case)])
        for case, flag in _flags(cases, edited):
            facts = {"question": case.question.id, "text": case.question.text, "gold": case.gold.answer}
            yield FlaggedGold(unit=unit.id, **facts, **flag._asdict())


def _read(store: Store, unit: Unit, workspace: Workspace) -> RawFiles:
    prefix = f"{workspace.folder}/" if workspace.folder else ""
    paths = [file.path.removeprefix(prefix) for file in unit.files if file.path.startswith(prefix)]
    documents = read_files(store.workspace(unit.digest) / workspace.folder, paths)
    return RawFiles({document.path: document for document in documents})


def _flags(
    cases: Sequence[AuditCase], edited: Mapping[str, Sequence[edits.Edit]]
) -> Iterator[tuple[AuditCase, AuditFlag]]:
    results = queries.run_queries(cases)
    first_asked: dict[str, AuditCase] = {}
    for case in cases:
        flags = [flag for check in CHECKS for flag in check(case)]
        flags += queries.recorded_queries(case, results)
        if not any(flag.kind in ("wrong", "unchecked") for flag in flags):
            changes = edited.get(case.question.id)
            flags += edits.stale_gold(case, changes) if changes else edits.unstated_gold(case)
        twin = first_asked.setdefault(normalise(case.question.text), case)
        if sorted(map(normalise, twin.parts)) != sorted(map(normalise, case.parts)):
            flags.append(AuditFlag("ambiguous", f"{twin.question.id} has the same words and other gold."))
        yield from ((case, flag) for flag in dict.fromkeys(flags))
