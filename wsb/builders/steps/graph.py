"""A graph of files, their tables and columns, and what the documents mention."""

import json
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from wsb.builders.progress import counted
from wsb.builders.steps.database import StoredTable
from wsb.builders.steps.mentions import NameFinder, is_distinctive
from wsb.builders.steps.survey import Survey
from wsb.readers.places import place_of

GRAPH_NAME = "graph.json"
MAX_COLUMNS_PER_TABLE = 200
MAX_VALUES = 200_000  # cell values to look for in one source workspace's documents
MAX_MENTIONS_PER_KIND = 50  # from one document


class _Mention(NamedTuple):
    node: str
    value: str | None = None  # set if the text names one of the column's values, not the column


class GraphWriter:
    """Builds and writes the graph. A file's node id is its path; other ids start with their type."""

    def __init__(self) -> None:
        self._nodes: dict[str, dict[str, object]] = {}
        self._relations: dict[str, dict[str, str]] = {}  # by source, and then by target

    def add_workspace(self, survey: Survey) -> None:
        for file in survey.passages:
            self._add_node(file, type="file", label=survey.short(file), file=file)
        for table in survey.tables:
            self._add_table(table)
        self._add_relations(survey)
        names = _names_in(survey)
        for file, passages in counted(survey.passages.items(), "linking files", len(survey.passages)):
            prose = [each for each in passages if place_of(each.sheet).path_in(file) not in survey.data_files]
            self._add_mentions(file, "\n".join(passage.text for passage in prose), names)

    def _add_relations(self, survey: Survey) -> None:
        for union in survey.unions:
            self._add_node(_table_id(union.name), type="view", label=union.name)
            for member in union.members:
                self._add_edge(_table_id(union.name), _table_id(member.name), relation="unites")
        for join in survey.joins:
            relation = f"joins on {join.column} = {join.key}"
            self._add_edge(_table_id(join.table), _table_id(join.key_table), relation=relation)

    def write(self, out: Path) -> None:
        """Write node-link JSON. Importing NetworkX for that would take longer than most graphs do."""
        nodes = [facts | {"id": node} for node, facts in self._nodes.items()]
        edges = [
            {"relation": relation, "source": source, "target": target}
            for source in self._nodes
            for target, relation in self._relations.get(source, {}).items()
        ]
        graph = {"directed": True, "multigraph": False, "graph": {}, "nodes": nodes, "edges": edges}
        (out / GRAPH_NAME).write_text(json.dumps(graph, ensure_ascii=False), encoding="utf-8")

    def _add_node(self, node: str, **facts: object) -> None:
        self._nodes[node] = facts

    def _add_edge(self, source: str, target: str, relation: str) -> None:
        self._relations.setdefault(source, {})[target] = relation

    def _add_table(self, table: StoredTable) -> None:
        place = {"file": table.file, "sheet": table.sheet, "page": table.page}
        place = {key: value for key, value in place.items() if value is not None}
        self._add_node(_table_id(table.name), type="table", label=table.name, **place)
        self._add_edge(table.file, _table_id(table.name), relation="contains")
        for column in table.columns[:MAX_COLUMNS_PER_TABLE]:
            node = _column_id(table.name, column.name)
            self._add_node(node, type="column", label=f"{table.name}.{column.name}", **place)
            self._add_edge(_table_id(table.name), node, relation="has column")

    def _add_mentions(self, file: str, text: str, names: NameFinder[_Mention]) -> None:
        counts: Counter[str] = Counter()
        for node, value in names.find(text):
            facts = self._nodes[node]
            kind = "value" if value else str(facts["type"])
            counts[kind] += facts["file"] != file
            if facts["file"] == file or (kind != "file" and counts[kind] > MAX_MENTIONS_PER_KIND):
                continue
            if value is None:
                self._add_edge(file, node, relation="mentions")
                continue
            value_node = f"value:{facts['label']}={value}"
            self._add_node(value_node, type="value", label=value, file=facts["file"])
            self._add_edge(file, value_node, relation="mentions")
            self._add_edge(value_node, node, relation="value of")


def _names_in(survey: Survey) -> NameFinder[_Mention]:
    names: NameFinder[_Mention] = NameFinder()
    for file in survey.passages:
        path = PurePosixPath(file)
        names.add(path.stem if is_distinctive(path.stem) else path.name, _Mention(file))
    room = MAX_VALUES
    for table in survey.tables:
        for column in table.columns[:MAX_COLUMNS_PER_TABLE]:
            node = _column_id(table.name, column.name)
            if is_distinctive(column.name):
                names.add(column.name, _Mention(node))
            for value in filter(is_distinctive, column.values[: max(room, 0)]):
                names.add(value, _Mention(node, value))
            room -= len(column.values)
    return names


def _table_id(table: str) -> str:
    return f"table:{table}"


def _column_id(table: str, column: str) -> str:
    return f"column:{table}.{column}"
