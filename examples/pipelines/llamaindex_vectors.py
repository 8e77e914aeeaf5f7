# /// script
# dependencies = [
#     "llama-index-core~=0.14.26",
#     "llama-index-embeddings-huggingface",
#     "llama-index-readers-file",
#     "docx2txt",
#     "openpyxl",
#     "python-pptx",
#     "xlrd",
# ]
#
# [tool.wsb]
# weights = ["sentence-transformers/all-MiniLM-L6-v2"]
# ///
"""LlamaIndex's starter pipeline: its directory reader, sentence splitter, vector index and retriever."""

import os
from pathlib import Path

from llama_index.core import (
    Settings,
    SimpleDirectoryReader,
    StorageContext,
    VectorStoreIndex,
    load_index_from_storage,
)
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.readers.file import HTMLTagReader, PandasCSVReader

import wsb

MODEL = Path(os.environ["WSB_MODELS"], "sentence-transformers--all-MiniLM-L6-v2")
Settings.embed_model = HuggingFaceEmbedding(model_name=str(MODEL))
# Left to itself, it skips a CSV file that is not UTF-8, drops the first row of the others, and embeds markup.
READERS = {
    ".csv": PandasCSVReader(pandas_config={"encoding_errors": "replace", "header": None}),
    ".html": HTMLTagReader(tag="body"),
}


def build(workspace, out, unit):
    if "chunk_size" in unit.options:
        Settings.chunk_size = int(unit.options["chunk_size"])
        Settings.chunk_overlap = Settings.chunk_size // 5  # the share that it has by default

    documents = []
    for parts in SimpleDirectoryReader(workspace, recursive=True, file_extractor=READERS).iter_data():
        for number, part in enumerate(parts, start=1):
            if "page_label" in part.metadata:  # what is printed on the page, such as "iv" or "F-2"
                part.metadata["page"] = number
                part.excluded_embed_metadata_keys.append("page")
                part.excluded_llm_metadata_keys.append("page")
        documents += parts

    index = VectorStoreIndex.from_documents(documents, show_progress=True)
    index.storage_context.persist(out / "storage")
    wsb.add_tools(out, tools)


def tools(out):
    index = load_index_from_storage(StorageContext.from_defaults(persist_dir=str(out / "storage")))

    def search(query: str, k: int = 5):
        """Find the k passages of the files that are closest in meaning to the query."""
        return [
            {"text": hit.text, "file": hit.metadata["file_path"], "page": hit.metadata.get("page")}
            for hit in index.as_retriever(similarity_top_k=k).retrieve(query)
        ]

    return [search]
