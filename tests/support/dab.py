"""Checkouts in DAB's layout: a small one of our own, and the real data with validators written for it."""

import json
import shutil
from pathlib import Path

import bson

from tests.support.artifacts import write, write_duckdb, write_sqlite
from tests.support.needs import need_data

CONFIG = """\
db_clients:
  ports_database: {db_type: postgres, db_name: ports_db, sql_file: query_dataset/ports.sql}
  ships_database: {db_type: mongo, db_name: ships_db, dump_folder: query_dataset/ships}
  calls_database: {db_type: sqlite, db_path: query_dataset/calls.db}
  crews_database: {db_type: duckdb, db_path: query_dataset/crews.db}
"""
PORTS = """\
CREATE TABLE public.ports (id integer, name text);
COPY public.ports (id, name) FROM stdin;
1\tPorto
2\tGdańsk
\\.
"""
DESCRIPTION = "Four databases describe a harbour network."
HINT = "HINTS: a call's port is a port's id."


def expecting(word):
    return f"def validate(answer):\n    return {word!r} in answer, 'compared'\n"


def write_query(dataset, number, validator, text="Which port has the most calls?", truth="Gdańsk"):
    folder = dataset / f"query{number}"
    write(folder / "query.json", json.dumps(text))
    write(folder / "ground_truth.csv", f"{truth}\n")
    write(folder / "validate.py", validator)
    return folder


def write_harbour(root):
    """A dataset with one database of each kind, and one query."""
    dataset = root / "query_Harbour"
    data = dataset / "query_dataset"
    write(dataset / "db_config.yaml", CONFIG)
    write(dataset / "db_description.txt", DESCRIPTION)
    write(dataset / "db_description_withhint.txt", HINT)
    write(data / "ports.sql", PORTS)
    ships = data / "ships" / "ships_db"
    write(ships / "ships.metadata.json", "{}")
    (ships / "ships.bson").write_bytes(bson.encode({"name": "Alba", "hull": {"metres": 120}}))
    write_sqlite(data / "calls.db", "CREATE TABLE calls (port INT); INSERT INTO calls VALUES (1), (2), (2)")
    write_duckdb(data / "crews.db", "CREATE TABLE crews AS SELECT 'Alba' AS ship, 14 AS hands")
    write_query(dataset, 1, expecting("Gdańsk"))
    return dataset


def write_real_validators(root):
    """All 54, with nothing else of the datasets."""
    described = json.loads(need_data("dab/checks.json").read_text(encoding="utf-8"))
    checks = Path(__file__).with_name("dab_checks.py").read_text(encoding="utf-8")
    write(root / "common_scaffold/validate/checks.py", checks)
    for dataset, queries in described["queries"].items():
        for number, query in queries.items():
            spelled = json.dumps(query["checks"])
            for name, pattern in described["number_forms"].items():
                spelled = spelled.replace(f'"form": "{name}"', f'"form": {json.dumps(pattern)}')
            source = (
                "from common_scaffold.validate.checks import passes\n"
                f"def validate(answer):\n    return passes({json.loads(spelled)!r}, answer)\n"
            )
            write(root / f"query_{dataset}" / f"query{number}" / "validate.py", source)
    return root


def copy_real_datasets(root):
    write_real_validators(root)
    real = {folder.name: folder for folder in need_data("dab").glob("query_*")}
    for folder in root.glob("query_*"):
        if folder.name in real:
            shutil.copytree(real[folder.name], folder, dirs_exist_ok=True)
        else:
            shutil.rmtree(folder)
    return root
