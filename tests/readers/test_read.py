import os
import random

import pytest

from wsb.readers import read as reading
from wsb.readers.choice import READERS_BY_SUFFIX
from wsb.readers.read import read_file

SUFFIXES = [suffixes.split()[0] for suffixes in READERS_BY_SUFFIX] + [".doc", ".ppt", ".xls", ".bin"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_noise_is_unread_whatever_its_name(read, suffix):
    document = read(random.Random(0).randbytes(4000), f"a{suffix}")

    assert [problem.kind for problem in document.problems] == ["unread"]
    assert (document.passages, document.tables) == ((), ())


@pytest.mark.parametrize(
    ("content", "name"), [("", "a.pdf"), (" \n", "a.txt"), (",,\n", "a.csv"), ("<p> </p>", "a.html")]
)
def test_a_file_with_nothing_in_it_is_reported(read, content, name):
    assert [problem.kind for problem in read(content, name).problems] == ["empty"]


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.txt")

    assert "not a regular file" in read_file(tmp_path / "a.txt", "a.txt").problems[0].reason


@pytest.mark.parametrize("name", ["a.py", "A.java", "a.xml", "a.TXT", "Makefile"])
def test_any_other_text_is_one_passage_whichever_system_saved_it(read, name):
    (passage,) = read("\ufeff<a>\r\n\tcafe\u0301\xa0noir\r</a>\r\n", name).passages

    assert passage.text == "<a>\n\tcafé noir\n</a>"


def test_the_name_in_the_workspace_chooses_the_reader(tmp_path):
    (tmp_path / "3f9a").write_text("n\n1\n")

    assert read_file(tmp_path / "3f9a", "data/a.csv").tables[0].data.to_pydict() == {"n": [1]}


def test_what_was_read_before_a_fault_is_kept(read):
    document = read("[" * 100_000, "a.json")

    assert len(document.passages) == 1
    assert [(problem.kind, problem.reason) for problem in document.problems] == [
        ("cut", "it is nested too deeply; flatten it")
    ]


def test_text_past_the_limit_is_reported(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 5)

    document = read("abcdefgh", "a.txt")

    assert document.passages[0].text == "abcde"
    assert "first 5 characters" in document.problems[0].reason
