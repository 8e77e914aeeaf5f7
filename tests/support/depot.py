"""A tiny workspace with questions, a quick Builder for it, and a scripted model that can answer them."""

import json
import re

from tests.support.scripted import answer, by_turn, call

FILES = {
    "north.md": "Crate N-100 weighs 412 kg.\nCrate N-200 weighs 97 kg.\n",
    "south.md": "Crate S-300 weighs 58 kg.\n",
    "notes/returns.txt": "Crate R-400 weighs 13 kg.\n",
}
CRATES = {"N-100": (412, "north.md"), "N-200": (97, "north.md"), "S-300": (58, "south.md")}
CRATES["R-400"] = (13, "notes/returns.txt")

BUILDER = """
import json

def build(workspace, out, unit):
    with (out / "passages.jsonl").open("w") as passages:
        for file in unit.files:
            for line in (workspace / file.path).read_text().splitlines():
                print(json.dumps({"text": line, "file": file.path}), file=passages)
"""


def write_depot(folder, name="depot"):
    """Returns the workspace and the questions file."""
    workspace = folder / name
    for path, text in FILES.items():
        (workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (workspace / path).write_text(f"{text}Kept at {name}.\n")
    questions = [
        {
            "id": crate,
            "question": f"What does crate {crate} weigh?",
            "gold_answer": weight,
            "answer_type": "number",
            "gold_evidence": [{"surface": "rag", "file": file}],
            "efficiency_budget_tokens": 2000,
        }
        for crate, (weight, file) in CRATES.items()
    ]
    questions_file = folder / f"{name}.jsonl"
    questions_file.write_text("".join(json.dumps(question) + "\n" for question in questions))
    return workspace, questions_file


def import_depot(wsb, name="depot"):
    """In this process, which is quicker than the command."""
    from wsb.datasets.folder import folder_draft
    from wsb.store.paths import Store
    from wsb.store.units import add_unit

    workspace, questions = write_depot(wsb.folder, name)
    return add_unit(
        Store.open(wsb.home), folder_draft(workspace, name, questions=questions, role="", exclude=[])
    )


def builder_flags(wsb, source=BUILDER, name="lines", sandbox="process"):
    (wsb.folder / f"{name}.py").write_text(source)
    return ["--builder", f"{name}.py:build", "--sandbox", sandbox]


def crate_of(request):
    return re.search(r"crate (\S+) weigh\?", request.text)[1]


def _look_up(request):
    return call("find", text=crate_of(request)).but(usage=(300, 20))


def _answer_from_result(request):
    weight = re.search(rf"{crate_of(request)} weighs (\d+)", request.last)[1]
    return answer(weight, CRATES[crate_of(request)][1]).but(usage=(460, 20))


# Two calls and 800 tokens for each question, so efficiency is 0.8 and utility 0.98.
clerk = by_turn(_look_up, _answer_from_result)
CLERK_MARKS = {"answer": 1.0, "evidence": 1.0, "efficiency": 0.8, "utility": 0.98}
