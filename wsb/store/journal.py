"""Keep each answer the moment it is given, so that a kill loses none."""

import threading
from collections.abc import Sequence

from wsb.protocol.answers import Prediction
from wsb.protocol.digests import sha256
from wsb.protocol.ledger import ASKED_AGAIN, Event, Ledger
from wsb.protocol.questions import Question
from wsb.protocol.record import to_lines
from wsb.store.builds import StoredBuild
from wsb.store.paths import TrialFolder
from wsb.store.withdrawals import place_in_ledger, withdrawals
from wsb.util.files import write_atomically


class Journal:
    """The answers of a trial that is not finished yet."""

    def __init__(self, trial: TrialFolder) -> None:
        self.trial = trial
        self._lock = threading.Lock()
        written = trial.journal.read_bytes() if trial.journal.exists() else b""
        # A kill or a full disk can leave half a line at the end; the next answer overwrites it.
        self._whole_bytes = written.rfind(b"\n") + 1
        predictions = Prediction.parse_lines(written[: self._whole_bytes], trial.journal)
        self.predictions = {prediction.question: prediction for prediction in predictions}
        # Each question that is asked again, with the event that says so.
        self.withdrawn: dict[str, Event] = {}

    def add(self, prediction: Prediction) -> None:
        if prediction.question in self.withdrawn and ASKED_AGAIN not in prediction.flags:
            prediction = prediction.but(flags=(*prediction.flags, ASKED_AGAIN))
        line = to_lines([prediction.but(trial=self.trial.trial)])
        with self._lock:
            with self.trial.journal.open("ab") as stream:
                stream.truncate(self._whole_bytes)
                stream.write(line)
            self._whole_bytes += len(line)
            # As it would be read back, so that a resumed run hashes the same bytes.
            self.predictions[prediction.question] = Prediction.parse(line, self.trial.journal)

    def finish(self, questions: Sequence[Question], build: StoredBuild, ledger: Ledger) -> None:
        """Hash the answers into the ledger. Traces quote the questions, so they get a file of their own."""
        trial = self.trial
        in_order = [self.predictions[question.id] for question in questions]
        traces, predictions = (
            to_lines(in_order),
            to_lines(prediction.but(trace=()) for prediction in in_order),
        )
        where = place_in_ledger(trial, len(withdrawals(ledger, trial)))
        ledger.record("answered", **where, predictions=sha256(predictions), traces=sha256(traces))
        # The caller has verified the build since the last answer.
        ledger.record("verified", **where, digest=build.record.digest, workspace=build.unit.digest)
        write_atomically(trial.traces, traces)
        write_atomically(trial.predictions, predictions)
        self.discard()

    def discard(self) -> None:
        self.trial.journal.unlink(missing_ok=True)
