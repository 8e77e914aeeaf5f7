"""Release an entity's checklist once its insights are frozen, and have a judge mark it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from wsb.protocol.digests import key_of, sha256
from wsb.protocol.errors import CostLimitError, TransportError
from wsb.protocol.ledger import Ledger
from wsb.protocol.usage import Usage
from wsb.research.checklist import WORDING, ChecklistJudge
from wsb.research.records import INSIGHT_KINDS, Exploration, Findings, Item, Marks, NamedJudge, StudyResult
from wsb.research.studies import StoredStudy
from wsb.run.context import Models
from wsb.run.executors import Threads
from wsb.scoring.judge import PARALLEL_VERDICTS, Judge
from wsb.store.release import mark_released
from wsb.util.files import write_atomically
from wsb.util.progress import log, progress


def score_studies(models: Models, studies: Sequence[StoredStudy], judge: str | None) -> list[StudyResult]:
    """Verify each, and with a judge, mark what has a checklist and is not marked yet."""
    results = []
    verified: set[str] = set()
    for study in studies:
        has_checklist = study.unit.track == "ddr"
        if judge and not has_checklist:
            log.info("%s has no checklist, so its insights are not judged.", study.unit.id)
        with study.lock():
            study.verify_tables(verified)
            if judge and has_checklist:
                results.append(score_study(models, study, judge))
            else:
                results.append(study.result())
    return results


def score_study(
    models: Models, study: StoredStudy, judge: str, problems: Sequence[str] = (), *, with_items: bool = False
) -> StudyResult:
    """The caller holds the lock. An entity that the judge cannot finish stays unmarked."""
    chat = models.chat(judge)
    named = NamedJudge(model=judge, key=key_of(chat.identity, WORDING))
    study = replace(study, record=study.record.but(judge=named))
    ledgers = {entity: study.verify(entity) for entity in study.frozen()}
    study.save()
    unmarked = [entity for entity in ledgers if not study.folder(entity).marks(named.key).exists()]
    for entity in unmarked:
        _record_release(study, entity, ledgers[entity])
    checklist = study.checklist() if unmarked else {}
    marker = ChecklistJudge(Judge(chat), str(study.unit.facts["scenario"]))
    problems = list(problems)
    with progress("Judging", len(unmarked)) as advance:
        for entity in unmarked:
            try:
                marks = _marks(study, entity, checklist[entity], marker).to_file()
            except (TransportError, CostLimitError) as error:
                problems.append(str(error))
            else:
                ledgers[entity].record("scored", judge=named.key, marks=sha256(marks))
                write_atomically(study.folder(entity).marks(named.key), marks)
            advance()
    return study.result(problems, with_items=with_items)


def _record_release(study: StoredStudy, entity: str, ledger: Ledger) -> None:
    """The insights that were just verified are the answer to the checklist, so nothing runs in between."""
    digest = Exploration.read(study.folder(entity).record).digest
    ledger.record("released", commitment=study.unit.commitment.questions)
    ledger.record("answered", insights=digest)
    ledger.record("verified", digest=digest)
    mark_released(study.release_marker(entity), study.record.run)


def _marks(study: StoredStudy, entity: str, items: Sequence[Item], marker: ChecklistJudge) -> Marks:
    folder = study.folder(entity)
    findings = Findings.read(folder.findings)
    cases = list(product(items, INSIGHT_KINDS))
    marked = Threads(PARALLEL_VERDICTS).run(
        lambda case: marker.mark(case[0], findings, case[1]), cases, lambda _: None
    )
    return Marks(
        insights=Exploration.read(folder.record).digest,
        marks=tuple(mark for mark, _ in marked),
        usage=sum((usage for _, usage in marked), Usage()),
    )
