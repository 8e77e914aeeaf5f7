"""MODEL FOLDER INDEX QUERY...: index PDFs in the usual way, and print five hits for each query."""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CHUNK_CHARACTERS = 1000


def chunks_of(path: Path) -> list[dict[str, str]]:
    from markitdown import MarkItDown

    # Its tables are padded with spaces, which would only add chunks to embed.
    text = " ".join(MarkItDown().convert(path).markdown.split())
    starts = range(0, len(text), CHUNK_CHARACTERS)
    return [{"file": path.name, "text": text[start : start + CHUNK_CHARACTERS]} for start in starts]


def main(model_name: str, folder: str, index: str, *queries: str) -> None:
    started = time.perf_counter()
    largest_first = sorted(Path(folder).glob("*.pdf"), key=lambda path: -path.stat().st_size)
    with ProcessPoolExecutor() as pool:
        chunks = [chunk for of_file in pool.map(chunks_of, largest_first) for chunk in of_file]
    converting = time.perf_counter() - started

    import lancedb
    from lancedb.index import FTS
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(model_name)
    vectors = model.encode([chunk["text"] for chunk in chunks], normalize_embeddings=True)
    rows = [chunk | {"vector": vector} for chunk, vector in zip(chunks, vectors, strict=True)]
    table = lancedb.connect(index).create_table("chunks", rows)
    table.create_index("text", config=FTS())
    indexing = time.perf_counter() - started

    hits = []
    for query in queries:
        vector = model.encode(query, normalize_embeddings=True)
        found = table.search(query_type="hybrid").vector(vector).text(query).limit(5).to_list()
        hits.append([{"file": hit["file"], "text": hit["text"]} for hit in found])
    print(json.dumps({"hits": hits, "converting": converting, "indexing": indexing}))


if __name__ == "__main__":
    main(*sys.argv[1:])
