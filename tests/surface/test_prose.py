"""Markdown and plain text: when it is notes, when it is documents, and where it came from."""

import shutil

import pytest

from tests.support.artifacts import declare, files_of, write, write_passages
from wsb.protocol.tools import Source
from wsb.surface import prose
from wsb.surface.originals import originals_of
from wsb.surface.surface import open_surface
from wsb.surface.text.cutting import cut_document

FILLER = "".join(f"## Part {number}\n\n{'Nothing happened that day. ' * 20}\n\n" for number in range(12))


def raw(workspace, *names):
    for name in names:
        write(workspace / name, f"the bytes of {name}")


@pytest.mark.parametrize("name", ["reports/q3.pdf.md", "reports/q3.md", "text/reports__q3.txt"])
def test_a_converted_file_is_searched_under_its_raw_files_name_and_a_map_stays_notes(out, workspace, name):
    raw(workspace, "reports/q3.pdf", "reports/q4.pdf")
    write(out / name, f"{FILLER}\f\fFreight rose to 412 tonnes.\r\n\f")
    write(out / "about.md", "Reports are by quarter.")

    with open_surface(out, workspace=workspace) as surface:
        found = surface.call("search", query="how much freight", k=1)
        assert surface.call("read", file="q3.pdf", page=3).data["text"] == "Freight rose to 412 tonnes."
        assert files_of(surface.call("find", text="412")) == ["reports/q3.pdf"]
        assert surface.notes.endswith(":\n>Reports are by quarter.")

    assert (found.sources, found.fallback) == ((Source("reports/q3.pdf", page=3),), False)


def test_many_short_files_are_documents_as_one_long_one_is(out):
    for number in range(40):
        write(out / f"{number}.md", f"Crate K{number} is stored here. {'It is dry. ' * 20}")
    write(out / "README.md", "A file for each crate.")

    with open_surface(out) as surface:
        assert surface.call("search", query="crate K17").data[0]["file"] == "/out/17.md"
        assert surface.notes.endswith(":\n>A file for each crate.")


def test_a_short_file_among_long_ones_can_be_searched(out):
    write(out / "md/long.md", FILLER)
    write(out / "md/short.md", "The crane is blue.")

    with open_surface(out) as surface:
        assert surface.call("search", query="crane").data[0]["file"] == "/out/md/short.md"
        assert surface.notes == ""


def test_a_map_is_not_taken_for_a_raw_file_of_its_name(out, workspace):
    raw(workspace, "meetings/notes.docx")
    write(out / "NOTES.md", "Start with the meetings.")

    with open_surface(out, workspace=workspace, fallback="deny") as surface:
        assert "Start with" in surface.notes
        assert surface.tools == []


@pytest.mark.parametrize("path", ["md/a.md", "md"])
def test_text_can_be_declared_as_documents_however_short(out, path):
    (out / "md").mkdir()
    (out / "md/a.md").write_bytes("The crane is in the cafe\u0301.".encode("utf-16"))
    declare(out, {"kind": "documents", "path": path, "sources": "plan.docx"}, {"path": "."})

    with open_surface(out) as surface:
        assert files_of(surface.call("search", query="café")) == ["plan.docx"]
        assert surface.notes == ""


def test_declared_notes_in_a_folder_of_documents_are_not_searched(out):
    write(out / "a.md", "The crane is blue.")
    write(out / "about.md", "One file is about the crane.")
    declare(out, {"kind": "documents", "path": "."}, {"kind": "notes", "path": "about.md"})

    with open_surface(out) as surface:
        assert [hit["file"] for hit in surface.call("search", query="crane").data] == ["/out/a.md"]
        assert "One file" in surface.notes


def test_text_that_a_converter_left_as_it_was_is_searched_too_as_a_fallback(out, workspace):
    shutil.copy(write(workspace / "memo.txt", "The crane is blue."), out / "memo.txt.md")

    with open_surface(out, workspace=workspace) as surface:
        found = surface.call("search", query="crane")

    assert (files_of(found), found.fallback) == (["memo.txt"], True)


def test_beside_converted_files_it_is_no_fallback(out, workspace):
    raw(workspace, "a.pdf")
    write(out / "a.md", "Freight rose.")
    shutil.copy(write(workspace / "memo.md", "The crane is blue."), out)

    with open_surface(out, workspace=workspace, fallback="deny") as surface:
        found = surface.call("search", query="crane")

    assert (files_of(found), found.fallback) == (["memo.md"], False)


def test_stray_text_beside_an_index_is_not_ranked(out):
    write_passages(out / "p.jsonl", {"text": "The crane is blue.", "file": "a.pdf"})
    write(out / "log.txt", "crane " * 2_000)

    with open_surface(out) as surface:
        assert [hit["file"] for hit in surface.call("search", query="crane").data] == ["a.pdf"]


def test_text_past_the_limit_of_the_index_can_still_be_found(out, monkeypatch):
    monkeypatch.setattr(prose, "MAX_INDEXED_BYTES", 100)
    write(out / "big.md", f"{FILLER}crane")

    with open_surface(out) as surface:
        assert [tool.name for tool in surface.tools] == ["find", "read"]
        assert surface.call("find", text="crane").data


@pytest.mark.parametrize(
    ("paths", "raw_files", "expected"),
    [
        (["q3.md"], ["q3.pdf", "q3.docx"], {"q3.md": ["q3.pdf", "q3.docx"]}),
        (["q3.md", "q3.pdf.md"], ["q3.pdf", "q3.docx"], {"q3.md": ["q3.docx"], "q3.pdf.md": ["q3.pdf"]}),
        (["md/q3.md"], ["q3.pdf", "old/q3.pdf"], {"md/q3.md": ["q3.pdf"]}),
        (["md/old/q3.md"], ["q3.pdf", "old/q3.pdf"], {"md/old/q3.md": ["old/q3.pdf"]}),
        (["plan.md", "a/plan.md"], ["a/plan.docx"], {"a/plan.md": ["a/plan.docx"]}),
        (["V1.2 Plan.md", "other.md"], ["a/v1.2 plan.PDF"], {"V1.2 Plan.md": ["a/v1.2 plan.PDF"]}),
    ],
)
def test_a_name_goes_to_the_raw_files_that_it_fits_best(paths, raw_files, expected):
    assert originals_of(paths, raw_files) == expected


def test_an_unclear_name_gives_no_provenance(out, workspace):
    raw(workspace, "q3.pdf", "q3.docx")
    write(out / "q3.md", "Freight rose.")

    with open_surface(out, workspace=workspace) as surface:
        found = surface.call("search", query="freight")

    assert (found.data[0]["file"], found.sources) == ("/out/q3.md", ())


def test_markdown_is_cut_at_headings_and_joins_up_again():
    pieces = [piece for _, piece in cut_document(f"# Title\n\n{FILLER}")]

    assert "".join(pieces) == f"# Title\n\n{FILLER}"
    assert [piece.split("\n")[0] for piece in pieces[:3]] == ["# Title", "## Part 1", "## Part 2"]
