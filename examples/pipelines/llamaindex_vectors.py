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
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from llama_index.core import (
    Settings,
    SimpleDirectoryReader,
    StorageContext,
    VectorStoreIndex,
    load_index_from_storage,
)
from llama_index.embeddings.huggingface import HuggingFaceEmbedding

import wsb

MODEL = Path(os.environ["WSB_MODELS"], "sentence-transformers--all-MiniLM-L6-v2")
Settings.embed_model = HuggingFaceEmbedding(model_name=str(MODEL))


def build(workspace, out, unit):
    # uv installs files as hard links, which NLTK refuses to read, so the splitter gets a copy of its data.
    nltk_data = files("llama_index.core") / "_static/nltk_cache"
    os.environ["NLTK_DATA"] = shutil.copytree(nltk_data, tempfile.mkdtemp(), dirs_exist_ok=True)
    if "chunk_size" in unit.options:
        Settings.chunk_size = int(unit.options["chunk_size"])
        Settings.chunk_overlap = Settings.chunk_size // 5  # the share that it has by default

    documents = []
    for parts in SimpleDirectoryReader(workspace, recursive=True).iter_data():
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
