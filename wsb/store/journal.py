"""Keep each answer the moment it is given, so that a kill loses none."""

import threading

from wsb.protocol.answers import Prediction
from wsb.protocol.record import to_lines
from wsb.store.paths import TrialFolder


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

    def add(self, prediction: Prediction) -> None:
        line = to_lines([prediction.but(trial=self.trial.trial)])
        with self._lock:
            with self.trial.journal.open("ab") as stream:
                stream.truncate(self._whole_bytes)
                stream.write(line)
            self._whole_bytes += len(line)
            # As it would be read back, so that a resumed run hashes the same bytes.
            self.predictions[prediction.question] = Prediction.parse(line, self.trial.journal)

    def discard(self) -> None:
        self.trial.journal.unlink(missing_ok=True)
