"""Keep a unit's questions when its folder is imported again."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from wsb.datasets.entries import EVIDENCE
from wsb.datasets.folder import still_withheld
from wsb.protocol.changes import hashes_of, moves_between
from wsb.protocol.digests import sha256_file
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.util.progress import log
from wsb.util.text import some_of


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
    moves = _moves(earlier, draft, [gold for _, gold in kept])
    namesakes = Counter(PurePosixPath(path).name.casefold() for path in draft.files) if moves else Counter()
    return replace(
        draft,
        questions=[*draft.questions, *(_reworded(*pair, moves, namesakes) for pair in kept)],
        gold=[*draft.gold, *(_mapped(gold, draft, moves) for _, gold in kept)],
        facts=facts,
        warnings=[*draft.warnings, *_lost_sources([gold for _, gold in kept], draft, moves)],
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


def _moves(earlier: Unit, draft: UnitDraft, kept: Sequence[Gold]) -> dict[str, str]:
    """Find where the sources have gone. One that an earlier import lost can be known only by its name."""
    lost = {file: "" for gold in kept if gold.generated for file in gold.unmapped}
    if all(file in draft.files for file in (*lost, *(file for gold in kept for file in gold.files))):
        return {}
    before = lost | hashes_of(earlier.files)
    now = {
        name: before.get(name) or draft.hashes.get(name) or sha256_file(path)
        for name, path in draft.files.items()
    }
    return moves_between(before, now)


def _reworded(question: Question, gold: Gold, moves: Mapping[str, str], namesakes: Counter[str]) -> Question:
    """Let a generated question call its file by the new name. Text in quotes is a cell's, and stays."""
    names = {}
    for old in (file for file in (*gold.files, *gold.unmapped) if gold.generated and file in moves):
        name = PurePosixPath(moves[old]).name
        names[old] = moves[old]
        names[PurePosixPath(old).name] = name if namesakes[name.casefold()] == 1 else moves[old]
    if not names:
        return question
    pattern = rf'(?<![\w/."-])(?:{"|".join(map(re.escape, names))})(?![\w/"-]|\.\w)'
    return question.but(text=re.sub(pattern, lambda found: names[found[0]], question.text))


def _mapped(gold: Gold, draft: UnitDraft, moves: Mapping[str, str]) -> Gold:
    """Evidence follows a file that has moved. In one that is gone it maps to nothing, until it is back."""
    files, unmapped = ([moves.get(file, file) for file in each] for each in (gold.files, gold.unmapped))
    if isinstance(items := gold.details.get(EVIDENCE), list):
        items = [
            item | {"file": moves[str(item["file"])]}
            if isinstance(item, dict) and str(item.get("file")) in moves
            else item
            for item in items
        ]
        gold = gold.but(details=gold.details | {EVIDENCE: items})
    return gold.but(
        files=tuple(file for file in (*files, *unmapped) if file in draft.files),
        unmapped=tuple(file for file in (*unmapped, *files) if file not in draft.files),
    )


def _lost_sources(kept: Sequence[Gold], draft: UnitDraft, moves: Mapping[str, str]) -> Iterator[str]:
    remedies = {
        True: f"`wsb questions {draft.id}` replaces the generated questions.",
        False: f"Mend them, and run `wsb update {draft.id} --questions FILE`.",
    }
    for generated, remedy in remedies.items():
        lost = [
            (gold.id, file)
            for gold in kept
            for file in gold.files
            if gold.generated == generated and file not in draft.files and file not in moves
        ]
        if lost:
            ids, files = (some_of(dict.fromkeys(each)) for each in zip(*lost, strict=True))
            yield f"Questions whose source is gone: {ids} ({files}). {remedy}"
