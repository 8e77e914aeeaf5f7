"""Rank the built-in Builders and the example pipelines by what one search finds. No chat model is needed.

python -m benchmarks.retrieval --home ranking            # all of it; the same command resumes it
python -m benchmarks.retrieval kramabench --builder adaptive --builder mine.py
python -m benchmarks.retrieval financebench/amcor --builder rag --builder-option embedder=none
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.builders import DATA, line
from benchmarks.measure import machine
from wsb import Harness, WsbError
from wsb.scoring.summary import Summary
from wsb.util.text import size_text

SETS = ("financebench", "kramabench")
PIPELINES = Path(__file__).resolve().parents[1] / "examples" / "pipelines"
HEADING = ("Builder", "hit@1", "hit@5", "MRR", "answer shown", "tokens shown", "build", "size")

log = logging.getLogger("benchmark")


@dataclass(frozen=True)
class Entrant:
    builder: str
    options: Mapping[str, str] = field(default_factory=dict)


ENTRANTS = {
    "rag": Entrant("rag"),
    "adaptive": Entrant("adaptive"),
    "reranker": Entrant(f"{PIPELINES}/reranker.py"),
    "llamaindex": Entrant(f"{PIPELINES}/llamaindex_vectors.py"),
    # The embedder reads 256 tokens, a quarter of LlamaIndex's default chunk.
    "llamaindex-256": Entrant(f"{PIPELINES}/llamaindex_vectors.py", {"chunk_size": "256"}),
    "langchain": Entrant(f"{PIPELINES}/langchain_markitdown.py"),
}


def measure(folders: Sequence[Path], entrants: Mapping[str, Entrant], home: Path) -> dict[str, Summary]:
    harness = Harness(home)
    for folder in folders:
        harness.import_folder(folder / "workspace", name=folder.name, questions=folder / "questions.jsonl")
    summaries = {}
    for number, (name, entrant) in enumerate(entrants.items(), start=1):
        log.info("== %s: %s, Builder %d of %d", home.name, name, number, len(entrants))
        (summaries[name],) = harness.run(
            [folder.name for folder in folders],
            builder=entrant.builder,
            builder_options=entrant.options,
            run=name if name in ENTRANTS else None,
            worker="retrieval",
            jobs=1,  # a build that is timed has the machine to itself
        )
    return summaries


def failure(summary: Summary) -> str:
    """Say why there is no score. A pipeline that broke is not ranked as one that found little."""
    if not summary.complete:
        return "incomplete"
    if lost := summary.causes.get("no_surface", 0):
        return f"failed on {lost} of {summary.questions} questions"
    return "" if summary.retrieval else "has no `search`"


def table(title: str, summaries: Mapping[str, Summary]) -> list[str]:
    """The best MRR comes first."""
    scored = {name: summary for name, summary in summaries.items() if not failure(summary)}
    ranked = sorted(scored, key=lambda name: -(scored[name].retrieval.mrr or 0))
    rows = [line(f"`{name}`", *cells(scored[name])) for name in ranked]
    rows += [line(f"`{name}`", failure(summaries[name])) for name in summaries if name not in scored]
    questions = max(summary.questions for summary in summaries.values())
    return [f"**{title}**, {questions} questions", "", line(*HEADING), line(*["---"] * len(HEADING)), *rows]


def cells(summary: Summary) -> list[str]:
    found, costs = summary.retrieval, summary.costs
    mrr = "-" if found.mrr is None else f"{found.mrr:.2f}"
    if interval := found.intervals.get("mrr"):
        mrr += f" ({interval.low:.2f} to {interval.high:.2f})"
    return [
        count(found.hit_at_1, found.questions),
        count(found.hit_at_5, found.questions),
        mrr,
        count(found.answer_shown, found.answer_questions),
        f"{found.tokens_shown:,.0f}",
        f"{costs.build.seconds:,.0f} s",
        size_text(costs.build_bytes),
    ]


def count(share: float | None, questions: int) -> str:
    return "-" if share is None else f"{round(share * questions)} of {questions}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("sets", nargs="*", metavar="SET", default=SETS, help=f"or SET/FOLDER; default: {', '.join(SETS)}")
    add("--builder", action="append", help=f"any Builder; default: {', '.join(ENTRANTS)}")
    add("--builder-option", action="append", default=[], metavar="KEY=VALUE", help="for every Builder")
    add("--home", type=Path, metavar="DIR", help="keep the stores here, so that a rerun resumes")
    add("--data", type=Path, default=DATA, help="holds SET/FOLDER/workspace and SET/FOLDER/questions.jsonl")
    arguments = parser.parse_args()

    if not all("=" in option for option in arguments.builder_option):
        parser.error("--builder-option takes KEY=VALUE")
    options = dict(option.split("=", 1) for option in arguments.builder_option)
    chosen = {name: ENTRANTS.get(name, Entrant(name)) for name in arguments.builder or ENTRANTS}
    entrants = {name: replace(each, options={**each.options, **options}) for name, each in chosen.items()}
    sets = {name: folders_of(arguments.data / name) for name in arguments.sets}
    if empty := [name for name in sets if not sets[name]]:
        parser.error(f"{arguments.data / empty[0]} holds no questions.jsonl")

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    for name in ("benchmark", "wsb"):
        logging.getLogger(name).setLevel(logging.INFO)
    print(machine())
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name, folders in sets.items():
            home = (arguments.home or Path(scratch)) / "-".join(Path(name).parts[-2:])
            try:
                summaries = measure(folders, entrants, home)
            except WsbError as error:
                parser.exit(2, f"{error}\n")
            print("", *table(name, summaries), sep="\n", flush=True)
            failed |= any(map(failure, summaries.values()))
    sys.exit(int(failed))


def folders_of(folder: Path) -> list[Path]:
    lists = [*folder.glob("questions.jsonl"), *folder.glob("*/questions.jsonl")]
    return sorted(path.parent for path in lists)


if __name__ == "__main__":
    main()
