import json

import pytest

from tests.support.artifacts import write, write_passages
from wsb.surface.surface import open_surface

WHY = "was not read: it is locked; unlock it"


@pytest.fixture(scope="module")
def surfaces(tmp_path_factory):
    out, workspace = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("workspace")
    unread = ["lease.pdf", "ports.xlsx", "memo.txt", *(f"scans/{number}.pdf" for number in range(9))]
    for name in [*unread, "old/lease.pdf", "notes.md", "sites.csv"]:
        write(workspace / name, "Some words.")
    write_passages(
        out / "p.jsonl", *({"text": "The rent is 40.", "file": f} for f in ("old/lease.pdf", "notes.md"))
    )
    write(out / "ports.csv", "port,_source_file\nOslo,sites.csv\n")
    listed = [*unread, "notes.md", "invented.pdf"]
    report = [{"file": f"/workspace/{file}", "reason": "it is locked;\nunlock it"} for file in listed]
    write(out / "surface.json", json.dumps({"report": report}))
    with (
        open_surface(out, workspace=workspace, fallback="deny") as closed,
        open_surface(out, workspace=workspace) as with_raw,
    ):
        yield {"full": closed, "lean": closed.lean(), "raw": with_raw, "lean raw": with_raw.lean()}


@pytest.mark.parametrize(
    ("kind", "tool", "args"),
    [
        ("full", "read", {"file": "lease.pdf"}),
        ("full", "find", {"text": "rent", "file": "lease.pdf"}),
        ("full", "search", {"query": "rent", "file": "/workspace/lease.pdf"}),
        ("full", "tables", {"filter": "ports.xlsx"}),
        ("full", "sql", {"query": "SELECT * FROM memo"}),
        ("full", "sql", {"query": "SELECT mentions('lease.pdf', port) FROM ports"}),
        ("lean", "read", {"file": "memo"}),
        ("lean", "search", {"query": "rent", "file": "lease.pdf"}),
        ("lean raw", "search", {"query": '"rent"', "file": "lease.pdf"}),
        ("raw", "read", {"file": "lease.pdf"}),
    ],
)
def test_a_tool_that_is_asked_for_an_unread_file_says_why(surfaces, kind, tool, args):
    result = surfaces[kind].call(tool, **args)

    assert result.error and WHY in result.text


def test_a_search_or_a_question_that_names_an_unread_file_is_told_so(surfaces):
    full, lean, query = surfaces["full"], surfaces["lean"], "What rent do the Leases set for unit 3?"

    for result in (
        full.call("search", query=query),
        lean.call("search", query=query),
        lean.first_look(query),
    ):
        assert not result.error and result.text.endswith(f"\nlease.pdf {WHY}")
    assert WHY not in full.call("search", query="rent for unit 3").text


def test_a_folder_of_unread_files_is_explained_briefly(surfaces):
    lines = surfaces["full"].call("read", file="scans").text.splitlines()

    assert lines[0] == f"scans/0.pdf {WHY}" and len(lines) == 4 and lines[-1].endswith("+3 more")


def test_what_can_be_read_is_not_refused_for_its_name_or_for_the_report(surfaces):
    full, lean = surfaces["full"], surfaces["lean"]

    assert "rent is 40" in full.call("read", file="notes.md").text
    assert "rent is 40" in full.call("find", text="rent", file="*.pdf").text
    assert not full.call("tables", filter="ports").error and not lean.call("read", file="ports").error
    assert full.call("read", file="invented.pdf").text.startswith("No file")


def test_the_raw_files_are_still_tried_and_give_their_own_reason(surfaces):
    raw, lean = surfaces["raw"], surfaces["lean raw"]

    assert "Some words." in lean.call("read", file="memo.txt").text
    for result in (lean.call("read", file="lease.pdf"), raw.call("raw_find", text="a", file="lease.pdf")):
        assert result.error and result.text.startswith("lease.pdf was not read: it is damaged")
