"""Cards: short passages beside the files' own text. `cards.jsonl` holds them, and the index follows it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from wsb.builders.steps.chunks import Chunk
from wsb.protocol.errors import ArtifactError
from wsb.protocol.record import Record, first_problem
from wsb.surface.manifest import RawPaths

CARDS_NAME = "cards.jsonl"
MAX_CARD_CHARACTERS = 8_000


class Card(Record):
    text: str = Field(pattern=r"\S", max_length=MAX_CARD_CHARACTERS)
    files: RawPaths = Field(min_length=1)
    page: int | None = Field(default=None, ge=1, lt=2**31)
    sheet: str | None = None
    keywords: str = ""

    @classmethod
    def of(cls, chunk: Chunk) -> Self:
        files = (chunk.file, *chunk.other_files)
        return cls(text=chunk.text, files=files, page=chunk.page, sheet=chunk.sheet, keywords=chunk.heading)

    @property
    def title(self) -> str:
        return self.text.strip().partition("\n")[0].strip()

    def as_chunk(self) -> Chunk:
        file, *others = self.files
        heading = self.keywords or self.title
        return Chunk(self.text, file, self.page, self.sheet, heading, card=True, other_files=tuple(others))


def read_cards(out: Path) -> list[Card]:
    path, cards = out / CARDS_NAME, []
    for number, line in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        try:
            cards += [Card.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise ArtifactError(f"Line {number} of {CARDS_NAME} is no card: {first_problem(error)}") from None
    return cards


def write_cards(out: Path, cards: Iterable[Card]) -> None:
    lines = "".join(f"{card.model_dump_json(exclude_defaults=True)}\n" for card in cards)
    (out / CARDS_NAME).write_text(lines, encoding="utf-8")
