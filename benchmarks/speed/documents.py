"""From PDFs to a searchable surface, and the embedding within that."""

import json
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.builders import DATA
from benchmarks.measure import timed, wsb
from benchmarks.speed.comparison import Comparison, duration
from benchmarks.speed.peer import MODEL, run_peer
from wsb import open_surface
from wsb.builders.steps.chunks import even_chunks
from wsb.models.embedding import load_embedder
from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.tools import Source
from wsb.readers.read import read_file
from wsb.readers.records import Document

COMPANIES = [DATA / "financebench" / name for name in ("amcor", "foot_locker", "ulta_beauty")]
EMBEDDED_CHUNKS = 400


def pdfs(scratch: Path) -> Iterator[Comparison]:
    """Each side starts from the files, and stops its clock when its index is ready."""
    folder, home = scratch / "filings", scratch / "store"
    for company in COMPANIES:
        shutil.copytree(company / "workspace", folder, dirs_exist_ok=True)
    lines = [
        line for company in COMPANIES for line in (company / "questions.jsonl").read_bytes().splitlines()
    ]
    questions = [json.loads(line) for line in lines]

    started = time.perf_counter()
    timed(wsb(home, "import", "folder", folder, "--name", "filings"))
    (build,) = timed(wsb(home, "build", "filings")).document["builds"]
    ours = time.perf_counter() - started
    with open_surface(build["artifacts"]) as surface:
        our_hits = sum(
            _has_gold(question, surface.call("search", query=question["question"], k=5).sources)
            for question in questions
        )

    peer = run_peer("usual_stack.py", MODEL, folder, scratch / "index", *(q["question"] for q in questions))
    documents = {document.path: document for document in _filings()}
    their_hits = sum(
        any(_meets(question, hit["text"], documents[hit["file"]]) for hit in hits)
        for question, hits in zip(questions, peer.document["hits"], strict=True)
    )
    pages = sum(len(document.passages) for document in documents.values())
    yield Comparison(
        f"{pages} PDF pages to a frozen surface, in {build['sandbox']}",
        ours,
        "markitdown, sentence-transformers, LanceDB",
        peer.document["indexing"],
        target=12,
        note=f"hit@5: {our_hits} against {their_hits} of {len(questions)}; "
        f"markitdown took {duration(peer.document['converting'])}",
        holds=our_hits >= their_hits,
    )


def embedding(scratch: Path) -> Iterator[Comparison]:
    """Both sides have every core, and are loaded and warm before the clock starts."""
    chunks = [chunk.text for filing in _filings() for chunk in even_chunks(filing.path, filing.passages)]
    texts = chunks[:EMBEDDED_CHUNKS]
    embedder = load_embedder(DEFAULT_EMBEDDER)
    embedder.embed(texts[:8])
    started = time.perf_counter()
    embedder.embed(texts)
    ours = time.perf_counter() - started

    (scratch / "texts.json").write_text(json.dumps(texts))
    theirs = run_peer("encode.py", MODEL, scratch / "texts.json").document
    yield Comparison(f"embedding {len(texts)} chunks", ours, "sentence-transformers", theirs, target=2.5)


def _filings() -> list[Document]:
    return [read_file(path, path.name) for company in COMPANIES for path in sorted(company.rglob("*.pdf"))]


def _meets(question: dict[str, Any], chunk: str, filing: Document) -> bool:
    """markitdown keeps no page numbers, so a chunk is credited with the page of each of its thirds."""
    third = len(chunk) // 3 + 1
    pages = {_page_of(chunk[start : start + third], filing) for start in range(0, len(chunk), third)}
    return _has_gold(question, [Source(filing.path, page) for page in pages])


def _has_gold(question: dict[str, Any], sources: Iterable[Source]) -> bool:
    gold = {(evidence["file"], evidence["page"]) for evidence in question["gold_evidence"]}
    return any((source.file, source.page) in gold for source in sources)


def _page_of(text: str, filing: Document) -> int | None:
    pairs = _word_pairs(text)
    return max(filing.passages, key=lambda passage: len(pairs & _word_pairs(passage.text))).page


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text)))
