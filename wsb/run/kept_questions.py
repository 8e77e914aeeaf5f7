"""Keep a unit's questions when its folder is imported again."""

from collections.abc import Sequence
from dataclasses import replace

from wsb.datasets.folder import still_withheld
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.util.progress import log


def with_earlier_questions(store: Store, draft: UnitDraft, earlier: Unit) -> UnitDraft:
    """Give a draft the generated questions that its unit has and, if it brings none, the user's own too."""
    if not earlier.questions or [w.id for w in earlier.workspaces] != [w.id for w in draft.workspaces]:
        return draft
    asked = list(zip(open_questions(store, earlier), open_gold(store, earlier), strict=True))
    if draft.questions:
        kept = _under_free_ids([pair for pair in asked if pair[1].generated], draft.questions)
        facts = {**earlier.facts, **draft.facts}
    else:
        kept, facts, draft = asked, earlier.facts, still_withheld(draft, earlier)
    if kept:
        which = "generated questions" if draft.questions else "questions"
        log.info(
            "Keeping the %d %s of %s; `wsb audit` checks them against the files", len(kept), which, draft.id
        )
    return replace(
        draft,
        questions=[*draft.questions, *(question for question, _ in kept)],
        gold=[*draft.gold, *(_mapped(gold, draft) for _, gold in kept)],
        facts=facts,
    )


def _under_free_ids(
    asked: Sequence[tuple[Question, Gold]], own: Sequence[Question]
) -> list[tuple[Question, Gold]]:
    taken, renamed = {question.id for question in own}, []
    for question, gold in asked:
        name = question.id
        while name in taken:
            name += "_"
        taken.add(name)
        renamed.append((question.but(id=name), gold.but(id=name)))
    return renamed


def _mapped(gold: Gold, draft: UnitDraft) -> Gold:
    """Evidence in a file that is gone maps to nothing, until the file is back."""
    return gold.but(
        files=tuple(file for file in (*gold.files, *gold.unmapped) if file in draft.files),
        unmapped=tuple(file for file in (*gold.unmapped, *gold.files) if file not in draft.files),
    )
