"""What a `Harness` method returns: one value that gives the command's JSON, its text and a DataFrame."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TextIO, TypeVar, overload

from wsb.util.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.console import Console

Member = TypeVar("Member")


class Output:
    """Its attributes are the fields that `--json` prints, but for those that start with `_`."""

    omitted_if_empty: ClassVar[tuple[str, ...]] = ()

    @property
    def exit_code(self) -> int:
        """0 if the work is done, 1 if it failed or is incomplete, and 3 if something was tampered with."""
        return 0

    def as_json(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        fields = _fields(self)
        return {name: value for name, value in fields.items() if value or name not in self.omitted_if_empty}

    def to_pandas(self) -> "DataFrame":
        """Return a DataFrame, in which nested fields have dotted names such as `micro.utility`."""
        import pandas as pd

        return pd.json_normalize(self.rows())

    def rows(self) -> list[dict[str, Any]]:
        return [self.as_json()]

    def lines(self) -> Iterable[str]:
        """Give the text for a terminal. An output with ruled tables overrides `print_to` instead."""
        return ()

    def print_to(self, stream: TextIO) -> None:
        for line in self.lines():
            print(printable(line), file=stream)

    def remarks(self, *, beside_json: bool) -> Iterable[str]:
        """Give the lines that a command adds on stderr."""
        return ()

    def __repr__(self) -> str:
        text = io.StringIO()
        self.print_to(text)
        return "\n".join([text.getvalue(), *map(printable, self.remarks(beside_json=False))]).strip("\n")

    __str__ = __repr__


class ListOutput(Output, Sequence[Member]):
    """An output that is also a sequence: that of its first field."""

    @property
    def _members(self) -> Sequence[Member]:
        members: Sequence[Member] = next(iter(vars(self).values()))
        return members

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | Sequence[Member]:
        return self._members[index]

    def __len__(self) -> int:
        return len(self._members)

    def rows(self) -> list[dict[str, Any]]:
        return [_as_json(member) for member in self]


def console_on(stream: TextIO) -> "Console":
    """Make a console on which users' text stays text: no markup, emoji codes or highlighting."""
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False, force_jupyter=False)


def incomplete(problems: Iterable[str]) -> list[str]:
    return [f"Incomplete: {problem}" for problem in dict.fromkeys(problems)]


def written(files: Mapping[str, str]) -> list[str]:
    return [f"Wrote {path}" for path in files.values()]


def _fields(record: object) -> dict[str, Any]:
    return {name: _as_json(value) for name, value in vars(record).items() if not name.startswith("_")}


def _as_json(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {key: _as_json(each) for key, each in value.items()}
    if isinstance(value, Sequence):
        return list(map(_as_json, value))
    return value.as_json() if hasattr(value, "as_json") else _fields(value)
