# /// script
# dependencies = ["worksurface-build[sentence-transformers]"]
#
# [tool.wsb]
# weights = ["all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"]
# ///
"""Retrieve and rerank: `adaptive` finds the candidates, and a cross-encoder puts them in order.

Only `search` is replaced. The Worker keeps the tables, the map and the other tools of `adaptive`.
"""

import os
from contextlib import ExitStack
from pathlib import Path

import wsb
from wsb.builders import adaptive

MODEL = Path(os.environ["WSB_MODELS"], "cross-encoder--ms-marco-MiniLM-L6-v2")
CANDIDATES = 30
kept_open = ExitStack()


def build(workspace, out, unit):
    adaptive.build(workspace, out, unit)
    wsb.add_tools(out, tools)


def tools(out):
    from sentence_transformers import CrossEncoder  # takes seconds, which the build need not spend

    model = CrossEncoder(str(MODEL))
    surface = kept_open.enter_context(wsb.open_surface(out))

    def search(query: str, k: int = 5):
        """Find the k passages of the files that best answer the query."""
        hits = surface.call("search", query=query, k=max(k, CANDIDATES)).data or []
        ranking = model.rank(query, [f"{hit['file']}\n{hit['text']}" for hit in hits], top_k=k)
        return [hits[ranked["corpus_id"]] for ranked in ranking]

    return [search]
