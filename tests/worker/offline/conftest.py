"""One small workspace, built once by each Builder and asked through the real tools."""

from contextlib import ExitStack

import pytest

from tests.support.builders import run_builder
from tests.support.documents import write_docx, write_pdf, write_xlsx
from wsb.protocol.questions import Question
from wsb.surface.surface import open_surface
from wsb.worker.offline.worker import OfflineWorker

TEXTS = {
    "loan_rules.md": (
        "# Loan rules\n\nA late book costs **$0.40** a day, and fines stop at 35% of its price.\n\n"
        "Any loan longer than 20 days needs a librarian's approval. Loans are listed in loans.csv.\n\n"
        "The Harbour branch is closed for repairs until March 3, 2026.\n\nContact: Odile Marchand\n"
    ),
    "notes/开放时间.txt": "阅览室共有座位240个。\n周末开放时间为9小时。\n",
    "kiosk.json": '{\n  "port": 7443,\n  "idle_seconds": 90\n}\n',
    "loans.csv": (
        "Loan,Member,Branch,Taken,Days,Total Fine,Remark\n"
        "L-1,Ada O'Neil,Harbour,2025-01-06,14,0,\n"
        "L-2,Ben Ito,Hill,2025-01-20,28,2.8,damp\n"
        "L-3,Ada O'Neil,Harbour,2025-02-03,35,5.6,\n"
        "L-4,Cleo Park,Market,2025-02-17,7,0,gift\n"
        "L-5,Dov Weiss,Harbour,2025-03-10,21,0.4,\n"
    ),
}
SHEETS = {
    "Top 3 shelves": [
        ["Shelf survey"],
        [],
        ["Shelf", "Books"],
        ["A", 310],
        ["B", 125],
        ["C", 88],
        ["Total", 523],
    ],
    "Orders": [
        ["Title", "Publisher", "Copies", "Received"],
        ["Tides", "Wren", 12, 12],
        ["Maps", "Wren", 8, 5],
        ["Salt", "Folio", 15, 15],
    ],
}


def write_library(folder):
    (folder / "notes").mkdir(parents=True)
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    write_xlsx(folder / "stock 2025.xlsx", SHEETS)
    write_docx(folder / "minutes.docx", ["The roof grant of $74,430 was approved.", "Loan L-3 is disputed."])
    write_pdf(folder / "survey.pdf", ["Visits rose (Okoro et al., 2019; Lind, 2021) to\n18,250 a year."])
    return folder


def built(builder, workspace, out):
    options = {} if builder == "raw" else {"embedder": "none"}
    return open_surface(run_builder(builder, workspace, out, **options), workspace=workspace)


def asker(surface):
    def ask(text):
        return OfflineWorker().answer(Question(id="q", text=text, workspace="library"), surface, "scope")

    return ask


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return write_library(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="session")
def ask_with(library, tmp_path_factory):
    """Give a Builder's name, and get a function from a question to its prediction."""
    askers = {}
    with ExitStack() as stack:

        def ask_with(builder):
            if builder not in askers:
                surface = built(builder, library, tmp_path_factory.mktemp(builder) / "out")
                askers[builder] = asker(stack.enter_context(surface))
            return askers[builder]

        yield ask_with


@pytest.fixture(scope="session")
def ask(ask_with):
    return ask_with("adaptive")


@pytest.fixture
def ask_about(tmp_path):
    """Like `ask_with`, for a test's own text files."""
    with ExitStack() as stack:

        def ask_about(builder, texts):
            (tmp_path / "raw").mkdir()
            for name, text in texts.items():
                (tmp_path / "raw" / name).write_text(text)
            return asker(stack.enter_context(built(builder, tmp_path / "raw", tmp_path / "out")))

        yield ask_about


@pytest.fixture
def ask_on():
    """For a surface that a test opens itself."""
    return asker
