"""What a check is given, and what it gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from wsb.datasets.entries import EVIDENCE
from wsb.datasets.evidence import raw_files
from wsb.datasets.prefixes import EvidenceNames
from wsb.protocol.questions import Gold, Question
from wsb.questions.spans import contains_span, fold_text
from wsb.readers.records import Document

# Worst first. `unchecked` says only that the audit could not read a file or run a query.
FlagKind = Literal["wrong", "evidence", "form", "ambiguous", "wording", "unchecked"]


class AuditFlag(NamedTuple):
    kind: FlagKind
    reason: str


class RawFiles:
    """The parsed files of one source workspace, by their paths in it."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self.documents = documents
        self.names = EvidenceNames(documents)
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            passages = self.documents[path].passages
            self._texts[path] = fold_text(
                "\n".join(f"{passage.heading}\n{passage.text}" for passage in passages)
            )
        return self._texts[path]

    def is_whole(self, path: str) -> bool:
        return self.documents[path].is_whole

    def has(self, name: str) -> bool:
        """Whether a file has exactly this name. The benchmark's own aliases for it do not count."""
        wanted = PurePosixPath(name).name.casefold()
        return any(PurePosixPath(path).name.casefold() == wanted for path in self.names.candidates(name))

    def containing(self, span: str) -> Iterator[str]:
        return (path for path in self.documents if contains_span(self.text(path), span))

    def shows(self, text: str) -> bool:
        """Whether the text is a file's name, or occurs in a file."""
        return self.has(text) or any(self.containing(text))


@dataclass(frozen=True)
class AuditCase:
    question: Question
    gold: Gold
    raw: RawFiles

    @property
    def evidence(self) -> list[dict[str, Any]]:
        items = self.gold.details.get(EVIDENCE)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    @property
    def parts(self) -> list[str]:
        """The items of a list, or the parts of an `a; b` answer."""
        answer = self.gold.answer
        return [
            str(part).strip() for part in (answer if isinstance(answer, list) else str(answer).split(";"))
        ]

    def quotes(self, span: str) -> bool:
        return contains_span(fold_text(self.question.text), span)

    def file_of(self, item: Mapping[str, Any]) -> str | None:
        return next((path for _, path in raw_files(item, self.raw.names)), None)
