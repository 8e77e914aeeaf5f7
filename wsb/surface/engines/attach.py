"""Bring every `sql` artifact into one DuckDB connection that can reach nothing else."""

import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from wsb.protocol.errors import ArtifactError, WsbError
from wsb.surface.engines.sqlite import read_tables
from wsb.surface.engines.statements import Reference, literal, quoted, references, view_body
from wsb.surface.engines.write_ahead_logs import check_log
from wsb.surface.errors import CallError, as_artifact_error

_SETTINGS: dict[str, Any] = {
    "threads": 1,  # with more, rows that tie come back in any order
    "memory_limit": "1GB",
    "max_temp_directory_size": "2GB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
_LOG_HEADER = b"d\0b"


@dataclass
class Relation:
    """A table or a view, and the artifact that holds it."""

    path: tuple[str, str, str]
    artifact: str
    is_view: bool = False
    reads: list[Reference] = field(default_factory=list)

    @property
    def sql(self) -> str:
        return ".".join(map(quoted, self.path))


def connect(root: Path, scratch: str) -> duckdb.DuckDBPyConnection:
    # DuckDB takes the path of a CSV or Parquet file for a pattern, and checks the pattern as well.
    allowed = ", ".join(literal(f"{folder}/") for folder in (root, glob.escape(str(root))))
    try:
        connection = duckdb.connect(config=_SETTINGS | {"temp_directory": scratch})
        connection.execute(f"SET allowed_directories = [{allowed}]")
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false")
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:  # no artifact has been touched yet, so none is to blame
        raise WsbError(f"DuckDB {duckdb.__version__} cannot be set up for queries: {error}") from None
    return connection


class Attacher:
    """Loads artifacts into the connection. Each database file keeps its own catalog, named after it."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, root: Path) -> None:
        self._connection, self._root = connection, root
        self._taken = {"memory", "system", "temp", "main", "information_schema", "pg_catalog"}

    def attach(self, artifact: dict[str, Any]) -> list[Relation]:
        path = artifact["path"]
        try:
            with as_artifact_error(path):
                if artifact["format"] == "duckdb":
                    return self._duckdb(path)
                if artifact["format"] == "sqlite":
                    return list(self._sqlite(path))
                name = self._free_name(artifact["table"] or _identifier(Path(path).stem))
                load = self._csv if artifact["format"] == "csv" else self._parquet
                load(quoted(name), literal(glob.escape(str(self._root / path))))
                return [Relation(("memory", "main", name), path)]
        except ArtifactError:
            if artifact["optional"]:
                return []
            raise

    def _free_name(self, wanted: str) -> str:
        name, count = wanted, 1
        while name.lower() in self._taken:
            count += 1
            name = f"{wanted}_{count}"
        self._taken.add(name.lower())
        return name

    def _parquet(self, table: str, file: str) -> None:
        self._connection.execute(
            f"CREATE VIEW {table} AS FROM read_parquet({file}, hive_partitioning = false)"
        )

    def _csv(self, table: str, file: str) -> None:
        options = "header = true, sample_size = -1, hive_partitioning = false"
        self._connection.execute(f"CREATE TABLE {table} AS FROM read_csv({file}, {options})")

    def _sqlite(self, path: str) -> Iterator[Relation]:
        database = self._free_name(f"{_identifier(Path(path).stem)}_db")
        self._connection.execute(f"ATTACH ':memory:' AS {quoted(database)}")
        for name, rows, reads in read_tables(self._root / path):
            relation = Relation((database, "main", name), path, reads=[Reference((read,)) for read in reads])
            self._connection.register("incoming_rows", rows)
            self._connection.execute(f"CREATE TABLE {relation.sql} AS FROM incoming_rows")
            self._connection.unregister("incoming_rows")
            yield relation

    def _duckdb(self, path: str) -> list[Relation]:
        if "?" in str(self._root):  # DuckDB would look for the log in another folder
            raise WsbError(
                "DuckDB cannot open a database under a folder with `?` in its name. Rename that folder."
            )
        check_log(self._root / f"{path}.wal", _LOG_HEADER)
        database = self._free_name(f"{_identifier(Path(path).stem)}_db")
        file = literal(str(self._root / path))
        self._connection.execute(f"ATTACH {file} AS {quoted(database)} (TYPE duckdb, READ_ONLY)")

        def listed(columns: str, catalogue: str) -> list[Any]:
            query = (
                f"SELECT {columns} FROM {catalogue} WHERE database_name = {literal(database)} ORDER BY ALL"
            )
            return self._connection.execute(query).fetchall()

        if macros := listed("function_name", "duckdb_functions()"):
            raise ArtifactError(
                f"defines the macro {macros[0][0]}, and a macro can shadow a built-in function"
            )
        relations = [
            Relation((database, schema, name), path)
            for schema, name in listed("schema_name, table_name", "duckdb_tables()")
        ]
        for schema, name, definition in listed("schema_name, view_name, sql", "duckdb_views()"):
            try:
                reads = references(self._connection, view_body(definition))
            except CallError as error:
                raise ArtifactError(f"the view {name} is refused. {error}") from None
            relations.append(Relation((database, schema, name), path, is_view=True, reads=reads))
        return relations


def _identifier(stem: str) -> str:
    name = re.sub(r"\W+", "_", stem.lower()).strip("_")
    return name if name[:1].isalpha() else f"t_{name}"
