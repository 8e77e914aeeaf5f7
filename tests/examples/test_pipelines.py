"""Each real pipeline goes from its one file to a verified bundle, and is searched by its own retriever."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support.needs import CHECKOUT
from tests.support.scripted import ScriptedServer, answer, by_turn, call
from wsb.models.weights import weights_folder, weights_name
from wsb.run.environments import install, resolve
from wsb.run.header import read_header
from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection

PIPELINES = CHECKOUT / "examples" / "pipelines"
DEMO = CHECKOUT / "wsb" / "datasets" / "demo"
PAGES = (
    "Contents of the harbour handbook.",
    "",
    "Cranes are inspected every 45 days by the port engineer.",
    "The canteen serves soup at noon.",
)
FACTS = {
    "How often are the cranes inspected?": ("45 days", {"file": "rules/handbook.pdf", "page": 3}),
    "Which tug tows the barges in the north?": ("Petrel", {"file": "north/notes.md"}),
    "Who keeps the lighthouse in the south?": ("Imogen", {"file": "south/notes.md"}),
}
GRAPH = """entity<|#|>Crane<|#|>equipment<|#|>A scripted crane.
entity<|#|>Engineer<|#|>person<|#|>A scripted engineer.
relation<|#|>Engineer<|#|>Crane<|#|>inspection<|#|>A scripted relation.
<|COMPLETE|>"""


@pytest.fixture
def harbour(wsb, write):
    """A PDF whose labels are not its page numbers, two files of one name, and one that cannot be read."""
    write("harbour/north/notes.md", "In the north, the tug Petrel tows the barges.")
    write("harbour/south/notes.md", "In the south, Imogen keeps the lighthouse.")
    write("harbour/broken.pdf", b"%PDF-1.4 and no more")
    pdf = Canvas(str(write("harbour/rules/handbook.pdf")))
    pdf.addPageLabel(0, style="ROMAN_LOWER")
    pdf.addPageLabel(2, style="ARABIC", start=1)
    for text in PAGES:
        pdf.drawString(72, 720, text)
        pdf.showPage()
    pdf.save()
    questions = [
        {"id": f"q{number}", "question": question, "gold_answer": gold, "gold_evidence": [source]}
        for number, (question, (gold, source)) in enumerate(FACTS.items())
    ]
    wsb(
        "import", "folder", "harbour", "--name", "harbour", "--questions", write("questions.jsonl", questions)
    )


def run_to_a_verified_bundle(wsb, name, *options, env=None):
    """The file is copied out of its folder, so that nothing beside it can help."""
    shutil.copy(PIPELINES / name, wsb.folder)
    options = ("--builder", name, "--run", "mine", "--worker", "retrieval", "--json", *options)
    done = wsb("run", "harbour", *options, env=env)
    assert done.result["complete"] and done.build["isolated"]
    wsb("export", "mine", "bundle.json")
    verified = wsb("verify", "--bundle", "bundle.json", "--key", wsb.home / "signer.pem", "--json")
    assert verified.json["trusted"]
    return done


def header_of(name):
    return read_header((PIPELINES / name).read_bytes(), name)


@pytest.mark.parametrize("name", sorted(path.name for path in PIPELINES.glob("*.py")))
def test_a_header_names_libraries_and_the_weights_that_its_file_loads(name):
    header = header_of(name)
    loaded = re.findall(r'WSB_MODELS"\], "(.+?)"', (PIPELINES / name).read_text())

    assert header.dependencies
    assert set(loaded) <= set(map(weights_name, header.weights))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["llamaindex_vectors.py", "langchain_markitdown.py", "reranker.py"])
def test_a_pipeline_ranks_the_right_page_first(wsb, harbour, name):
    found = run_to_a_verified_bundle(wsb, name).result["retrieval"]

    assert (found["hit_at_1"], found["answer_shown"], found["questions_by_page"]) == (1, 1, 1)


@pytest.mark.slow
def test_lightrag_builds_and_follows_its_graph_through_the_gateway(wsb, harbour):
    keywords = json.dumps({"high_level_keywords": ["inspection"], "low_level_keywords": ["Crane"]})
    options = ["--builder-model", "scripted", "--builder-option", "embedding_model=vectors", "--live-chat"]
    with ScriptedServer(lambda request: keywords if "User Query:" in request.text else GRAPH) as server:
        done = run_to_a_verified_bundle(wsb, "lightrag_graph.py", *options, env=server.environment)

    # Scripted vectors rank at random, but five hits hold all five passages.
    assert (done.result["retrieval"]["hit_at_5"], done.result["retrieval"]["answer_shown"]) == (1, 1)
    assert done.build["tokens"] > 0
    for question in FACTS:
        assert any(f"User Query: {question}" in request.text for request in server.requests)
    (result,) = load_results(Selection.of(Store.open(wsb.home), [], []), detailed=True)
    shown = [prediction.trace[0].result for prediction in result.units[0].predictions]
    assert len(shown) == len(FACTS) and all("A scripted relation." in text for text in shown)


@pytest.mark.slow
def test_the_worker_gets_what_llamaindex_retrieves_outside_wsb(wsb, write, tmp_path):
    name, drive = "llamaindex_vectors.py", tmp_path / "drive"
    for workspace in DEMO.glob("*/workspace"):
        shutil.copytree(workspace, drive / workspace.parent.name)
    lines = [
        line for file in sorted(DEMO.glob("*/questions.jsonl")) for line in file.read_text().splitlines()
    ]
    queries = [json.loads(line)["question"] for line in lines[:20]]
    questions = [{"id": f"q{n}", "question": query, "gold_answer": 1} for n, query in enumerate(queries)]
    wsb("import", "folder", drive, "--name", "drive", "--questions", write("questions.jsonl", questions))

    def asked(request):
        return next(query for query in queries if query in request.messages[1]["content"])

    with ScriptedServer(by_turn(lambda request: call("search", query=asked(request)), answer(1))) as server:
        wsb("run", "drive", "--builder", PIPELINES / name, "--model", "scripted", env=server.environment)
    shown = {asked(request): request.last for request in server.requests if request.turn == 1}

    assert len(shown) == 20
    for query, hits in zip(queries, plain_llamaindex(name, drive, queries, tmp_path), strict=True):
        passages = [
            rf"\[{re.escape(path.removeprefix('/workspace/'))}(, page \d+)?\] {re.escape(text)}"
            for path, text in hits
        ]
        assert len(passages) == 5
        assert re.fullmatch("\n".join(["From the Builder's tool:", *passages]), shown[query]), query


def plain_llamaindex(name, folder, queries, scratch):
    """Index the files anew on the host, with the example's packages and nothing of wsb on the path."""
    packages = install(resolve(header_of(name).dependencies, name), name)
    model = weights_folder("sentence-transformers--all-MiniLM-L6-v2")
    done = subprocess.run(
        [sys.executable, "-S", Path(__file__).with_name("plain_llamaindex.py"), model, folder, *queries],
        env={"PYTHONPATH": packages, "HOME": scratch, "HF_HUB_OFFLINE": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])
