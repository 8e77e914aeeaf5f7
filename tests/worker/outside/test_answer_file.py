import json
import os

import numpy as np
import pandas as pd
import pytest

from wsb.worker.outside.answer_file import NoAnswerError, read_answer
from wsb.worker.outside.client import plain

CLEAN = '{"answer": "Göran", "files": ["north.md"]}'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"\r\n{CLEAN}\r\n".encode(),
        json.dumps({"answer": "Göran", "files": " north.md\n", "tokens": 0}),
        json.dumps({"answer": "Göran", "files": [{"file": "north.md", "page": 2}, "north.md"]}),
        json.dumps({"answer": "Göran", "sources": ["north.md"]}),
    ],
)
def test_an_answer_is_read_however_it_was_saved(write, content):
    given = read_answer(write("out/answer.json", content).parent)

    assert (given.answer, given.files) == ("Göran", ("north.md",))


@pytest.mark.parametrize(
    ("written", "answer"),
    [("0", 0), ("false", False), ("[]", []), ('"a\nb"', "a\nb"), ('"\\ud800"', "?")],
)
def test_an_odd_answer_is_still_one(write, written, answer):
    assert read_answer(write("out/answer.json", f'{{"answer": {written}}}').parent).answer == answer


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "not valid JSON, at line 1, column 1"),
        ("{'answer': 412}", "not valid JSON, at line 1, column 2"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("412", "no object with an `answer`"),
        ('{"result": 412}', "no object with an `answer`"),
        ('{"answer": null}', "is empty"),
        ('{"answer": " "}', "is empty"),
        ('{"answer": [NaN]}', "not finite"),
        ('{"answer": 1e999}', "not finite"),
        (f'{{"answer": {"9" * 400}}}', "too large"),
        (f'{{"answer": {"9" * 5000}}}', "too large"),
        (f'{{"answer": {"[" * 40}{"]" * 40}}}', "nested more than 32 deep"),
        (f'{{"answer": {"[" * 40_000}{"]" * 40_000}}}', "nested more than 32 deep"),
        ('{"answer": 1, "files": 3}', "not a list of names"),
        (json.dumps({"answer": 1, "files": list(map(str, range(1001)))}), "more than 1,000 files"),
        (json.dumps({"answer": "x" * 100_000}), "larger than 100,000 bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_answer_is_refused_with_its_cause(write, content, reason):
    with pytest.raises(NoAnswerError, match=reason):
        read_answer(write("out/answer.json", content).parent)


@pytest.mark.parametrize(
    ("returned", "written"),
    [
        (np.array([412, 97]), [412, 97]),
        (np.bool_(True), True),
        (np.datetime64("2024-03-01T09:30", "ns"), "2024-03-01 09:30:00"),
        (pd.Series(["2024-03-01T09:30"], dtype="datetime64[ns]"), ["2024-03-01 09:30:00"]),
        ({"north.md": 2}.keys(), ["north.md"]),
        (map(str.lower, ["NORTH.md"]), ["north.md"]),
    ],
)
def test_what_a_function_returns_becomes_json(returned, written):
    assert json.loads(json.dumps(returned, default=plain)) == written


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("gold.json")])
def test_only_a_regular_file_is_read(write, make):
    out = write("out/gold.json", CLEAN).parent
    make(out / "answer.json")

    with pytest.raises(NoAnswerError, match="not a regular file"):
        read_answer(out)
