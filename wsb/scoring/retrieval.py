"""Score the retrieval Worker's searches, and summarise those scores."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from statistics import fmean

from pydantic import Field

from wsb.protocol.answers import Prediction
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import Record
from wsb.protocol.results import Score
from wsb.protocol.retrieval import (
    FIRST_HITS,
    NO_SEARCH,
    RETRIEVAL_METRICS,
    RetrievalMarks,
    RetrievalMetric,
    sources_in,
)
from wsb.protocol.tools import Source
from wsb.scoring.answer_shown import answer_parts, shows
from wsb.scoring.answers import is_unanswerable
from wsb.scoring.statistics import Interval, Sample, known_mean, marks_of, question_means, split

GoldPages = Mapping[str, Collection[range]]  # by file; a file that is not here is met by any of its pages


class RetrievalSlice(Record):
    """Micro means from 0 to 1. Each is null if no question can inform it."""

    hit_at_1: float | None
    hit_at_5: float | None
    mrr: float | None = Field(description="The mean reciprocal rank, to a depth of five.")
    answer_shown: float | None
    questions: int = Field(description="How many the hits and `mrr` are over: answerable, with gold files.")
    answer_questions: int = Field(description="How many `answer_shown` is over.")

    def of(self, metric: str) -> float | None:
        mean: float | None = getattr(self, metric)
        return mean

    def over(self, metric: str) -> int:
        return self.answer_questions if metric == "answer_shown" else self.questions


class Retrieval(RetrievalSlice):
    """The retrieval Worker's figures for a whole result."""

    hit_at_5_by_file: float | None = Field(description="As `hit_at_5`, with pages ignored.")
    tokens_shown: float = Field(description="The mean size of a search's text, estimated.")
    questions_by_page: int = Field(description="How many of `questions` have a page in their gold.")
    intervals: dict[RetrievalMetric, Interval | None] = Field(repr=False, description="95% intervals.")
    by_origin: dict[str, RetrievalSlice] = Field(default={}, repr=False)
    by_type: dict[str, RetrievalSlice] = Field(repr=False)
    by_workspace: dict[str, RetrievalSlice] = Field(repr=False)


def score_search(question: Question, gold: Gold, prediction: Prediction, pages: GoldPages) -> Score:
    """Score one search. Nothing was answered, so the marks of an answer are 0, and no report shows them."""
    return Score(
        question=question.id,
        trial=prediction.trial,
        workspace=question.workspace,
        task_type=gold.task_type,
        answer=0,
        evidence=None,
        recall=None,
        efficiency=0,
        utility=0,
        usage=prediction.usage,
        seconds=prediction.seconds,
        fallback=prediction.fallback,
        cause="no_surface" if prediction.status == "no_surface" else None,
        flags=prediction.flags + (("generated",) if gold.generated else ()),
        budgeted=False,
        retrieval=_marks(gold, prediction, pages),
    )


def _marks(gold: Gold, prediction: Prediction, pages: GoldPages) -> RetrievalMarks:
    sources = sources_in(prediction.answer)
    can_hit = bool(gold.files) and not is_unanswerable(gold.answer_type, gold.answer)
    rank = next((rank for rank, source in enumerate(sources, 1) if _is_gold(source, gold, pages)), 0)
    parts = answer_parts(gold)
    return RetrievalMarks(
        hit_at_1=float(rank == 1) if can_hit else None,
        hit_at_5=float(rank > 0) if can_hit else None,
        mrr=(1 / rank if rank else 0) if can_hit else None,
        hit_at_5_by_file=float(any(source.file in gold.files for source in sources)) if can_hit else None,
        answer_shown=float(_was_shown(parts, prediction)) if parts else None,
        by_page=can_hit and bool(pages),
        tokens_shown=prediction.token_split.results if prediction.token_split else 0,
    )


def _is_gold(source: Source, gold: Gold, pages: GoldPages) -> bool:
    if source.file in pages:
        return source.page is not None and any(source.page in span for span in pages[source.file])
    return source.file in gold.files


def _was_shown(parts: Sequence[str], prediction: Prediction) -> bool:
    if prediction.status != "answered" or not prediction.trace:
        return False
    search = prediction.trace[0]
    text = next((step.result for step in prediction.trace if step.stage == FIRST_HITS), search.result)
    return shows(text, parts, search.sources)


def lacks_search(scores: Sequence[Score]) -> bool:
    """Whether no surface that opened had a `search`. If some had, the others score 0."""
    opened = [score for score in scores if score.cause != "no_surface"]
    return bool(opened) and all(NO_SEARCH in score.flags for score in opened)


def retrieval_of(scores: Sequence[Score], groups: Mapping[str, str]) -> Retrieval | None:
    """Summarise the retrieval Worker's scores. None for another Worker's, or if there was no `search`."""
    marks = [score.retrieval for score in scores if score.retrieval]
    if not marks or lacks_search(scores):
        return None
    by_type, by_workspace = (split(scores, attrgetter(key)) for key in ("task_type", "workspace"))
    paged = (score for score in scores if score.retrieval and score.retrieval.by_page)
    return Retrieval(
        **vars(_slice(scores)),
        hit_at_5_by_file=known_mean(each.hit_at_5_by_file for each in marks),
        tokens_shown=fmean(each.tokens_shown for each in marks),
        questions_by_page=_informing(paged, "mrr"),
        intervals={
            metric: Sample.of(marks_of(scores, metric), groups, "micro").interval()
            for metric in RETRIEVAL_METRICS
        },
        by_origin={name: _slice(own) for name, own in split(scores, attrgetter("origin")).items()},
        by_type={name: _slice(own) for name, own in by_type.items() if name},
        by_workspace={name: _slice(own) for name, own in by_workspace.items()},
    )


def _slice(scores: Sequence[Score]) -> RetrievalSlice:
    return RetrievalSlice(
        **{metric: known_mean(score.mark(metric) for score in scores) for metric in RETRIEVAL_METRICS},
        questions=_informing(scores, "mrr"),
        answer_questions=_informing(scores, "answer_shown"),
    )


def _informing(scores: Iterable[Score], metric: RetrievalMetric) -> int:
    return len(question_means(scores, lambda score: score.mark(metric)))
