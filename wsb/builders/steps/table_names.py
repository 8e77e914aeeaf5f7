"""Name the tables and views of a database, which may hold an earlier build's."""

import re
from collections.abc import Collection

import duckdb

from wsb.surface.engines.statements import quoted

MAX_NAME_CHARACTERS = 60


class TableNames:
    """Gives out names that need no quoting in SQL, and the same ones whatever an earlier build left."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        keywords = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        self._keywords = {word for (word,) in connection.execute(keywords).fetchall()}
        self._taken: set[str] = set()
        self._old_views = self._names("SELECT view_name FROM duckdb_views() WHERE NOT internal")
        # Each earlier table that is not yet kept, by the name that it had, with the name that it has now.
        self._old_tables = {name: name for name in self._names("SELECT table_name FROM duckdb_tables()")}

    def new_name(self, stem: str, *parts: str) -> str:
        """Reserve an unused table name, made of the words of `stem` and then of `parts`."""
        base = "__".join(filter(None, [_snake_case(stem) or "t", *map(_snake_case, parts)]))
        if base[0].isdigit() or base in self._keywords:
            base = f"t_{base}"
        name = free_name(base, self._taken)
        self._taken.add(name)
        return name

    def is_taken(self, stem: str) -> bool:
        return _snake_case(stem) in self._taken

    def is_keyword(self, stem: str) -> bool:
        return _snake_case(stem) in self._keywords

    def has_old_table(self, name: str) -> bool:
        return name in self._old_tables

    def drop_old_tables(self, *, but: Collection[str]) -> None:
        for name in [name for name in self._old_tables if name not in but]:
            self._connection.execute(f"DROP TABLE {quoted(self._old_tables.pop(name))}")

    def keep_old_table(self, old: str, name: str) -> None:
        if (now := self._old_tables.pop(old)) != name:
            self.clear(name)
            self._rename(now, name)

    def keep_old_view(self, name: str) -> bool:
        """Return False if there is none of this name."""
        if name not in self._old_views:
            return False
        self._old_views.remove(name)
        return True

    def drop_old_views(self) -> None:
        for name in sorted(self._old_views):
            self.clear(name)

    def clear(self, name: str) -> None:
        """Move what an earlier build left under this name out of the way."""
        if self.keep_old_view(name):
            self._connection.execute(f"DROP VIEW {quoted(name)}")
        if self._old_tables.get(name) == name:
            self._old_tables[name] = f"old {name}"  # no name that is given out has a space
            self._rename(name, self._old_tables[name])

    def _rename(self, name: str, to: str) -> None:
        self._connection.execute(f"ALTER TABLE {quoted(name)} RENAME TO {quoted(to)}")

    def _names(self, query: str) -> set[str]:
        return {name for (name,) in self._connection.execute(query).fetchall()}


def free_name(base: str, taken: set[str]) -> str:
    """Return `base`, with a number added if it is among the lower-case names in `taken`."""
    name, number = base, 1
    while name.lower() in taken:
        number += 1
        name = f"{base}_{number}"
    return name


def _snake_case(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower())[:MAX_NAME_CHARACTERS].strip("_")
