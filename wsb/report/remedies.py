"""The commands that mend a result, ready to paste."""

import shlex
from collections.abc import Sequence

from wsb.scoring.marks import judge_of
from wsb.scoring.summary import Summary


def how_to_judge(summaries: Sequence[Summary]) -> str:
    """Name every run, since only results with the same judge are ranked together."""
    model = next((each.model for each in summaries if each.model), "MODEL")
    command = shlex.join(["wsb", "score", *_runs(summaries), "--judge", model])
    return f"To judge the stored answers, without asking the Worker again: `{command}`"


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
    words = ["wsb", "serve", "--frozen", *_runs(behind), *(["--worker", "retrieval"] * first.is_retrieval)]
    words += ["--model", first.model] if first.model else []
    words += ["--judge", judge] if (judge := judge_of(first.scorer)) else []
    words += ["--trials", str(first.trials)] if first.trials > 1 else []
    is_plain = first.worker_label in ("offline", "retrieval", f"model/{first.model}")
    options = "" if is_plain else ", with this Worker's other options"
    return [f"For current scores: {update}`{shlex.join(words)}`{options}."]


def _runs(summaries: Sequence[Summary]) -> list[str]:
    return [word for run in dict.fromkeys(each.selector for each in summaries) for word in ("--run", run)]
