"""Verify a bundle with no store and no network, and rebuild its results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from wsb.datasets.evidence import gold_pages
from wsb.protocol.answers import Prediction, RetrievalSpec
from wsb.protocol.attempts import attempts_of
from wsb.protocol.builds import Build, Freeze
from wsb.protocol.challenges import Entry
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError
from wsb.protocol.freeze import digest_of
from wsb.protocol.ledger import Event, Ledger
from wsb.protocol.questions import Gold, Question
from wsb.protocol.replies import Replies
from wsb.protocol.results import Result, Scorecard, UnitResult
from wsb.protocol.seal import Opening, question_set
from wsb.protocol.units import HashedFile, Unit
from wsb.publish.records import Bundle, BundledTrial, BundledUnit, Claim, Standing, Statement, Subject
from wsb.publish.scores_only import read_scores
from wsb.publish.signing import SignedFile, checking, expect
from wsb.publish.standings import standing_of
from wsb.report.figures import one_line
from wsb.report.terminal import print_results
from wsb.run.outputs import Summaries
from wsb.scoring.marks import score_prediction
from wsb.scoring.models_used import replies_behind
from wsb.scoring.retrieval import score_search
from wsb.store.results import by_track
from wsb.util.output import console_on

RECOMPUTED = {
    "answer",
    "evidence",
    "recall",
    "efficiency",
    "utility",
    "usage",
    "token_split",
    "fallback",
    "retrieval",
}
NOT_TRUSTED = "No trusted key was given, so anyone could have signed this. Pass the organiser's with --key."


@dataclass(frozen=True, repr=False, kw_only=True)
class VerifiedBundle(Summaries):
    """The scores in a bundle that is intact."""

    ok: bool = True
    bundle: str
    signer: str
    trusted: bool
    recomputed: bool  # the scores follow from the gold, which the bundle holds
    scores_only: bool = False
    entry: Entry | None = None
    _standings: Sequence[Standing] = ()

    omitted_if_empty = ("research", "entry")

    @property
    def standings(self) -> Sequence[Standing]:
        return self._standings

    @property
    def exit_code(self) -> int:
        return 0

    def print_to(self, stream: TextIO) -> None:
        print_results(self.results, console_on(stream))
        if self.research:
            self.research.print_to(stream)
        super().print_to(stream)

    def lines(self) -> Iterator[str]:
        yield f"{self.bundle} is intact. Signer: {self.signer}" + (
            ", a key that you trust." if self.trusted else ""
        )
        source = "the judge's marks" if self.research else "the gold"
        held = "scores only, and no records" if self.scores_only else "no gold"
        yield (
            f"Scores were recomputed from {source}."
            if self.recomputed
            else f"It holds {held}: scores are as signed."
        )
        if entry := self.entry:
            yield one_line(
                f"It is attempt {entry.attempt} of {entry.terms.attempts} by {entry.entrant} "
                f"in {entry.terms.name}, whose terms have the digest {entry.terms_digest}."
            )
        if not self.trusted:
            yield NOT_TRUSTED

    def remarks(self, *, beside_json: bool) -> list[str]:
        return [NOT_TRUSTED] if beside_json and not self.trusted else []


def verify_bundle(file: SignedFile) -> VerifiedBundle:
    """Check that the records in a Builder's bundle agree with each other, and work out its results."""
    if file.is_research:
        raise InputError(f"{file.path} holds research, which is not ranked. `wsb verify --bundle` shows it.")
    with checking(file.path):
        if file.is_scores_only:
            scores = read_scores(file.payload)
            standings, entry, recomputed = scores.standings, scores.entry, False
        else:
            statement = Statement.model_validate_json(file.payload)
            standings, entry = checked_standings(statement), statement.predicate.entry
            recomputed = all(unit.gold for unit in statement.predicate.units)
    return VerifiedBundle(
        [standing.summary for standing in standings],
        bundle=str(file.path),
        signer=file.signer,
        trusted=file.trusted,
        recomputed=recomputed,
        scores_only=file.is_scores_only,
        entry=entry,
        _standings=standings,
    )


class BundledFreeze:
    """Frozen work as a bundle holds it. This checks what `Frozen.write_freeze` recorded."""

    def __init__(self, unit: str, ledger: str) -> None:
        self._unit_text = unit
        self.unit = Unit.parse(unit.encode(), Path("unit.json"))
        self.origin = Path(self.unit.id)
        self.ledger = Ledger(Event.parse_lines(ledger.encode(), self.origin), self.origin)
        self.expect(digest_of(self.unit.files) == self.unit.digest, "list of raw files")

    def check_record(self, kind: str, text: str, **identity: str) -> None:
        hashes = {kind: text_hash(text), "unit": text_hash(self._unit_text)}
        self.expect(self.ledger.find("built", **identity, **hashes), kind)

    def check_freeze(self, text: str | None, digest: str | None) -> Sequence[HashedFile]:
        files = Freeze.parse(text.encode(), self.origin).files if text else ()
        agrees = digest == (digest_of(files) if text else None)
        self.expect(agrees and self.ledger.find("frozen", digest=digest), "manifest")
        return files

    def check_openings(self, questions: Opening | None, gold: Opening | None) -> None:
        self.expect(not questions or questions.commitment == self.unit.commitment.questions, "question set")
        self.expect(not gold or gold.commitment == self.unit.commitment.gold, "gold")

    def expect(self, holds: object, record: str) -> None:
        expect(holds, f"the {record} of {self.unit.id} does not agree with its other records")


def claims_of(results: Mapping[str, Sequence[Result]]) -> tuple[Claim, ...]:
    """Say what makes each result comparable. `results` are by the key of their Worker."""
    return tuple(
        Claim(
            worker=key, track=r.track, fingerprint=r.fingerprint, question_set=r.question_set, scorer=r.scorer
        )
        for key, found in results.items()
        for r in found
    )


def subjects_of(builds: Sequence[tuple[Unit, Build]]) -> tuple[Subject, ...]:
    return tuple(
        Subject(name=f"{unit.id}/{name}", digest={"dirHash": digest})
        for unit, build in builds
        for name, digest in (("workspace", unit.digest), ("artifacts", build.digest))
        if digest
    )


def checked_standings(statement: Statement) -> tuple[Standing, ...]:
    """Check a statement's records against each other, and work out each of its results."""
    bundle = statement.predicate
    units = [_CheckedUnit(bundle, bundled) for bundled in bundle.units]
    served = {unit for serving in bundle.servings for unit in serving.units} & bundle.revision.builds.keys()
    expect(
        [checked.unit.id for checked in units] == sorted(served), "its units are not those that were served"
    )
    subjects = subjects_of([(checked.unit, checked.build) for checked in units])
    expect(statement.subject == subjects, "its subjects are not its workspaces and artifacts")
    results = {
        serving.key: by_track(
            bundle.revision,
            serving,
            [checked.result(serving.key) for checked in units if checked.unit.id in serving.units],
        )
        for serving in bundle.servings
    }
    expect(claims_of(results) == bundle.claims, "its fingerprints do not follow from its records")
    releases = {
        checked.unit.id: bundled.release for checked, bundled in zip(units, bundle.units, strict=True)
    }
    return tuple(
        standing_of(result, bundle.revision.budget, releases)
        for found in results.values()
        for result in found
    )


class _CheckedUnit(BundledFreeze):
    """One unit's build, answers and scores, checked against its ledger and its commitments."""

    def __init__(self, bundle: Bundle, bundled: BundledUnit) -> None:
        super().__init__(bundled.unit, bundled.ledger)
        self._bundled = bundled
        self._searchers = {each.key for each in bundle.servings if isinstance(each.worker, RetrievalSpec)}
        self.build = Build.parse(bundled.build.encode(), self.origin)
        self.expect(bundle.revision.builds.get(self.unit.id) == self.build.id, "build")
        self.check_record("build", bundled.build)
        self.check_freeze(bundled.freeze, self.build.digest)
        self.check_openings(bundled.questions, bundled.gold)

    def result(self, worker: str) -> UnitResult:
        trials = [trial for trial in self._bundled.trials if trial.worker == worker]
        self.expect(len({trial.trial for trial in trials}) == len(trials), "list of trials")
        cards = tuple(map(self._scorecard, trials))
        superseded, files_changed = self._bundled.superseded, self._bundled.files_changed
        attempts = attempts_of(self.ledger, worker)
        return UnitResult(
            self.unit,
            self.build,
            cards,
            superseded=superseded,
            files_changed=files_changed,
            attempts=attempts,
        )

    def _scorecard(self, trial: BundledTrial) -> Scorecard:
        card = Scorecard.parse(trial.scores.encode(), self.origin)
        hashes = {"predictions": text_hash(trial.predictions)} | (
            {"traces": text_hash(trial.traces)} if trial.traces else {}
        )
        answered = self.ledger.find("answered", worker=trial.worker, trial=trial.trial, **hashes)
        self.expect(answered and card.predictions == hashes["predictions"], "predictions file")
        scored = self.ledger.find(
            "scored", worker=trial.worker, trial=trial.trial, scores=text_hash(trial.scores)
        )
        predictions = Prediction.parse_lines(trial.predictions.encode(), self.origin)
        same_questions = [p.question for p in predictions] == [score.question for score in card.scores]
        self.expect(scored and same_questions and len(predictions) == self.unit.questions, "scorecard")
        behind = replies_behind(predictions)
        self.expect(
            card.replies in (Replies(), behind) and set(card.models) == set(behind.models), "list of models"
        )
        questions, gold = self._bundled.questions, self._bundled.gold
        if questions and gold:
            self.expect(card.question_set == question_set(self.unit, questions, gold), "question set")
        if gold:
            self._recompute(trial, card, {item.id: item for item in gold.gold()})
        return card

    def _recompute(self, trial: BundledTrial, card: Scorecard, gold: Mapping[str, Gold]) -> None:
        """Score each prediction again. A judge's or a validator's verdict is taken as it was recorded.

        So is `answer_shown`, unless the bundle holds the traces, which have the text that was shown.
        """
        predictions = Prediction.parse_lines(trial.predictions.encode(), self.origin)
        if trial.traces:
            traced = Prediction.parse_lines(trial.traces.encode(), self.origin)
            self.expect([each.but(trace=()) for each in traced] == predictions, "traces file")
            predictions = traced
        unknown = {} if trial.traces else {"retrieval": {"answer_shown"}}
        self.expect(gold.keys() == {prediction.question for prediction in predictions}, "gold")
        for score, prediction in zip(card.scores, predictions, strict=True):
            question, item = (
                Question(id=score.question, text="", workspace=score.workspace),
                gold[score.question],
            )
            if trial.worker in self._searchers:
                again = score_search(question, item, prediction, gold_pages(item))
            else:
                passed = score.answer == 1 if item.validator else None
                again = score_prediction(
                    question, item, prediction, anchors_met=score.anchors_met, passed=passed
                )
            ours, theirs = (each.model_dump(include=RECOMPUTED, exclude=unknown) for each in (again, score))
            expect(
                ours == theirs
                and score.budgeted in (None, again.budgeted)
                and (not trial.traces or score.stages in ({}, again.stages)),
                f"the score of {score.question} in {self.unit.id} does not follow from the gold",
            )


def text_hash(text: str) -> str:
    return sha256(text.encode())
