"""Cards: short passages beside the files' own text. `cards.jsonl` holds them, and the index follows it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from wsb.agent_builder.draft import Draft
from wsb.builders.options import chosen_embedder
from wsb.builders.steps.chunks import Chunk
from wsb.builders.steps.index import INDEX_NAME, read_chunks, read_vectors, writing_index
from wsb.builders.steps.vectors import embed_cards
from wsb.models.weights import weights_name
from wsb.protocol.errors import ArtifactError
from wsb.protocol.record import Record, first_problem
from wsb.surface.errors import as_artifact_error
from wsb.surface.manifest import Artifact, RawPaths
from wsb.util.files import remove
from wsb.util.text import some_of

CARDS_NAME = "cards.jsonl"
MAX_CARD_CHARACTERS = 8_000


class Card(Record):
    text: str = Field(min_length=1, max_length=MAX_CARD_CHARACTERS)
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


def cards_in_index(out: Path) -> list[Card]:
    return [Card.of(chunk) for chunk in _chunks(out) if chunk.card]


def read_cards(out: Path) -> list[Card]:
    path, cards = out / CARDS_NAME, []
    for number, line in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        try:
            cards += [Card.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise ArtifactError(f"Line {number} of {CARDS_NAME} is no card: {first_problem(error)}") from None
    return cards


def write_cards(out: Path, cards: Iterable[Card]) -> None:
    if lines := "".join(f"{card.model_dump_json(exclude_defaults=True)}\n" for card in cards):
        (out / CARDS_NAME).write_text(lines, encoding="utf-8")
    else:
        remove(out / CARDS_NAME)


def index_cards(draft: Draft, cards: Sequence[Card]) -> None:
    """Write the index again, with these cards in the place of those that it has."""
    out, raw = draft.out, {file.path for file in draft.unit.files}
    if unknown := sorted({file for card in cards for file in card.files} - raw):
        raise ArtifactError(f"A card's files must be whole paths in the workspace, unlike {some_of(unknown)}")
    declared = draft.declared(INDEX_NAME)
    embedder = declared.embedder if declared else chosen_embedder(draft.unit.options)
    with as_artifact_error(INDEX_NAME):
        earlier = _chunks(out)
        known = read_vectors(out) if earlier else {}
    chunks = [*(chunk for chunk in earlier if not chunk.card), *(card.as_chunk() for card in cards)]
    weights = embedder and weights_name(embedder)
    remove(out / INDEX_NAME)
    with writing_index(out, chunks, embed_cards(chunks, weights, known) if weights else None):
        index = Artifact(kind="documents", path=INDEX_NAME, embedder=embedder)
        draft.declare(INDEX_NAME, index if chunks else None)


def _chunks(out: Path) -> list[Chunk]:
    return read_chunks(out) if (out / INDEX_NAME).exists() else []
