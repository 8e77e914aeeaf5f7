"""MODEL FOLDER STORE: bring a LlamaIndex vector store up to date, with its ingestion cache and docstore."""

import json
import sys
import time
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE
from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.embeddings.huggingface import HuggingFaceEmbedding


def main(model_name: str, folder: str, store: str) -> None:
    embedder = HuggingFaceEmbedding(model_name=model_name, cache_folder=HF_HUB_CACHE)
    loaded = time.perf_counter()
    kept = Path(store, "vectors.json")
    vectors = SimpleVectorStore.from_persist_path(str(kept)) if kept.exists() else SimpleVectorStore()
    pipeline = IngestionPipeline(
        transformations=[SentenceSplitter(), embedder], docstore=SimpleDocumentStore(), vector_store=vectors
    )
    if kept.exists():
        pipeline.load(store)
    reader = SimpleDirectoryReader(folder, recursive=True, filename_as_id=True, exclude=["*.png"])
    nodes = pipeline.run(documents=reader.load_data())
    pipeline.persist(store)
    vectors.persist(str(kept))
    print(json.dumps({"embedded": len(nodes), "once_loaded": time.perf_counter() - loaded}))


if __name__ == "__main__":
    main(*sys.argv[1:])
