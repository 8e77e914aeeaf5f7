"""Makers of scores and results, for tests that need no pipeline. Their figures are made up."""

import random

from wsb.protocol.answers import Prediction, Step, WorkerSpec
from wsb.protocol.builds import Build, BuildBudget, BuilderSpec
from wsb.protocol.digests import sha256
from wsb.protocol.questions import Gold, Question
from wsb.protocol.results import Result, Score, Scorecard, UnitResult
from wsb.protocol.tools import Source
from wsb.protocol.units import Commitment, HashedFile, Unit, Workspace
from wsb.protocol.usage import TokenSplit, Usage
from wsb.report.standings import standings_of
from wsb.scoring.marks import score_prediction, scorer_name
from wsb.scoring.summary import summarize

TYPES = ("cross_surface", "graph_only", "rag_only", "table_only")
PERSONAS = ("Logistics Manager", "Product Manager", "Researcher")


def digest(text):
    return sha256(text.encode())


def make_worker(model="scripted"):
    """With no model, the offline Worker."""
    kind = "model" if model else "offline"
    return WorkerSpec(kind=kind, model=model, prompt=digest(kind), tools=digest("tools"))


def make_builder(name):
    return BuilderSpec(name=name, kind="builtin", reference=name, pin=digest(name))


def make_score(question, workspace, value, **changes):
    """A score with `value` in every part."""
    marks = dict.fromkeys(("answer", "evidence", "recall", "efficiency", "utility"), value)
    usage = Usage(prompt_tokens=900, completion_tokens=100, calls=2)
    score = Score(question=question, workspace=workspace, usage=usage, seconds=1, fallback=False, **marks)
    return score.but(**changes)


def make_unit(name, questions=1, files=None, persona="", **changes):
    """`files` maps paths to their text."""
    files = {"notes.md": name} if files is None else files
    return Unit(
        id=name,
        version="1",
        track="task",
        role=persona,
        files=[HashedFile(path=path, sha256=digest(text), size=len(text)) for path, text in files.items()],
        digest=digest(name),
        workspaces=[Workspace(id=name, persona=persona)],
        questions=questions,
        commitment=Commitment(questions=digest("questions"), gold=digest("gold")),
    ).but(**changes)


def make_part(unit, scores, model="scripted", build=None, **details):
    """One unit's share of a result. `build` changes fields of its build."""
    built = Build(
        id=f"build-{unit.id}",
        unit=unit.id,
        unit_version=unit.version,
        builder=make_builder("any"),
        budget=BuildBudget(),
        status="frozen",
        digest=digest("artifacts"),
        sandbox="docker",
        isolated=True,
        post_release=False,
        seconds=2,
        bytes=50_000,
    )
    cards = [
        Scorecard(
            trial=trial,
            predictions=digest("predictions"),
            question_set=digest(unit.id),
            scorer=scorer_name(None),
            scores=[score for score in scores if score.trial == trial],
            models=[model] if model else [],
        )
        for trial in sorted({score.trial for score in scores})
    ]
    return UnitResult(unit=unit, build=built.but(**build or {}), scorecards=tuple(cards), **details)


def result_of(run, parts, model="scripted", **changes):
    fields = {"revision": 1, "builder": make_builder(run), "track": "task", "trials": 1} | changes
    return Result(run=run, worker=make_worker(model), units=tuple(parts), **fields)


def make_result(run, values, model="scripted", build=None, score=None, **changes):
    """`values` maps each workspace to its questions' scores; None stands for an unanswered question."""
    parts = []
    for workspace, own in values.items():
        scores = [
            make_score(f"q{number}", workspace, value, **score or {})
            for number, value in enumerate(own)
            if value is not None
        ]
        gold = tuple(Gold(id=each.question, answer="7") for each in scores)
        parts.append(make_part(make_unit(workspace, len(own)), scores, model, build, gold=gold))
    return result_of(run, parts, model, **changes)


def folder_results(sources, *, files=(), changes=None, **marks):
    """A result for each keyword, with its marks on the questions of one folder.

    `sources` has each question's gold files, and `files` are the folder's others. `changes` maps a run and
    a question's number to other fields of that score.
    """
    names = sorted({*files, *(name for own in sources for name in own)})
    unit = make_unit("drive", len(sources), files={name: name for name in names})
    gold = tuple(Gold(id=f"q{number}", answer="7", files=own) for number, own in enumerate(sources))
    results = []
    for run, values in marks.items():
        scores = [
            make_score(item.id, unit.id, value, **(changes(run, number) if changes else {}))
            for number, (item, value) in enumerate(zip(gold, values, strict=True))
        ]
        results.append(result_of(run, [make_part(unit, scores, gold=gold)]))
    return results


def spending(run, tokens, split=None, budget=None, wrong=()):
    """`tokens` maps each workspace to what its questions took. Those named in `wrong` are missed.

    `split` is the harness's and the notes' tokens, and `budget` maps questions to their budgets.
    """
    parts = []
    for workspace, own in tokens.items():
        cases = []
        for number, spent in enumerate(own):
            question = Question(id=f"q{number}", text="How many?", workspace=workspace)
            gold = Gold(id=question.id, answer="7", budget_tokens=(budget or {}).get(question.id))
            prediction = Prediction(
                question=question.id,
                status="answered",
                answer="8" if question.id in wrong else "7",
                usage=Usage(prompt_tokens=spent),
                token_split=split and TokenSplit(harness=split[0], notes=split[1], results=spent // 10),
                trace=[Step(tool="look", result="notes.md")],
            )
            cases.append((question, gold, prediction))
        parts.append(answered_part(make_unit(workspace, len(own)), cases))
    return result_of(run, parts)


def answered_part(unit, cases, model="scripted", build=None, unread=()):
    """Really scores `cases`, which are triples of a question, its gold and a prediction."""
    return make_part(
        unit,
        [score_prediction(*case, unread=unread) for case in cases],
        model,
        build,
        questions=tuple({question.id: question for question, _, _ in cases}.values()),
        gold=tuple({gold.id: gold for _, gold, _ in cases}.values()),
        predictions=tuple(prediction for _, _, prediction in cases),
    )


def simulated_result(run, skill, questions=60, workspaces=8, tokens=2000, build=None, trials=1, steps=2):
    """A result with questions, gold and traces, from a Worker that is right about `skill` of the time."""
    luck, parts = random.Random(run), []
    for index in range(workspaces):
        numbers = range(index, questions, workspaces)
        unit = make_unit(f"task_{index + 1}", len(numbers), persona=PERSONAS[index % len(PERSONAS)])
        chance = skill + random.Random(index).uniform(-0.25, 0.25)
        cases = []
        for number in numbers:
            question, gold = _question(number, unit.id)
            for trial in range(1, trials + 1):
                prediction = _prediction(gold, luck, chance, tokens, steps)
                cases.append((question, gold, prediction.but(trial=trial)))
        parts.append(answered_part(unit, cases, build=build, unread={"freight_3.xlsx"}))
    return result_of(run, parts, trials=trials)


def _question(number, workspace):
    file = f"freight_{number % 7}.xlsx"
    text = f"How many tonnes left depot {number} in the third quarter, according to {file}?"
    gold = Gold(
        id=f"q{number}",
        answer=200 + number,
        answer_type="number",
        files=[file],
        budget_tokens=3000,
        task_type=TYPES[number // 3 % len(TYPES)],
    )
    return Question(id=gold.id, text=text, workspace=workspace), gold


def _prediction(gold, luck, chance, tokens, steps):
    right = luck.random() < chance
    shown = gold.files if right or luck.random() < 0.4 else ("minutes.docx",)
    usage = Usage(
        prompt_tokens=int(tokens * luck.uniform(0.5, 1.3)), completion_tokens=tokens // 10, calls=steps
    )
    trace = [
        Step(
            tool="sql",
            args={"query": f"SELECT depot, tonnes FROM freight WHERE quarter = {step + 1}"},
            result="depot | tonnes\n" + "\n".join(f"{row} | {luck.randrange(10**6)}" for row in range(40)),
            sources=[Source(shown[0], sheet="Q3")],
            usage=Usage(prompt_tokens=usage.tokens // steps, calls=1),
            seconds=0.4,
        )
        for step in range(steps)
    ]
    gave_up = not right and luck.random() < 0.1
    return Prediction(
        question=gold.id,
        status="out_of_steps" if gave_up else "answered",
        answer=None
        if gave_up
        else gold.answer
        if right
        else luck.choice([7, 12, 90, f"{gold.answer} tonnes"]),
        named=shown,
        cited=shown,
        fallback=luck.random() > chance + 0.3,
        usage=usage,
        seconds=tokens / 1000 * luck.uniform(0.5, 2),
        trace=trace,
    )


def result_saying(text):
    """A missed question with `text` wherever a user, a Builder or a model chooses the words."""
    unit = make_unit(text, files={text: "content"}, persona=text)
    question = Question(id=text, text=text, workspace=text)
    gold = Gold(id=text, answer=f"{text} gold", files=[text], task_type=text)
    step = Step(said=text, tool="read", args={"file": text}, result=text, sources=[Source(text, page=2)])
    prediction = Prediction(question=text, status="answered", answer=text, cited=[text], trace=[step])
    return result_of(text, [answered_part(unit, [(question, gold, prediction)], model=text)], model=text)


def ranked(*results, price=None):
    return standings_of(results, [summarize(result, price) for result in results])
