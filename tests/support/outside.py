"""Outside Workers for the questions of `depot`, and what they left in a store."""

from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection

ASK_MODEL = """
import json, os, urllib.request

def ask(text):
    body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
    reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
    return reply["choices"][0]["message"]["content"]
"""

# It makes the call that `clerk` makes.
FINDER = """
import re

def answer(question, tools):
    crate = re.search(r"crate (\\S+) weigh", question.text)[1]
    found = tools.call("find", text=crate)
    weight = re.search(crate + r" weighs (\\d+)", found.text)[1]
    return {"answer": int(weight), "files": [found.sources[0].file]}
"""


def predictions(wsb, run="lines"):
    """The first trial's, with their traces, by question."""
    (result,) = load_results(Selection.of(Store.open(wsb.home), (), [run]), detailed=True)
    return {each.question: each for each in result.units[0].predictions if each.trial == 1}


def calls_of(prediction):
    """What the tools were asked, and what they gave."""
    steps = (step for step in prediction.trace if step.tool not in (None, "answer"))
    return [(step.tool, step.args, step.result, step.sources, step.fallback) for step in steps]
