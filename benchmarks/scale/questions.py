"""Questions of the release's four types, about what the generated files hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from benchmarks.scale.content import HEADER, REGIONS, Fact, Row

MIX = {"cross_surface": 488, "table_only": 279, "rag_only": 213, "graph_only": 171}


@dataclass(frozen=True)
class Written:
    """A file, with the facts or the rows that are in it."""

    name: str
    facts: Sequence[Fact] = ()
    rows: Sequence[Row] = ()


Asked = tuple[str, object, list[str]]  # the question, its answer, and the files that hold it


def question(random: Random, task_type: str, files: Sequence[Written]) -> dict[str, Any]:
    """A unit that has no table, or no document, is asked what it can answer."""
    documents = [file for file in files if file.facts]
    tables = [file for file in files if file.rows]
    if task_type == "table_only" and tables:
        text, answer, sources = _about_rows(random, random.choice(tables))
    elif task_type == "rag_only" and documents:
        text, answer, sources = _about_a_fact(random, random.choice(documents))
    elif task_type == "cross_surface" and documents + tables:
        text, answer, sources = _about_a_value(random, random.choice(documents + tables))
    else:
        sources = [file.name for file in files]
        text, answer = "Which files does this workspace hold?", sources
    return {
        "question": text,
        "task_type": task_type,
        "gold_answer": answer,
        "answer_type": {int: "number", str: "string", list: "list"}[type(answer)],
        "gold_evidence": [{"file": source} for source in sources],
    }


def _about_rows(random: Random, table: Written) -> Asked:
    region = random.choice(REGIONS)
    in_region = [row for row in table.rows if row[HEADER.index("region")] == region]
    total = sum(int(row[HEADER.index("quantity")]) for row in in_region)
    return f"What is the total quantity for the {region} region in {table.name}?", total, [table.name]


def _about_a_fact(random: Random, document: Written) -> Asked:
    fact = random.choice(document.facts)
    return f"How many credits is the allowance for {fact.subject}?", fact.value, [document.name]


def _about_a_value(random: Random, file: Written) -> Asked:
    value = random.choice(file.facts).value if file.facts else random.choice(file.rows)[0]
    return f'Which file contains "{value}"?', file.name, [file.name]
