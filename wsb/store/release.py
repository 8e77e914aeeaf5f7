"""Open a unit's questions, once a build of it is frozen and checked."""

from pathlib import Path

from wsb.protocol.ledger import Ledger
from wsb.protocol.questions import Question
from wsb.protocol.record import Stored, now
from wsb.store.runs import StoredBuild
from wsb.store.sealed import open_questions


class FirstRelease(Stored):
    """Any later build that holds this workspace is marked `post_release`."""

    run: str
    at: str


def release(build: StoredBuild, ledger: Ledger) -> tuple[Question, ...]:
    """`ledger` comes from `verify_build`, and refuses the release unless it holds a freeze."""
    questions = open_questions(build.store, build.unit)
    ledger.record("released", commitment=build.unit.commitment.questions)
    for workspace in {question.workspace for question in questions}:
        mark_released(build.store.first_release(workspace), build.run)
    return questions


def mark_released(marker: Path, run: str) -> None:
    if not marker.exists():
        FirstRelease(run=run, at=now()).write(marker)
