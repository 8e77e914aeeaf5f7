"""Read the raw files that answers cite, to tell how much of what was shown for them they support."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from wsb.protocol.answers import Prediction
from wsb.protocol.questions import Question
from wsb.readers.records import Document
from wsb.scoring.shown_text import Piece, pieces_in_notes, pieces_shown
from wsb.scoring.support import TermPlaces, supported_share, term_places
from wsb.store.builds import StoredBuild
from wsb.surface.discovery import find_artifacts
from wsb.surface.notes import Notes

MAX_KEPT_TERMS = 1_000_000

_kept: dict[tuple[str, str], TermPlaces | None] = {}  # by path and hash: a command's runs cite the same files


class SupportCheck:
    def __init__(self, build: StoredBuild) -> None:
        self._build = build
        self._hashes = {file.path: file.sha256 for file in build.unit.files}
        self._files: dict[str, TermPlaces | None] = {}

    def shares(
        self, predictions: Sequence[Prediction], questions: Mapping[str, Question]
    ) -> list[float | None]:
        pieces = [self._pieces(each, questions[each.question]) for each in predictions]
        self._read({file for own in pieces for piece in own for file in piece.files})
        return [
            supported_share(own, each.cited, questions[each.question].text, self._files)
            for each, own in zip(predictions, pieces, strict=True)
        ]

    def _pieces(self, prediction: Prediction, question: Question) -> list[Piece]:
        """The notes are checked for a cited file of which no tool showed any text."""
        pieces = pieces_shown(prediction.trace, prediction.cited)
        shown = {file for piece in pieces for file in piece.files}
        shown.update(
            s.file for step in prediction.trace if step.fallback or step.tool == "sql" for s in step.sources
        )
        if rest := [file for file in prediction.cited if file not in shown]:
            folder = self._build.unit.workspace(question.workspace).folder
            pieces += pieces_in_notes(self._notes.quoted(folder), rest)
        return [piece for piece in pieces if all(file in self._hashes for file in piece.files)]

    @cached_property
    def _notes(self) -> Notes:
        root = self._build.artifacts
        entries = find_artifacts(root, self._build.unit.files, lambda _: True).entries
        return Notes(root, [entry for entry in entries if entry.kind == "notes"])

    def _read(self, files: Collection[str]) -> None:
        if sum(len(places or ()) for places in list(_kept.values())) > MAX_KEPT_TERMS:
            _kept.clear()
        kept = dict(_kept)  # other threads score other builds
        self._files |= {file: kept[key] for file in files if (key := (file, self._hashes[file])) in kept}
        if unread := sorted(file for file in files if file not in self._files):
            from wsb.surface.corpus import read_as_tools_do

            for document in read_as_tools_do(self._build.workspace, unread):
                file = document.path
                self._files[file] = _kept[file, self._hashes[file]] = _places_in(document)


def _places_in(document: Document) -> TermPlaces | None:
    """A file that was not read whole cannot show that anything is made up."""
    if not (document.is_whole and document.passages):
        return None
    return term_places("\n".join(f"{p.sheet or ''} {p.heading} {p.text}" for p in document.passages))
