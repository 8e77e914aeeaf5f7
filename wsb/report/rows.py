"""One row for each answer, as CSV for spreadsheets and Parquet for dataframes."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from wsb.protocol.results import Result
from wsb.protocol.servers import OWN_TOOLS, SERVER_CHAT, server_lifetime
from wsb.report.cases import Case, as_text, cases_of
from wsb.util.files import replacing

# Each column's Arrow type, and its value.
_RESULT_COLUMNS: dict[str, tuple[str, Callable[[Result], object]]] = {
    "run": ("string", lambda result: result.run),
    "revision": ("int64", lambda result: result.revision),
    "builder": ("string", lambda result: result.builder.name),
    "worker": ("string", lambda result: result.worker.label),
    "track": ("string", lambda result: result.track),
    "scorer": ("string", lambda result: result.scorer),
    "complete": ("bool", lambda result: result.complete),
    "isolated": ("bool", lambda result: result.isolated),
    "post_release": ("bool", lambda result: any(part.build.post_release for part in result.units)),
}
_CASE_COLUMNS: dict[str, tuple[str, Callable[[Case], object]]] = {
    "unit": ("string", lambda case: case.unit.id),
    "workspace": ("string", lambda case: case.score.workspace),
    "persona": ("string", lambda case: case.persona),
    "question_id": ("string", lambda case: case.question.id),
    "trial": ("int64", lambda case: case.score.trial),
    "task_type": ("string", lambda case: case.score.task_type),
    "question": ("string", lambda case: case.question.text),
    "gold_answer": ("string", lambda case: as_text(case.gold.answer)),
    "prediction": ("string", lambda case: as_text(case.prediction.answer)),
    "status": ("string", lambda case: case.prediction.status),
    "gold_files": ("string", lambda case: as_text(case.gold.files)),
    "cited_files": ("string", lambda case: as_text(case.prediction.cited)),
    "utility": ("double", lambda case: case.mark("utility")),
    "answer": ("double", lambda case: case.mark("answer")),
    "evidence": ("double", lambda case: case.score.evidence),
    "recall": ("double", lambda case: case.score.recall),
    "efficiency": ("double", lambda case: case.mark("efficiency")),
    "cause": ("string", lambda case: case.score.cause),
    "prompt_tokens": ("int64", lambda case: case.score.usage.prompt_tokens),
    "completion_tokens": ("int64", lambda case: case.score.usage.completion_tokens),
    "tokens_estimated": ("bool", lambda case: case.score.usage.estimated),
    "seconds": ("double", lambda case: case.score.seconds),
    "fallback": ("bool", lambda case: case.score.fallback),
    "flags": ("string", lambda case: " ".join(case.score.flags)),
    "budget_tokens": ("int64", lambda case: case.gold.budget_tokens),
    "harness_tokens": ("int64", lambda case: getattr(case.score.token_split, "harness", None)),
    "notes_tokens": ("int64", lambda case: getattr(case.score.token_split, "notes", None)),
    "results_tokens": ("int64", lambda case: getattr(case.score.token_split, "results", None)),
    "gold_pages": ("string", lambda case: as_text(case.gold_pages or None)),
    "mrr": ("double", lambda case: case.mark("mrr")),
    "hit_at_1": ("double", lambda case: case.mark("hit_at_1")),
    "hit_at_5": ("double", lambda case: case.mark("hit_at_5")),
    "answer_shown": ("double", lambda case: case.mark("answer_shown")),
    "tokens_shown": ("int64", lambda case: getattr(case.score.retrieval, "tokens_shown", None)),
    "failure": ("string", lambda case: case.score.failure),
    "own_tools": ("bool", lambda case: OWN_TOOLS in case.score.flags),
    "server_lifetime": ("string", lambda case: server_lifetime(case.score.flags)),
    "server_chat": ("bool", lambda case: SERVER_CHAT in case.score.flags),
    "incremental": ("bool", lambda case: case.part.build.update is not None),
    "superseded": ("bool", lambda case: case.part.superseded),
    "gold_as_typed": ("string", lambda case: case.gold_as_typed),
    "support": ("double", lambda case: case.score.support),
}
COLUMN_TYPES = {name: kind for name, (kind, _) in [*_RESULT_COLUMNS.items(), *_CASE_COLUMNS.items()]}

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_csv(results: Sequence[Result], path: Path) -> None:
    # Excel reads UTF-8 only after a byte order mark.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(COLUMN_TYPES)
        writer.writerows(map(spreadsheet_text, row.values()) for row in answer_rows(results))


def write_parquet(results: Sequence[Result], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(name, pa.type_for_alias(kind)) for name, kind in COLUMN_TYPES.items()])
    with replacing(path) as partial:
        pq.write_table(pa.Table.from_pylist(list(answer_rows(results)), schema), partial)


def spreadsheet_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def answer_rows(results: Sequence[Result]) -> Iterator[dict[str, object]]:
    for result in results:
        shared = {name: value(result) for name, (_, value) in _RESULT_COLUMNS.items()}
        for case in cases_of(result):
            yield shared | {name: value(case) for name, (_, value) in _CASE_COLUMNS.items()}
