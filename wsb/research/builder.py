"""The `research` Builder: the `adaptive` surface, and what a model found by exploring its tables."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from wsb.builders import adaptive
from wsb.builders.options import SHARE_OF_BUDGET, chosen_embedder, chosen_rounds, chosen_tool_calls
from wsb.models.chat import Chat
from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import InputError
from wsb.protocol.record import to_lines
from wsb.research.explorer.explore import Topic, explore, task_for
from wsb.research.explorer.schema import Schema, readable_files
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import NO_ENTITY, Explorer, Findings
from wsb.sandbox.process import ProcessSandbox
from wsb.surface.manifest import MANIFEST_NAME, Artifact, read_manifest
from wsb.surface.surface import open_surface
from wsb.util.progress import log

FINDINGS_NAME = "research-findings.jsonl"
LONGEST_QUERY_SHOWN = 300


def build(workspace: Path, out: Path, unit: UnitSpec) -> None:
    explorer = _explorer(unit)
    adaptive.build(workspace, out, unit)
    explored = list(_explore(explorer, out, unit))
    (out / FINDINGS_NAME).write_bytes(to_lines(explored))
    documents = list(_write_documents(out, explored))
    if not documents:
        log.warning("There are no insights, so the surface is the same as adaptive's.")
    manifest = read_manifest(out)
    manifest.but(artifacts=(*manifest.artifacts, *documents)).write(out / MANIFEST_NAME)


def _explorer(unit: UnitSpec) -> Explorer:
    if unit.model is None:
        raise InputError("The research Builder needs a model. Name one with --builder-model.")
    options = unit.options
    return Explorer(model=unit.model, rounds=chosen_rounds(options), tool_calls=chosen_tool_calls(options))


def _explore(explorer: Explorer, out: Path, unit: UnitSpec) -> Iterator[Findings]:
    """Explore each source workspace that has tables of its own."""
    chat, embedder = Chat(explorer.model), chosen_embedder(unit.options)
    tokens = int(SHARE_OF_BUDGET * unit.budget.tokens / len(unit.workspaces))
    files = readable_files(out, unit.files)
    with open_surface(out, files=unit.files, embedders=[embedder] if embedder else []) as surface:
        for source in unit.workspaces:
            nearby = surface.within(source.folder)
            schema = Schema.of(nearby, files)
            if schema.has_rows:
                subject = Topic(NO_ENTITY, task_for(NO_ENTITY, unit.role), schema)
                # The Builder is isolated already, so Python is a child process with limits.
                tools = ExplorerTools(nearby, ProcessSandbox, source.id)
                yield explore(chat, explorer, subject, tools, source.id, tokens=tokens)[0]


def _write_documents(out: Path, explored: Sequence[Findings]) -> Iterator[Artifact]:
    """Write an artifact for each set of raw files, since a single passage can name only one."""
    texts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for findings in explored:
        for sources, text in _passages(findings):
            texts[tuple(sorted(sources))].append(text)
    for number, (files, passages) in enumerate(texts.items(), 1):
        path = Path("insights", f"{number}.jsonl")
        (out / path).parent.mkdir(exist_ok=True)
        (out / path).write_text("".join(json.dumps({"text": f"{text}\n"}) + "\n" for text in passages))
        yield Artifact(kind="documents", path=path.as_posix(), sources=files)


def _passages(findings: Findings) -> Iterator[tuple[set[str], str]]:
    """Word each insight so that a Worker knows it is a model's, and how to check it."""
    for insight in findings.insights:
        query = insight.query[:LONGEST_QUERY_SHOWN]
        yield set(insight.files), f"A model's insight: {insight.flagged_text} From {insight.tool}: {query}"
    if findings.summary and findings.insights:
        files = {file for insight in findings.insights for file in insight.files}
        yield files, f"A model's summary: {findings.flagged_summary}"
