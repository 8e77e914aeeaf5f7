"""Use a frozen build for questions of one's own. Nothing is released or scored."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from pydantic import JsonValue

from wsb.options.commands import AskOptions
from wsb.protocol.answers import AnswerStatus, Prediction, Step
from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.outside import failure_line
from wsb.protocol.questions import Question
from wsb.protocol.tools import Source, Toolbox
from wsb.protocol.usage import Usage
from wsb.readers.places import place_of
from wsb.report.figures import plural
from wsb.run.chosen_build import choose_build, is_pinned, verified_tools
from wsb.run.context import Context
from wsb.run.stage_models import warn_if_not_built_with
from wsb.run.staleness import Stale, out_of_reach, staleness
from wsb.run.workers import chosen_workflow, make_worker
from wsb.util.output import Output
from wsb.worker.sentences import sentences_of

PASSAGES_SHOWN = 3


@dataclass(frozen=True)
class FoundPassage:
    file: str
    page: int | None
    text: str


@dataclass(frozen=True, repr=False)
class Answer(Output):
    """A Worker's answer with its sources or, if it gave none, the passages that best match the question."""

    run: str
    unit: str
    status: AnswerStatus
    answer: JsonValue
    sentences: str | None
    fallback: bool
    usage: Usage
    trace: Sequence[Step]
    sources: Sequence[Source]
    passages: Sequence[FoundPassage]
    stale: Stale | None
    folder_problem: str | None  # why the folder could not be checked
    models: Sequence[str]  # as the server named them
    replayed: int
    _worker: str  # its kind
    _failure: str = ""  # an outside Worker's

    @property
    def exit_code(self) -> int:
        return int(bool(self._failure))

    def lines(self) -> Iterator[str]:
        if self._worker == "retrieval":
            yield self.trace[0].result if self.trace else "This surface has no `search`."
            return
        if self.status == "answered":
            bare = (
                self.answer if isinstance(self.answer, str) else json.dumps(self.answer, ensure_ascii=False)
            )
            yield self.sentences or bare
            if self.sentences and not _says_all_of(self.sentences, bare):
                yield f"  answer: {bare}"
            yield from (f"  source: {_place(source)}" for source in self.sources)
            return
        if self.sentences:
            yield self.sentences
        yield f"No answer ({self.status.replace('_', ' ')})." + (
            " The best passages:" if self.passages else ""
        )
        for passage in self.passages:
            yield f"\n{_place(Source(passage.file, passage.page))}"
            yield indent(passage.text.strip(), "  ")

    def remarks(self, *, beside_json: bool) -> Iterator[str]:
        if self.status != "answered" and self._worker == "offline" and not beside_json:
            yield "The offline Worker knows only a few kinds of question. Add --model M to ask a model."
        if self._failure:
            yield self._failure
        if self.sentences and self.status == "answered" and not self.sources and not beside_json:
            yield "The model cited no file that it was shown, so check its answer."
        if self.replayed and not beside_json:
            yield f"This was asked before: {plural(self.replayed, 'reply was', 'replies were')} replayed."
        if self.folder_problem:
            yield f"Warning: {self.folder_problem}"
        if self.stale:
            yield f"Warning: {self.stale.notice({source.file for source in self.sources})}"


def ask(context: Context, unit: str, text: str, options: AskOptions) -> Answer:
    if not text.strip():
        raise InputError("The question is empty.")
    workflow = chosen_workflow(options)
    worker = make_worker(context, options, workflow, sentences=True)
    build = choose_build(context.store, unit, options.run, worker.spec.label)
    warn_if_not_built_with(workflow, [build.record.builder])
    question = Question(id="ask", text=text, workspace=build.unit.id)
    python = context.code_sandbox() if options.python else None
    passages: list[FoundPassage] = []
    with verified_tools(context, build, options.fallback, python) as tools:
        given = tools.answer(worker, question, "", f"ask/{build.record.id}")
        if given.status == "no_surface":
            raise ArtifactError(given.trace[-1].result)
        if given.status != "answered":
            with tools.for_question() as toolbox:
                passages = _best_passages(toolbox, text)
        stale = staleness(build, pinned=is_pinned(options.run))
    return Answer(
        run=build.run,
        unit=build.unit.id,
        status=given.status,
        answer=given.answer,
        sentences=sentences_of(given),
        fallback=given.fallback,
        usage=given.usage,
        trace=given.trace,
        sources=_cited_sources(given),
        passages=passages,
        stale=stale,
        folder_problem=out_of_reach(build),
        models=given.models,
        replayed=given.replayed,
        _worker=worker.spec.kind,
        _failure=failure_line(given),
    )


def _best_passages(toolbox: Toolbox, text: str) -> list[FoundPassage]:
    """Search for the question. A surface with no `search` gives an error, and so no passages."""
    hits = toolbox.call("search", query=text, k=PASSAGES_SHOWN).data or []
    return [FoundPassage(hit["file"], hit["page"], hit["text"]) for hit in hits]


def _cited_sources(prediction: Prediction) -> list[Source]:
    """For each cited file, find its best hit in the last call that showed it. Only the notes may have."""
    hits = [source for step in reversed(prediction.trace) for source in step.sources]
    return [
        next((source for source in hits if source.file == file), Source(file)) for file in prediction.cited
    ]


def _says_all_of(sentences: str, bare: str) -> bool:
    """Whether each word and number of the bare answer is in the sentences, so that it need not be shown."""
    said, wanted = (
        set(re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold())))
        for text in (sentences, bare)
    )
    return wanted <= said


def _place(source: Source) -> str:
    place = place_of(source.sheet)
    within = f", page {source.page}" if source.page else f", sheet {place.sheet}" if place.sheet else ""
    return place.path_in(source.file) + within
