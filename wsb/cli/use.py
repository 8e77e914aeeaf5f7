"""Commands that put a frozen surface to work."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wsb.cli.common import Common, UnitArgument, complain, print_json, say
from wsb.cli.options import WorkerOptions

if TYPE_CHECKING:
    from wsb.protocol.answers import Prediction
    from wsb.protocol.tools import Source

RunOption = Annotated[
    str | None, Option(metavar="RUN[@REVISION]", help="Default: `adaptive`, or the only run with this unit.")
]


def ask(
    unit: UnitArgument,
    question: Annotated[str, Argument(metavar="QUESTION")],
    worker: WorkerOptions,
    common: Common,
    run: RunOption = None,
) -> None:
    """Answer one question from a frozen surface, with sources."""
    from wsb.run import ask as use

    build = use.choose_build(common.store, unit, run)
    prediction = use.ask(build, question, worker.settings())
    sources = _cited_sources(prediction)
    if common.as_json:
        shown = prediction.model_dump(mode="json", include={"status", "answer", "fallback", "usage", "trace"})
        print_json({"run": build.run, "unit": build.unit.id, **shown, "sources": list(map(asdict, sources))})
    elif prediction.status == "answered":
        answer = prediction.answer
        say(answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False))
        for source in sources:
            place = (
                f", page {source.page}" if source.page else f", sheet {source.sheet}" if source.sheet else ""
            )
            say(f"  source: {source.file}{place}")
    else:
        say(f"No answer ({prediction.status.replace('_', ' ')}).")
        if not worker.model:
            complain("The offline Worker knows only a few kinds of question. Add --model M to ask a model.")


def mcp(
    unit: UnitArgument,
    common: Common,
    run: RunOption = None,
    fallback: Annotated[Literal["allow", "deny"], Option(help="Offer the raw-file tools too?")] = "allow",
) -> None:
    """Serve a frozen surface's read-only tools over MCP, on stdio."""
    from wsb.run.ask import checked_toolbox, choose_build
    from wsb.surface.mcp import serve_stdio

    with checked_toolbox(choose_build(common.store, unit, run), fallback) as toolbox:
        serve_stdio(toolbox)


def _cited_sources(prediction: "Prediction") -> list["Source"]:
    """For each cited file, its best hit in the last call that showed it."""
    hits = [source for step in reversed(prediction.trace) for source in step.sources]
    return [next(source for source in hits if source.file == file) for file in prediction.cited]
