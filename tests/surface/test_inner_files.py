"""A file inside another is shown with its own name, and cited by the outer file."""

import pytest

from tests.support.builders import run_builder
from tests.support.containers import mail, zip_of
from tests.support.documents import write_pdf, write_xlsx
from wsb.protocol.answers import Step
from wsb.protocol.results import UnreadFile
from wsb.readers.unpacking import MAX_DEPTH
from wsb.report.unread import notes_by_cause
from wsb.surface.surface import open_surface
from wsb.surface.tools.text import RawTools
from wsb.worker.citations import cite


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    made, workspace = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("workspace")
    write_pdf(made / "quay.pdf", ["The quay opens in May.", "The quay permit is Q-17."])
    write_pdf(made / "yard.pdf", ["The yard opens in June.", "The yard permit is Y-42."])
    sheets = {
        name: [["bridge", name], ["Alder", fee], ["Birch", 9]] for name, fee in [("Day", 14), ("Night", 6)]
    }
    write_xlsx(made / "tolls.xlsx", sheets)
    files = {path.name: path.read_bytes() for path in sorted(made.iterdir())}
    (workspace / "note.eml").write_bytes(mail("Permits", "Both are attached.", files).as_bytes())
    (workspace / "old.zip").write_bytes(
        zip_of({"2030/gate.txt": "Code 8841", "2031/gate.txt": "Code 9902", "plans.7z": "7z"})
    )
    out = run_builder("adaptive", workspace, made / "out", embedder="none")
    with open_surface(out, workspace=workspace) as opened:
        yield opened


@pytest.mark.parametrize("prefix", ["", "raw_"])
def test_a_hit_names_the_inner_file_and_the_page_that_read_takes(surface, prefix):
    found = surface.call(f"{prefix}find", text="Y-42")
    assert "[note.eml/yard.pdf, page 2] " in found.text
    assert [source.file for source in found.sources] == ["note.eml"]

    for file in ("note.eml/yard.pdf", "yard.pdf"):
        page = surface.call(f"{prefix}read", file=file, page=2)
        assert page.text == "[note.eml/yard.pdf, page 2/2]\nThe yard permit is Y-42."


@pytest.mark.parametrize(("tool", "argument"), [("search", "query"), ("find", "text"), ("raw_find", "text")])
def test_hits_can_be_kept_to_one_inner_file(surface, tool, argument):
    text = surface.call(tool, **{argument: "opens"}, file="note.eml/quay.pdf").text

    assert ("May" in text, "June" in text) == (True, False)


def test_the_pages_of_the_outer_file_run_through_all_that_it_holds(surface):
    pages = [surface.call("read", file="note.eml")]
    while onward := pages[-1].data["next"]:
        pages.append(surface.call("read", **onward))

    assert "Both are attached." in pages[0].text
    assert pages[-1].text == "[note.eml, page 7/7] [note.eml/yard.pdf, page 2]\nThe yard permit is Y-42."
    assert "files inside: 2030/gate.txt, 2031/gate.txt" in surface.call("read", file="old.zip").text


def test_a_sheet_of_an_attachment_is_read_and_queried(surface):
    night = surface.lean().call("read", file="note.eml/tolls.xlsx", page="night").text
    assert night.startswith("[note.eml/tolls.xlsx, page 2/2, sheet Night]\n| bridge | Night |")

    assert "note.eml/tolls.xlsx sheet Night" in surface.call("tables", filter="note.eml/tolls.xlsx").text
    assert "note.eml/tolls.xlsx: note__tolls__day(" in surface.notes
    total = surface.call("sql", query="SELECT sum(Night) AS total FROM note__tolls__night")
    assert total.text == "total\n15\n[from note.eml/tolls.xlsx]"


def test_a_name_that_fits_no_inner_file_or_several_is_explained(surface):
    assert (
        surface.call("read", file="gate.txt").text
        == "Which one? old.zip/2030/gate.txt, old.zip/2031/gate.txt"
    )
    assert "Closest: yard.pdf" in surface.call("read", file="note.eml/yards.pdf").text


@pytest.mark.parametrize("tool", ["read", "raw_read"])
def test_an_unread_inner_file_gives_its_cause(surface, tool):
    assert surface.call(tool, file="old.zip/plans.7z").text.startswith(
        "old.zip/plans.7z was not read: it is a kind"
    )


@pytest.mark.parametrize("name", ["note.eml/yard.pdf", "yard.pdf", "yard.pdf, page 2", "note.eml"])
def test_a_citation_is_credited_to_the_outer_file(surface, name):
    found = surface.call("find", text="Y-42")
    step = Step(tool="find", args={}, result=found.text, sources=found.sources)

    assert cite([name], [step], surface) == ("note.eml",)


def test_a_citation_of_an_inner_file_and_another_credits_both(surface):
    sources = (*surface.call("find", text="Y-42").sources, *surface.call("find", text="8841").sources)
    step = Step(tool="find", args={}, result="", sources=sources)

    assert cite(["note.eml/yard.pdf and old.zip/2030/gate.txt"], [step], surface) == ("note.eml", "old.zip")


def test_unread_inner_files_are_named_under_their_cause():
    found = [
        ("run", UnreadFile(unit="u", file="a.zip", reason=f'"{name}" in it was not read: it is locked'))
        for name in ("b.pdf", "c (2).pdf")
    ]

    assert notes_by_cause(found, name_units=False) == [
        "Unread (run): a.zip/b.pdf, a.zip/c (2).pdf. It is locked."
    ]


def test_raw_find_says_where_a_limit_kept_it_from_searching(tmp_path):
    packed = zip_of({"gate.txt": "Code 3317"})
    for _ in range(MAX_DEPTH):
        packed = zip_of({"more.zip": packed})
    (tmp_path / "deep.zip").write_bytes(packed)

    found = RawTools(tmp_path, ["deep.zip"]).find("", "3317")

    assert found.text == "No match.\nA limit kept files inside these from being searched: deep.zip"
