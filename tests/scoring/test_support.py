"""The share of shown text that the cited file supports."""

import pytest

from wsb.protocol.answers import Step
from wsb.protocol.tools import Source
from wsb.scoring.shown_text import pieces_in_notes, pieces_shown
from wsb.scoring.support import supported_share, term_places
from wsb.surface.live.results import LABEL

MEMO, CRATES, SCAN = "desk/harbour memo.md", "desk/crates.csv", "scan.pdf"
FILES = {
    MEMO: term_places(
        f"Harbour memo: freight rose to 1,412.50 tonnes. {'Quiet day. ' * 60} Cranes rust. 港口关闭"
    ),
    CRATES: term_places("port | kg\nBergen | 412\nLeith | 77"),
    SCAN: None,
}
QUESTION = "How much freight?"


def step(tool, result, *files, fallback=False, **args):
    return Step(tool=tool, args=args, result=result, sources=tuple(map(Source, files)), fallback=fallback)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (step("search", f"[{MEMO}, page 2] Freight ROSE to 1412.5 tonnes", MEMO), 1),
        (step("search", "[harbour memo.md] Tonnes rose, says Olga", MEMO), 0.5),
        (step("search", f"[{MEMO}] 港口关闭", MEMO), 1),
        (step("search", f"[{MEMO}] Budgets fell in spring", MEMO), 0),
        (step("search", f"[{MEMO}] tonnes rust", MEMO), 0),
        (step("search", f"[{MEMO}] Harbour memo. How much freight?", MEMO), 0),
        (step("search", f"[{MEMO}] cranes rust", MEMO, query="cranes rust"), 0),
        (step("search", f"[{MEMO}] \n[/out/x] Budgets fell", MEMO), 0),
        (step("search", f"[{MEMO}] Bergen 412\n[{CRATES}] Bergen 412", MEMO, CRATES), 0.5),
        (step("look", f"2 files:\n{MEMO}\n{CRATES}\n[{CRATES}] Leith 77", MEMO, CRATES), 1),
        (step("sql", f"kg\n412\n999\n[from {CRATES}]", CRATES, query="SELECT * FROM crates"), 0.5),
        (step("sql", f"a | b\nLeith | 999\n[from {CRATES}]", CRATES, query="SELECT a, sum(b) FROM t"), 1),
        (step("sql", f"n\n489\n[from {CRATES}]", CRATES, query="SELECT sum(kg) FROM crates"), None),
        (step("sql", f"kg\n(no rows)\n[from {CRATES}]", CRATES, query="SELECT kg FROM crates"), None),
        (
            step("sql", "a | b | c\nLeith | NULL | True\n3 more columns: name them", CRATES, query="FROM t"),
            1,
        ),
        (step("lookup", f"{LABEL}\nCranes rust\n[from {MEMO}]", MEMO), 1),
        (step("read", f"{LABEL}\nBudgets fell\n[from {MEMO}]", MEMO), 0),
        (step("read", f"1 file\n{MEMO}", MEMO), None),
        (step("raw_read", f"[{MEMO}] Cranes rust", MEMO, fallback=True), None),
        (step("search", f"[{SCAN}] What the Builder's own OCR read", SCAN), None),
    ],
)
def test_what_a_tool_showed_is_checked_against_the_file_that_it_named(shown, expected):
    assert supported_share(pieces_shown([shown], FILES), FILES, QUESTION, FILES) == expected


def test_only_cited_files_count():
    shown = step("search", f"[{MEMO}] Cranes rust\n[{CRATES}] Budgets fell", MEMO, CRATES)

    assert [piece.files for piece in pieces_shown([shown], [MEMO])] == [(MEMO,)]


@pytest.mark.parametrize(("file", "expected"), [(MEMO, 0), (CRATES, 1)])
def test_notes_are_checked_by_the_lines_that_name_a_file(file, expected):
    pieces = pieces_in_notes(">harbour memo.md: budgets fell\n>crates.csv: port, kg", [file])

    assert supported_share(pieces, [file], QUESTION, FILES) == expected
