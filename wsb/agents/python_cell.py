"""Run one piece of a model's code inside the sandbox, as a notebook runs a cell.

Variables go from one cell to the next as pickles, which only the next cell ever opens.
"""

import ast
import os
import pickle
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

MAX_KEPT_BYTES = 500 * 10**6

_CODE = "<code>"
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_STATE = "variables.pickle"

Namespace = dict[str, Any]


def main(given: str, earlier: str, *results: str) -> int:
    """Run the cell. The folder `given` holds its code and SQL results, and `earlier` the saved variables."""
    os.dup2(1, 2)  # one stream, so that the output's order repeats and recorded replies still match
    os.umask(0o022)  # the next cell may run as another user
    pd.set_option("display.width", 200, "display.max_columns", 50, "display.max_colwidth", 200)
    namespace: Namespace = {"__name__": "__main__", "pd": pd, "np": np}
    definitions = _restore(Path(earlier, _STATE), namespace)
    for name in results:
        if name not in namespace:
            namespace[name] = _data_frame(Path(given, f"{name}.arrows"))
    try:
        _run(Path(given, "code.py").read_text(encoding="utf-8"), namespace, definitions)
    except (Exception, SystemExit) as error:
        if not isinstance(error, SystemExit) or error.code:
            print(_explained(error))
            return 1
    finally:
        _keep(Path(os.environ["WSB_OUT"], _STATE), namespace, definitions)
    return 0


def _data_frame(path: Path) -> Any:
    """Load a SQL result through DuckDB, which gives sums and decimals as numbers. Arrow gives objects."""
    with pa.ipc.open_stream(pa.memory_map(str(path))) as stream, duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        return connection.from_arrow(stream).df()


def _run(code: str, namespace: Namespace, definitions: list[str]) -> None:
    statements = ast.parse(code, _CODE).body
    for statement in statements:
        if statement is statements[-1] and isinstance(statement, ast.Expr):
            value = eval(compile(ast.Expression(statement.value), _CODE, "eval"), namespace)
            if value is not None:
                print(value)
        else:
            exec(compile(ast.Module([statement], []), _CODE, "exec"), namespace)
        if isinstance(statement, _DEFINITIONS):
            definitions.append(ast.unparse(statement))


def _explained(error: BaseException) -> str:
    """Describe an error by its line and message. Library frames would only cost the model tokens."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _CODE]
    place = f"Line {lines[-1]}: " if lines else ""
    return place + "".join(traceback.format_exception_only(error)).strip()


def _restore(path: Path, namespace: Namespace) -> list[str]:
    """Load the saved variables. Imports and definitions cannot be pickled, so they are run again."""
    if not path.exists():
        return []
    definitions, pickles = pickle.loads(path.read_bytes())
    variables = {name: pickle.loads(pickles.pop(name)) for name in list(pickles)}
    namespace |= variables
    for definition in definitions:
        with suppress(Exception):
            exec(definition, namespace)
    namespace |= variables
    return list(definitions)


def _keep(path: Path, namespace: Namespace, definitions: list[str]) -> None:
    pickles = {}
    room = MAX_KEPT_BYTES
    for name, value in namespace.items():
        if name.startswith("__") or isinstance(value, ModuleType):
            continue
        try:
            pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        except Exception:
            continue
        if len(pickled) > room:
            print(f"[{name} is too large to keep for the next call]")
        else:
            pickles[name] = pickled
            room -= len(pickled)
    with path.open("wb") as file:
        pickle.dump((definitions, pickles), file)
