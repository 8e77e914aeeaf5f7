"""Write the draft's search index again, with other cards or without some files' text."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from wsb.agent_builder.cards import Card
from wsb.agent_builder.draft import Draft
from wsb.builders.options import chosen_embedder
from wsb.builders.steps.chunks import Chunk
from wsb.builders.steps.index import INDEX_NAME, read_chunks, read_vectors, writing_index
from wsb.builders.steps.vectors import embed_cards
from wsb.models.weights import weights_name
from wsb.protocol.errors import ArtifactError
from wsb.surface.errors import as_artifact_error
from wsb.surface.manifest import Artifact
from wsb.util.files import remove
from wsb.util.text import some_of

DEMOTED_NAME = "demoted.jsonl"


def cards_in_index(out: Path) -> list[Card]:
    return [Card.of(chunk) for chunk in _chunks(out) if chunk.card]


def index_cards(draft: Draft, cards: Sequence[Card]) -> None:
    raw = {file.path for file in draft.unit.files}
    if unknown := sorted({file for card in cards for file in card.files} - raw):
        raise ArtifactError(f"A card's files must be whole paths in the workspace, unlike {some_of(unknown)}")
    texts = [chunk for chunk in _chunks(draft.out) if not chunk.card]
    _rewrite(draft, [*texts, *(card.as_chunk() for card in cards)])


def demote(draft: Draft, files: Collection[str]) -> None:
    """Move the files' text to a second artifact. A search gives the index's best hit before that one's."""
    kept, wanted = [], set(files)
    with (draft.out / DEMOTED_NAME).open("a", encoding="utf-8") as demoted:
        for chunk in _chunks(draft.out):
            if chunk.card or chunk.file not in wanted:
                kept.append(chunk)
            else:
                row = {"text": chunk.text, "file": chunk.file, "page": chunk.page, "sheet": chunk.sheet}
                demoted.write(json.dumps(row) + "\n")
    draft.declare(DEMOTED_NAME, Artifact(kind="documents", path=DEMOTED_NAME))
    _rewrite(draft, kept)


def _rewrite(draft: Draft, chunks: Sequence[Chunk]) -> None:
    out, declared = draft.out, draft.declared(INDEX_NAME)
    embedder = declared.embedder if declared else chosen_embedder(draft.unit.options)
    weights = embedder and weights_name(embedder)
    known = read_vectors(out) if (out / INDEX_NAME).exists() else {}
    remove(out / INDEX_NAME)
    with writing_index(out, chunks, embed_cards(chunks, weights, known) if weights else None):
        index = Artifact(kind="documents", path=INDEX_NAME, embedder=embedder)
        draft.declare(INDEX_NAME, index if chunks else None)


def _chunks(out: Path) -> list[Chunk]:
    with as_artifact_error(INDEX_NAME):
        return read_chunks(out) if (out / INDEX_NAME).exists() else []
