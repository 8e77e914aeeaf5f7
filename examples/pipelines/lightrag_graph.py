# /// script
# dependencies = ["lightrag-hku~=1.5.7", "openai", "openpyxl", "pypdf", "python-docx", "python-pptx"]
# ///
"""LightRAG: a model draws a graph of entities from the files, and a search follows it beside the vectors.

It needs --builder-model and --builder-option embedding_model=NAME. It needs --live-chat too, as the model
also picks each query's keywords.
"""

import asyncio
import os
import re
import shutil
import tempfile
from urllib.parse import parse_qsl, urlencode

from lightrag import LightRAG, QueryParam
from lightrag.llm.openai import openai_complete, openai_embed
from lightrag.parser.legacy.extractors import extract_text
from lightrag.utils import EmbeddingFunc, Tokenizer
from pypdf import PdfReader

import wsb


class Pieces:
    """Cuts text into pieces about as long as tokens. The default, tiktoken, downloads its vocabulary."""

    def encode(self, content):
        return re.findall(r" ?[A-Za-z]{1,8}|\d{1,3}|.", content, re.DOTALL)

    def decode(self, tokens):
        return "".join(tokens)


async def open_rag(folder):
    embed = openai_embed.func
    (vector,) = await embed(["How long is a vector?"])
    rag = LightRAG(
        working_dir=str(folder),
        llm_model_func=openai_complete,
        llm_model_name=os.environ["WSB_MODEL"],
        embedding_func=EmbeddingFunc(embedding_dim=len(vector), func=embed),
        tokenizer=Tokenizer("pieces", Pieces()),
    )
    await rag.initialize_storages()
    return rag


def build(workspace, out, unit):
    if unit.model is None:
        raise SystemExit("This Builder needs a model. Name one with --builder-model.")
    texts = {}
    for file in unit.files:
        try:
            # LightRAG keeps only the last part of a path, so the folder and the page go into the name.
            for place, text in read(workspace / file.path):
                texts[urlencode({"file": file.path, **place})] = text
        except Exception as error:  # each format's library has errors of its own
            print(f"Skipped {file.path}: {error}")
    asyncio.run(insert(out / "storage", {name: text for name, text in texts.items() if text.strip()}))
    wsb.add_tools(out, tools)


def read(path):
    if path.suffix.lower() == ".pdf":
        return [({"page": n}, page.extract_text()) for n, page in enumerate(PdfReader(path).pages, start=1)]
    return [({}, extract_text(path.read_bytes(), path.suffix))]


async def insert(folder, texts):
    rag = await open_rag(folder)
    await rag.ainsert(list(texts.values()), file_paths=list(texts))
    counts = await rag.get_processing_status()
    await rag.finalize_storages()
    if not counts.get("processed"):  # it logs a document's failure and goes on
        raise SystemExit(f"LightRAG processed no document: {counts}")


async def tools(out):
    # It writes its cache while it answers, and `out` is read-only.
    rag = await open_rag(shutil.copytree(out / "storage", tempfile.mkdtemp(), dirs_exist_ok=True))

    async def search(query: str, k: int = 5):
        """Find k passages for a question, then what a knowledge graph holds on its subjects."""
        found = await rag.aquery_data(query, QueryParam(mode="mix", chunk_top_k=k, enable_rerank=False))
        chunks, entities, relations = (
            found["data"].get(kind, []) for kind in ("chunks", "entities", "relationships")
        )
        facts = [f"{entity['entity_name']}: {entity['description']}" for entity in entities]
        facts += [f"{link['src_id']} and {link['tgt_id']}: {link['description']}" for link in relations]
        hits = [{"text": chunk["content"], **source(chunk["file_path"])} for chunk in chunks]
        return [*hits, {"text": "\n".join(facts)}] if facts else hits

    return [search]


def source(name):
    place = dict(parse_qsl(name))
    return {"file": place["file"], "page": int(place["page"]) if "page" in place else None}
