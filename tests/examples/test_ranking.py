"""`python -m benchmarks.retrieval` ranks Builders, and tells one that broke from one that found little."""

import logging
import sys

import pytest

from benchmarks import retrieval

SERVING = """
import wsb

def build(workspace, out, unit):
    wsb.add_tools(out, tools)

def tools(out):
    def search(query: str):
        return {}
    return [search]
"""


def test_the_best_comes_first_and_a_failure_gets_no_score(
    without_docker, write, tmp_path, monkeypatch, capsys
):
    write("data/port/quay/workspace/cranes.md", "The quay has 412 cranes.")
    write("data/port/quay/workspace/soup.md", "Soup is served at noon.")
    question = {"question": "How many cranes?", "gold_answer": 412, "gold_evidence": [{"file": "cranes.md"}]}
    write("data/port/quay/questions.jsonl", [question])
    returned = {
        "broken": "1 / 0",
        "second": "[{'text': 'Soup.', 'file': 'soup.md'}, {'text': 'Cranes.', 'file': 'cranes.md'}]",
        "first": "{'text': '412 cranes', 'file': 'cranes.md'}",
    }
    builders = [f"--builder={write(f'{name}.py', SERVING.format(code))}" for name, code in returned.items()]

    monkeypatch.setattr(sys, "argv", ["retrieval", "port", "--data", str(tmp_path / "data"), *builders])
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)  # it would outlast this test

    with pytest.raises(SystemExit) as ended:
        retrieval.main()

    first, second, broken = capsys.readouterr().out.splitlines()[-3:]
    assert "first.py` | 1 of 1 | 1 of 1 | 1.00 | 1 of 1 |" in first
    assert "second.py` | 0 of 1 | 1 of 1 | 0.50 | 0 of 1 |" in second
    assert "broken.py` | failed on 1 of 1 questions |" in broken
    assert ended.value.code == 1
