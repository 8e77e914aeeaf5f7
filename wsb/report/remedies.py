"""The commands that mend a result, ready to paste."""

import shlex
from collections.abc import Sequence

from wsb.protocol.model_labels import model_flags, option_pairs, read_label
from wsb.report.tables import worker_name
from wsb.scoring.marks import judge_of
from wsb.scoring.summary import Summary
from wsb.scoring.unjudged import score_command

_WORKER_FLAGS = {
    "retrieval": ("--worker", "retrieval"),
    "function": ("--worker", "PATH.py:FUNCTION"),
    "image": ("--worker-image", "REF"),
}


def how_to_judge(summaries: Sequence[Summary], everything: Sequence[Summary] = ()) -> str:
    """Name every run, and a judge that is in use, since only results with one judge are ranked together."""
    nearest_first = sorted(everything, key=lambda each: each.worker_label != summaries[0].worker_label)
    judges = [judge_of(each.scorer) for each in (*summaries, *nearest_first)]
    judge = next(filter(None, [*judges, *map(_model_with_options, summaries)]), "MODEL")
    return (
        f"To judge the stored answers, without asking the Worker again: `{judge_command(summaries, judge)}`"
    )


def judge_command(summaries: Sequence[Summary], judge: str) -> str:
    return score_command(dict.fromkeys(each.selector for each in summaries), judge)


def compare_command(a: Summary, b: Summary, everything: Sequence[Summary]) -> str:
    """Name the Worker and the track only where there is a choice."""
    shown = [each for each in everything if each.run in (a.run, b.run)]
    sides = [each.selector for each in (a, b)]
    if len(set(map(worker_name, shown))) > 1:
        sides = [f"{each.selector}:{worker_name(each)}" for each in (a, b)]
    track = ["--track", a.track] if len({each.track for each in shown}) > 1 else []
    return shlex.join(["wsb", "compare", *sides, *track])


def how_to_catch_up(summaries: Sequence[Summary]) -> list[str]:
    """Say how to score the current files and gold. A revision that the user named keeps what it had."""
    behind = [
        each
        for each in summaries
        if each.unserved_revision or (not each.is_earlier and (each.superseded or each.files_changed))
    ]
    if not behind:
        return []
    update = "`wsb update UNIT`, then " if any(e.files_changed and not e.is_earlier for e in behind) else ""
    first = behind[0]
    words = ["wsb", "serve", "--frozen", *_runs(behind), *_WORKER_FLAGS.get(first.worker, ())]
    words += model_flags("--model", label) if (label := _model_with_options(first)) else []
    words += model_flags("--judge", judge) if (judge := judge_of(first.scorer)) else []
    words += ["--trials", str(first.trials)] if first.trials > 1 else []
    pairs = ", ".join(option_pairs(read_label(label or "")[1]))
    plain = f"model/{first.model}" + (f" ({pairs})" if pairs else "")
    is_plain = first.worker_label in ("offline", "retrieval", plain)
    options = "" if is_plain else ", with this Worker's other options"
    return [f"For current scores: {update}`{shlex.join(words)}`{options}."]


def _model_with_options(summary: Summary) -> str | None:
    return summary.models["worker"].asked if "worker" in summary.models else None


def _runs(summaries: Sequence[Summary]) -> list[str]:
    return [word for run in dict.fromkeys(each.selector for each in summaries) for word in ("--run", run)]
