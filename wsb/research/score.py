"""Release an entity's checklist once its insights are frozen, and have a judge mark it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from wsb.protocol.digests import key_of, sha256
from wsb.protocol.errors import CostLimitError, TransportError
from wsb.protocol.ledger import Ledger
from wsb.protocol.usage import Usage
from wsb.research.checklist import WORDING, ChecklistJudge
from wsb.research.records import INSIGHT_KINDS, Findings, Item, Marks, NamedJudge, StudyResult
from wsb.research.report import ResearchResults
from wsb.research.studies import StoredExploration, StoredStudy, selected_studies
from wsb.run.context import Context
from wsb.run.executors import Threads
from wsb.scoring.judge import PARALLEL_VERDICTS, Judge
from wsb.store.selection import Selection
from wsb.util.files import write_atomically
from wsb.util.progress import log, progress


def score_research(context: Context, selection: Selection, judge: str | None) -> ResearchResults:
    """Verify each study, and with a judge, mark what has a checklist and is not marked yet."""
    results = []
    verified: set[str] = set()
    for study in selected_studies(selection):
        has_checklist = study.unit.track == "ddr"
        if judge and not has_checklist:
            log.info("%s has no checklist, so its insights are not judged.", study.unit.id)
        with study.lock():
            study.verify_tables(verified)
            if judge and has_checklist:
                results.append(score_study(context, study, judge))
            else:
                results.append(study.result())
    return ResearchResults.of(results, context.prices, {})


def score_study(
    context: Context,
    study: StoredStudy,
    judge: str,
    problems: Sequence[str] = (),
    *,
    with_items: bool = False,
) -> StudyResult:
    """Have a judge mark each entity. One that it cannot finish stays unmarked. The caller holds the lock."""
    chat = context.judge_chat(judge)
    named = NamedJudge(model=chat.label, key=key_of(chat.identity, WORDING))
    study = replace(study, record=study.record.but(judge=named))
    ledgers = {exploration.entity: exploration.verify() for exploration in study.frozen()}
    study.save()
    unmarked = [each for each in study.frozen() if not each.folder.marks(named.key).exists()]
    for exploration in unmarked:
        _release(exploration, ledgers[exploration.entity])
    checklist = study.checklist() if unmarked else {}
    asking = Judge(chat)
    marker = ChecklistJudge(asking, str(study.unit.facts["scenario"]))
    problems = list(problems)
    with progress("Judging", len(unmarked)) as advance:
        for exploration in unmarked:
            try:
                marked = _marks(exploration, checklist[exploration.entity], marker)
            except (TransportError, CostLimitError) as error:
                problems.append(str(error))
                asking.replies.take()  # or they would count for the next entity
            else:
                marks = marked.but(replies=asking.replies.take()).to_file()
                ledgers[exploration.entity].record("scored", judge=named.key, marks=sha256(marks))
                write_atomically(exploration.folder.marks(named.key), marks)
            advance()
    return study.result(problems, with_items=with_items)


def _release(exploration: StoredExploration, ledger: Ledger) -> None:
    """Release the checklist. The verified insights are its answer, so nothing runs in between."""
    exploration.release(ledger)
    ledger.record("answered", insights=exploration.digest)
    ledger.record("verified", digest=exploration.digest)


def _marks(exploration: StoredExploration, items: Sequence[Item], marker: ChecklistJudge) -> Marks:
    findings = Findings.read(exploration.folder.findings)
    cases = list(product(items, INSIGHT_KINDS))
    marked = Threads(PARALLEL_VERDICTS).run(
        lambda case: marker.mark(case[0], findings, case[1]), cases, lambda _: None
    )
    return Marks(
        insights=exploration.digest,
        marks=tuple(mark for mark, _ in marked),
        usage=sum((usage for _, usage in marked), Usage()),
    )
