import json

import pytest

from tests.support.scripted import ScriptedServer
from wsb.questions.generated.documents import MAX_EXCERPT_CHARS, document_questions
from wsb.readers.records import Document, Passage

TEXT = "The Kestrel agreement of 2015 renews unless either party gives 90 days' notice "
TEXT += "to the\nVenlo depot in writing."
AGREEMENT = Document("agreement.pdf", (Passage(TEXT, page=2),))


def written(question, answer):
    return json.dumps({"question": question, "answer": answer})


def ask(reply, documents=(AGREEMENT,), count=1):
    with ScriptedServer(reply) as server:
        return document_questions(documents, count, 0, server.chat()), server.requests


@pytest.mark.parametrize(
    ("reply", "answer", "answer_type"),
    [
        (written("How many days' notice does Kestrel need?", 90), 90, "number"),
        (written("When was the Kestrel agreement made?", "2015"), "2015", "string"),
        (
            "```json\n" + written("Who gets notice?", "the Venlo depot.") + "\n```",
            "the Venlo depot",
            "string",
        ),
    ],
)
def test_an_answer_that_stands_in_the_file_is_kept_with_its_page(reply, answer, answer_type):
    (question,), _ = ask(reply)

    assert (question.answer, question.answer_type) == (answer, answer_type)
    assert question.evidence == [{"file": "agreement.pdf", "page": 2, "span": str(answer)}]


@pytest.mark.parametrize(
    "reply",
    [
        written("How many days' notice does Kestrel need?", "60"),
        written("How many days' notice does Kestrel need?", "15"),
        written("Does Kestrel need 90 days' notice?", "90 days"),
        written("How much notice does the excerpt mention?", "90 days"),
        written("What does the Kestrel agreement say?", TEXT),
        written("", ""),
        "I cannot help with {that}.",
    ],
)
def test_an_unsound_question_is_dropped(reply):
    assert ask(reply)[0] == []


def test_a_useless_model_costs_three_calls_a_question_spread_over_the_files():
    documents = [Document(f"{n}.md", (Passage(f"word{n} " * 5000),)) for n in range(6)]

    made, requests = ask("No.", documents, count=2)

    assert made == []
    assert sorted(request.last.splitlines()[0] for request in requests) == [f"File: {n}.md" for n in range(6)]
    assert max(len(request.last) for request in requests) < MAX_EXCERPT_CHARS + 100


def test_text_that_two_files_share_is_not_asked_about():
    assert ask("No.", [AGREEMENT, Document("copy.pdf", AGREEMENT.passages)]) == ([], [])
