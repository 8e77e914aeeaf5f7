"""A scripted explorer and judge, and a small scenario in DDR-Bench's layout. Its data is model-written."""

import json
import sqlite3
from contextlib import closing

from tests.support.scripted import by_turn
from wsb.research.explorer.prompts import INSIGHT_PROMPT, SUMMARY_PROMPT

STAYS = [(101, "sepsis", 9), (101, "fracture", 3), (102, "asthma", 2), (103, "stroke", 14)]
CHECKLIST = {
    "101": {"Which infection led to an admission?": "sepsis", "Which bone injury occurred?": "fracture"},
    "102": {"Which lung condition was treated?": "asthma"},
    "103": {"Which brain event occurred?": "stroke", "Who was the surgeon?": "Okonkwo", "Diet?": "vegan"},
}


def write_scenario(folder, checklist=CHECKLIST, stays=STAYS):
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "hospital.db")) as database, database:
        database.execute("CREATE TABLE admissions (subject_id INTEGER, diagnosis TEXT, days INTEGER)")
        database.execute("CREATE TABLE wards (ward TEXT)")
        database.executemany("INSERT INTO admissions VALUES (?, ?, ?)", stays)
    write_checklist(folder, checklist)
    return folder


def write_checklist(folder, checklist):
    results = [
        {"entity_id": entity, "qa_pairs": [{"question": q, "answer": a} for q, a in pairs.items()]}
        for entity, pairs in checklist.items()
    ]
    (folder / "qa.json").write_text(json.dumps({"results": results}))
    (folder / "entity_ids.json").write_text(json.dumps(list(checklist)))


def role_of(request):
    if request.body["model"] == "judge":
        return "judge"
    return {INSIGHT_PROMPT: "insight", SUMMARY_PROMPT: "summary"}.get(request.messages[0]["content"], "round")


def result_in(request):
    """The result that a request for an insight quotes, as its lines."""
    return request.last.partition('<input name="result">\n')[2].partition("\n</input>")[0].splitlines()


def restate(request):
    return "It shows " + "; ".join(line for line in result_in(request) if not line.startswith("["))


def match_words(request):
    """A judge for whom an insight supports a reference that it contains."""
    case = json.loads(request.last)
    found = [int(number) for number, text in case["insights"].items() if case["reference"] in text]
    label = "CORRECT_INFO" if found else "INSUFFICIENT_INFO"
    return json.dumps({"reason": "By its words.", "insights": found, "context_quality": label})


def researcher(*turns, insight=restate, summary="From the notes.", judge=match_words):
    """One script for the explorer's turns, its insights, and the model called `judge`."""
    replies = {"round": by_turn(*turns), "insight": insight, "summary": summary, "judge": judge}

    def script(request):
        reply = replies[role_of(request)]
        return reply(request) if callable(reply) else reply

    return script
