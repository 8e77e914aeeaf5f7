"""Small artifacts of each kind, written as a stranger's Builder would write them."""

import json
import sqlite3
from contextlib import closing


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def declare(out, *artifacts):
    return write(out / "surface.json", json.dumps(artifacts))


def write_passages(path, *passages):
    return write(path, "".join(json.dumps(passage) + "\n" for passage in passages))


def write_lance(folder, passages, name="passages"):
    import lancedb
    from lancedb.index import FTS

    table = lancedb.connect(folder).create_table(name, passages)
    table.create_index("text", config=FTS())
    return table


def write_duckdb(path, script):
    import duckdb

    with duckdb.connect(path) as connection:
        connection.execute(script)
    return path


def write_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def write_graph(path, nodes, edges):
    edges = [{"source": source, "relation": relation, "target": target} for source, relation, target in edges]
    return write(path, json.dumps({"nodes": nodes, "edges": edges}))


def files_of(result):
    assert not result.error, result.text
    return [source.file for source in result.sources]
