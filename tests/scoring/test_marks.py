import pytest

from wsb.protocol.answers import Prediction, Step
from wsb.protocol.questions import ABSTAIN, Gold, Question
from wsb.protocol.tools import Source
from wsb.protocol.usage import Usage
from wsb.scoring.marks import needs_judge, score_prediction, scorer_name

QUESTION = Question(id="q", text="How many tonnes?", workspace="depot")
GOLD = Gold(id="q", answer=412, answer_type="number", files=("q3.xlsx", "memo.docx"), budget_tokens=1000)
RIGHT = Prediction(
    question="q", status="answered", answer=412, cited=GOLD.files, usage=Usage(prompt_tokens=500)
)
FREEFORM = GOLD.but(answer="ship by rail", answer_type="freeform", anchors=("rail", "cheaper"))


def score(gold=GOLD, prediction=RIGHT, **verdicts):
    return score_prediction(QUESTION, gold, prediction, **verdicts)


def parts(marked):
    return marked.answer, marked.evidence, marked.recall, marked.efficiency, marked.utility


def showing(*files):
    return (Step(tool="search", sources=tuple(map(Source, files))),)


def test_utility_weighs_answer_evidence_and_efficiency():
    marked = score(prediction=RIGHT.but(cited=("q3.xlsx",)))

    assert parts(marked) == pytest.approx((1, 0.5, 0.5, 0.75, 0.55 + 0.35 * 0.5 + 0.1 * 0.75))
    assert marked.cause is None


def test_a_perfect_answer_has_a_utility_of_exactly_one():
    assert score(GOLD.but(budget_tokens=None)).utility == 1
    assert score(GOLD.but(budget_tokens=None, files=())).utility == 1


def test_without_mapped_evidence_the_other_weights_are_renormalised():
    assert parts(score(GOLD.but(files=()))) == pytest.approx((1, None, None, 0.75, (0.55 + 0.075) / 0.65))


def test_citing_everything_raises_recall_and_lowers_evidence():
    marked = score(prediction=RIGHT.but(cited=(*GOLD.files, *"abcdef")))

    assert (marked.recall, marked.evidence) == (1, 0.25)


def test_a_file_that_was_named_but_never_shown_is_no_evidence():
    assert score(prediction=RIGHT.but(named=GOLD.files, cited=())).evidence == 0


@pytest.mark.parametrize("status", ["no_answer", "out_of_steps", "overflow", "no_surface", "abstained"])
def test_giving_up_scores_zero_in_every_part(status):
    assert parts(score(prediction=RIGHT.but(status=status), passed=True)) == (0, 0, 0, 0, 0)


def test_answering_with_the_word_for_abstention_is_giving_up_too():
    assert parts(score(prediction=RIGHT.but(answer=ABSTAIN.lower()))) == (0, 0, 0, 0, 0)


def test_abstaining_is_right_when_the_workspace_has_no_answer():
    marked = score(GOLD.but(answer=ABSTAIN, files=()), RIGHT.but(status="abstained", answer=None))

    assert (marked.answer, marked.efficiency, marked.cause) == (1, 0.75, None)


def test_a_validator_overrules_the_gold():
    assert score(passed=False).answer == 0
    assert score(prediction=RIGHT.but(answer="about 400"), passed=True).answer == 1


def test_a_judged_answer_scores_the_share_of_anchors_met():
    marked = score(FREEFORM, RIGHT.but(answer="use trains"), anchors_met=[True, False])

    assert (marked.answer, marked.anchors_met, marked.flags) == (0.5, (True, False), ())


def test_unjudged_and_generated_answers_are_flagged():
    marked = score(FREEFORM.but(generated=True), RIGHT.but(answer="by rail", flags=("prompt_cut",)))

    assert marked.answer == pytest.approx(0.8)
    assert marked.flags == ("prompt_cut", "generated", "unjudged")


def test_a_freeform_answer_is_no_miss_until_a_judge_says_so():
    reworded = RIGHT.but(answer="use trains")

    assert score(FREEFORM, reworded).cause == "unjudged"
    assert score(FREEFORM, reworded.but(cited=())).cause == "unjudged"
    assert score(FREEFORM, reworded, anchors_met=[False, False]).cause == "wrong_answer"
    assert score(FREEFORM, reworded.but(status="out_of_steps")).cause == "out_of_steps"


def test_only_an_attempt_at_a_freeform_question_needs_a_judge():
    assert needs_judge(FREEFORM, RIGHT)
    assert not needs_judge(GOLD, RIGHT)
    assert not needs_judge(FREEFORM, RIGHT.but(status="abstained"))
    assert not needs_judge(FREEFORM.but(answer=ABSTAIN), RIGHT)


def test_each_judge_makes_another_scorer():
    assert len({scorer_name(None), scorer_name("small"), scorer_name("large")}) == 3


@pytest.mark.parametrize(
    ("changes", "unread", "cause"),
    [
        ({"status": "no_surface"}, ["memo.docx"], "no_surface"),
        ({"trace": showing("q3.xlsx")}, ["memo.docx"], "unread"),
        ({"trace": showing("q3.xlsx")}, ["other.pdf"], "not_retrieved"),
        ({"trace": showing(*GOLD.files)}, ["memo.docx"], "wrong_answer"),
        ({"trace": showing(*GOLD.files), "status": "abstained"}, [], "wrong_answer"),
        ({"answer": "412 tonnes"}, [], "wrong_form"),
        ({"status": "out_of_steps"}, [], "out_of_steps"),
        ({"status": "overflow"}, [], "out_of_steps"),
    ],
)
def test_each_miss_has_a_cause(changes, unread, cause):
    missed = RIGHT.but(answer=7, cited=()).but(**changes)

    assert score(prediction=missed, unread=unread).cause == cause


@pytest.mark.parametrize(
    ("answer_type", "gold", "answer", "is_form"),
    [
        ("number", 412, "The total is 412 t.", True),
        ("number", 412, [412], True),
        ("number", 12.5, 0.125, True),
        ("number", -300, "−300", True),
        ("number", 4, 400, False),
        ("number", -300, 300, False),
        ("number", 412, "either 412 or 90", False),
        ("boolean", True, "Yes, it did.", True),
        ("boolean", True, "No, it did not.", False),
        ("string", "depots.csv: 52", "depots.csv; 52", True),
        ("string", "depots.csv: 52", "depots.csv: 53", False),
        ("string", "depots.csv: 52", 52, False),
        ("string", "3 files; 9 rows each", "3; 9", True),
        ("string", "approved", "not approved", False),
        ("string", "Leeds", "Leeds " + "and much else " * 9, False),
        ("list", ["north.csv", "south.csv"], "north.csv and south.csv", True),
        ("list", ["north.csv", "south.csv"], ["north.csv"], False),
        ("list", ["north.csv"], ["north.csv", "south.csv"], False),
        ("abstain", ABSTAIN, "Insufficient evidence.", True),
    ],
)
def test_a_right_value_in_the_wrong_form_is_told_from_a_wrong_value(answer_type, gold, answer, is_form):
    marked = score(GOLD.but(answer=gold, answer_type=answer_type), RIGHT.but(answer=answer))

    assert marked.answer < 1
    assert marked.cause == ("wrong_form" if is_form else "wrong_answer")
