"""Verify a bundle with no store and no network, and rebuild its results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from wsb.protocol.answers import Prediction
from wsb.protocol.builds import Build, Freeze
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.freeze import digest_of
from wsb.protocol.ledger import Event, Ledger
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import first_fault
from wsb.protocol.results import Result, Scorecard, UnitResult
from wsb.protocol.seal import question_set
from wsb.protocol.units import Unit
from wsb.publish.envelope import Envelope, fingerprint, parse_public_key, read_public_key
from wsb.publish.records import Bundle, BundledTrial, BundledUnit, Claim, Statement, Subject
from wsb.scoring.marks import score_prediction
from wsb.store.results import by_track

LARGEST_BUNDLE = 10**9
RECOMPUTED = {"answer", "evidence", "recall", "efficiency", "utility", "usage", "fallback"}


@dataclass(frozen=True)
class VerifiedBundle:
    path: Path
    signer: str
    trusted: bool
    recomputed: bool
    results: Sequence[Result]


def verify_bundle(path: Path, trusted_keys: Sequence[Path] = ()) -> VerifiedBundle:
    """With trusted keys, the signer must be one of them. Without, the bundle only agrees with itself."""
    trusted = {fingerprint(read_public_key(key)) for key in trusted_keys}
    if not path.is_file():
        raise InputError(f"There is no bundle at {path}.")
    if path.stat().st_size > LARGEST_BUNDLE:
        raise InputError(f"{path} is larger than a bundle may be ({LARGEST_BUNDLE:,} bytes).")
    try:
        statement, signer = _open(path)
        _expect(
            not trusted or signer in trusted, f"it was signed by {signer}, which is not a key that you gave"
        )
        results = _results(statement)
    except ValidationError as error:
        raise IntegrityError(f"{path} is not a valid bundle: {first_fault(error)}.") from None
    except (IntegrityError, ValueError, TypeError) as error:  # anyone can sign anything
        raise IntegrityError(f"{path} does not verify: {str(error).rstrip('.')}.") from None
    recomputed = all(unit.gold for unit in statement.predicate.units)
    return VerifiedBundle(path, signer, bool(trusted), recomputed, results)


def claims_of(results: Mapping[str, Sequence[Result]]) -> tuple[Claim, ...]:
    """`results` are by the key of their serving."""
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


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise IntegrityError(otherwise)


def _open(path: Path) -> tuple[Statement, str]:
    envelope = Envelope.model_validate_json(path.read_bytes())
    statement = Statement.model_validate_json(envelope.unchecked_payload())
    key = parse_public_key(statement.predicate.signer.encode())
    if key is None:
        raise IntegrityError("its signer is not an Ed25519 key")
    envelope.check(key)
    return statement, fingerprint(key)


def _results(statement: Statement) -> list[Result]:
    bundle = statement.predicate
    units = [_CheckedUnit(bundle, bundled) for bundled in bundle.units]
    served = {unit for serving in bundle.servings for unit in serving.units} & bundle.revision.builds.keys()
    _expect(
        [checked.unit.id for checked in units] == sorted(served), "its units are not those that were served"
    )
    subjects = subjects_of([(checked.unit, checked.build) for checked in units])
    _expect(statement.subject == subjects, "its subjects are not its workspaces and artifacts")
    results = {
        serving.key: by_track(
            bundle.revision,
            serving,
            [checked.result(serving.key) for checked in units if checked.unit.id in serving.units],
        )
        for serving in bundle.servings
    }
    _expect(claims_of(results) == bundle.claims, "its fingerprints do not follow from its records")
    return [result for found in results.values() for result in found]


class _CheckedUnit:
    """One unit's records, checked against its ledger and its commitments."""

    def __init__(self, bundle: Bundle, bundled: BundledUnit) -> None:
        self._bundled = bundled
        self.unit = Unit.parse(bundled.unit.encode(), Path("unit.json"))
        self._origin = Path(self.unit.id)
        self.build = Build.parse(bundled.build.encode(), self._origin)
        self._ledger = Ledger(Event.parse_lines(bundled.ledger.encode(), self._origin), self._origin)
        self._expect(bundle.revision.builds.get(self.unit.id) == self.build.id, "build")
        self._expect(
            self._ledger.find("built", build=_hash(bundled.build), unit=_hash(bundled.unit)), "build"
        )
        self._expect(digest_of(self.unit.files) == self.unit.digest, "list of raw files")
        frozen = Freeze.parse(bundled.freeze.encode(), self._origin) if bundled.freeze else None
        digest = digest_of(frozen.files) if frozen else None
        self._expect(digest == self.build.digest and self._ledger.find("frozen", digest=digest), "manifest")
        questions, gold = bundled.questions, bundled.gold
        self._expect(not questions or questions.commitment == self.unit.commitment.questions, "question set")
        self._expect(not gold or gold.commitment == self.unit.commitment.gold, "gold")

    def result(self, worker: str) -> UnitResult:
        trials = [trial for trial in self._bundled.trials if trial.worker == worker]
        self._expect(len({trial.trial for trial in trials}) == len(trials), "list of trials")
        return UnitResult(self.unit, self.build, tuple(map(self._scorecard, trials)))

    def _scorecard(self, trial: BundledTrial) -> Scorecard:
        card = Scorecard.parse(trial.scores.encode(), self._origin)
        hashes = {"predictions": _hash(trial.predictions)} | (
            {"traces": _hash(trial.traces)} if trial.traces else {}
        )
        answered = self._ledger.find("answered", worker=trial.worker, trial=trial.trial, **hashes)
        self._expect(answered and card.predictions == hashes["predictions"], "predictions file")
        scored = self._ledger.find(
            "scored", worker=trial.worker, trial=trial.trial, scores=_hash(trial.scores)
        )
        predictions = Prediction.parse_lines(trial.predictions.encode(), self._origin)
        same_questions = [p.question for p in predictions] == [score.question for score in card.scores]
        self._expect(scored and same_questions and len(predictions) == self.unit.questions, "scorecard")
        questions, gold = self._bundled.questions, self._bundled.gold
        if questions and gold:
            self._expect(card.question_set == question_set(self.unit, questions, gold), "question set")
        if gold:
            self._recompute(card, predictions, {item.id: item for item in gold.gold()})
        return card

    def _recompute(
        self, card: Scorecard, predictions: Sequence[Prediction], gold: Mapping[str, Gold]
    ) -> None:
        """A judge's and a validator's verdicts are taken as recorded: neither runs here."""
        self._expect(gold.keys() == {prediction.question for prediction in predictions}, "gold")
        for score, prediction in zip(card.scores, predictions, strict=True):
            question, item = (
                Question(id=score.question, text="", workspace=score.workspace),
                gold[score.question],
            )
            passed = score.answer == 1 if item.validator else None
            again = score_prediction(question, item, prediction, anchors_met=score.anchors_met, passed=passed)
            _expect(
                again.model_dump(include=RECOMPUTED) == score.model_dump(include=RECOMPUTED),
                f"the score of {score.question} in {self.unit.id} does not follow from the gold",
            )

    def _expect(self, holds: object, record: str) -> None:
        _expect(holds, f"the {record} of {self.unit.id} does not agree with its other records")


def _hash(text: str) -> str:
    return sha256(text.encode())
