"""What the retrieval Worker answers, and the marks that it gets."""

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import Field, JsonValue, TypeAdapter

from wsb.protocol.record import Record
from wsb.protocol.tools import Source

DEPTH = 5  # how many sources count

# A prediction's flags.
NO_SEARCH = "no_search"

FIRST_HITS = "first hits"  # the stage of a step that holds the text that counts, if that is not all of it

RetrievalMetric = Literal["mrr", "hit_at_1", "hit_at_5", "answer_shown"]
RETRIEVAL_METRICS: tuple[RetrievalMetric, ...] = get_args(RetrievalMetric)

_SOURCES = TypeAdapter(tuple[Source, ...], config={"defer_build": True})


class RetrievalMarks(Record):
    """One search's marks, from 0 to 1. Each is null if the question cannot inform it."""

    hit_at_1: float | None
    hit_at_5: float | None
    mrr: float | None = Field(description="1 over the rank of the first gold source; 0 if not in the five.")
    hit_at_5_by_file: float | None = Field(description="As `hit_at_5`, with pages ignored.")
    answer_shown: float | None
    by_page: bool = Field(description="Whether the gold names a page.")
    tokens_shown: int


def as_answer(sources: Sequence[Source]) -> JsonValue:
    answer: JsonValue = _SOURCES.dump_python(tuple(sources), mode="json", exclude_none=True)
    return answer


def sources_in(answer: JsonValue) -> tuple[Source, ...]:
    return _SOURCES.validate_python(answer or ())[:DEPTH]
