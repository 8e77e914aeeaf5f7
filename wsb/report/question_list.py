"""The data behind the page's list of questions.

The list needs only a small index. Each question's answers and traces are compressed separately, and unpacked
when it is opened, so the page opens quickly however long the traces are.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wsb.protocol.answers import Step
from wsb.protocol.results import Score
from wsb.protocol.retrieval import sources_in
from wsb.protocol.tools import Source
from wsb.readers.places import place_of
from wsb.report import figures
from wsb.report.cases import Case, as_text, cases_of
from wsb.report.standings import Standings
from wsb.report.tables import CAUSES, NO_SEARCH, ORIGINS, PART_NAMES, ranked_by
from wsb.scoring.statistics import known_mean
from wsb.scoring.tokens import parts_of
from wsb.util.text import natural_order

MAX_TEXT_CHARS = 20_000
# What a full mark is called, a part of one, and any mark short of full.
OUTCOME_WORDS = {
    "answer": {"right": "right", "partly": "partly", "not_right": "missed"},
    "mrr": {"right": "gold first", "partly": "gold further down", "not_right": "gold not first"},
    "answer_shown": {"right": "shown", "partly": "sometimes", "not_right": "not shown"},
}

# One question's cases: a list of trials for each entrant.
Answers = Sequence[Sequence[Case]]


@dataclass(frozen=True)
class QuestionList:
    index: dict[str, object]
    packed: list[str]  # in the order of the index
    workspaces: list[str]
    origins: list[str]  # empty unless some questions are generated
    types: list[str]


@dataclass(frozen=True)
class _Outcome:
    answer: str
    verdict: str  # unless the score has a cause
    is_good: bool
    marks: list[str]


def question_list(standings: Standings) -> QuestionList:
    entrants = standings.entrants
    questions: dict[tuple[str, str], list[list[Case]]] = defaultdict(lambda: [[] for _ in entrants])
    for position, entrant in enumerate(entrants):
        for case in cases_of(entrant.result):
            questions[case.score.workspace, case.score.question][position].append(case)
    metric = ranked_by(standings.summaries) if standings.summaries[0].is_retrieval else "answer"
    found: set[str] = {_first(answers).score.origin for answers in questions.values()}
    origins = {key: name for key, name in ORIGINS.items() if key in found and "generated" in found}
    return QuestionList(
        index={
            "builders": [entrant.name for entrant in entrants],
            "causes": CAUSES,
            "words": OUTCOME_WORDS[metric],
            "questions": [_entry(answers, metric, origins) for answers in questions.values()],
        },
        packed=[_pack(_details(answers)) for answers in questions.values()],
        workspaces=sorted({workspace for workspace, _ in questions}, key=natural_order),
        origins=list(origins.values()),
        types=sorted({_first(answers).score.task_type for answers in questions.values()} - {""}),
    )


def _first(answers: Answers) -> Case:
    return next(case for trials in answers for case in trials)


def _entry(answers: Answers, metric: str, origins: Mapping[str, str]) -> dict[str, object]:
    case = _first(answers)
    return {
        "id": case.question.id,
        "text": _shortened(case.question.text),
        "workspace": case.score.workspace,
        "origin": origins.get(case.score.origin, ""),
        "type": case.score.task_type,
        "files": case.gold.files,
        "outcomes": [_outcome(trials, metric) for trials in answers],
    }


def _outcome(trials: Sequence[Case], metric: str) -> dict[str, object] | None:
    mean = known_mean(case.mark(metric) for case in trials)
    causes = sorted({case.score.cause for case in trials if case.score.cause})
    return None if mean is None else {"answer": mean, "causes": causes}


def _details(answers: Answers) -> dict[str, object]:
    gold = _first(answers).gold
    return {
        "gold": _shortened(_first(answers).gold_as_typed),
        "type": gold.answer_type,
        "anchors": gold.anchors,
        "pages": _first(answers).gold_pages,
        "unmapped": gold.unmapped,
        "attempts": [_attempt(case, builder) for builder, trials in enumerate(answers) for case in trials],
    }


def _attempt(case: Case, builder: int) -> dict[str, object]:
    prediction, score = case.prediction, case.score
    outcome = _search_outcome(case) if score.retrieval else _answer_outcome(case)
    facts = [
        *outcome.marks,
        f"{figures.tokens(score.usage.tokens, score.usage.estimated)} tokens{_split(score)}",
        figures.duration(score.seconds),
        *(["used raw files"] if score.fallback else []),
        *([] if score.support is None else [f"support {figures.percent(score.support)}%"]),
        *score.flags,
    ]
    return {
        "builder": builder,
        "trial": score.trial,
        "answer": _shortened(outcome.answer) or f"({prediction.status.replace('_', ' ')})",
        "verdict": CAUSES[score.cause] if score.cause else outcome.verdict,
        "good": outcome.is_good,
        "facts": facts,
        "anchorsMet": score.anchors_met or (),
        "cited": () if score.retrieval else prediction.cited,
        "unseen": [file for file in prediction.named if file not in prediction.cited],
        "steps": [_step(step) for step in prediction.trace],
    }


def _answer_outcome(case: Case) -> _Outcome:
    marks = [f"{name} {figures.percent(case.mark(name))}" for name in ("utility", "answer", "evidence")]
    return _Outcome(as_text(case.prediction.answer), "Right", not case.score.cause, marks)


def _search_outcome(case: Case) -> _Outcome:
    reciprocal, shown = case.mark("mrr"), case.mark("answer_shown")
    if reciprocal is None:
        verdict = "No gold source" if case.is_marked else NO_SEARCH.capitalize()
    else:
        verdict = f"Gold at rank {round(1 / reciprocal)}" if reciprocal else "Not retrieved"
    sources = enumerate(sources_in(case.prediction.answer), 1)
    marks = [] if shown is None else ["answer shown" if shown else "answer not shown"]
    return _Outcome(
        "\n".join(f"{rank}. {_place(each)}" for rank, each in sources), verdict, bool(reciprocal), marks
    )


def _split(score: Score) -> str:
    if score.token_split is None:
        return ""
    return f" ({'; '.join(f'{PART_NAMES[part]} {count:,}' for part, count in parts_of(score).items())})"


def _step(step: Step) -> dict[str, object]:
    arguments = ", ".join(f"{name}: {as_text(value)}" for name, value in step.args.items())
    tokens = figures.tokens(step.usage.tokens, step.usage.estimated)
    facts = [step.stage, f"{tokens} tokens" if step.usage.tokens else "", "fallback" if step.fallback else ""]
    facts += [step.model, "replayed" if step.replayed else ""]
    return {
        "said": _shortened(step.said),
        "call": _shortened(f"{step.tool}({arguments})") if step.tool else "",
        "result": _shortened(step.result),
        "error": step.error,
        "facts": list(filter(None, facts)) + list(dict.fromkeys(map(_place, step.sources))),
    }


def _place(source: Source) -> str:
    page = f"page {source.page}" if source.page else None
    place = place_of(source.sheet)
    return ", ".join(filter(None, (place.path_in(source.file), place.sheet, page)))


def _shortened(text: str) -> str:
    cut = len(text) - MAX_TEXT_CHARS
    return text if cut <= 0 else f"{text[:MAX_TEXT_CHARS]}… [{cut:,} more characters]"


def _pack(details: dict[str, object]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(details, separators=(",", ":")).encode())).decode()
