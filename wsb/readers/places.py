"""Say where in a file something is, if that is in a file inside it, such as an attachment.

The `sheet` of a passage, table or source then starts with the inner file's name, as Excel writes a sheet of
another workbook: `[rates.csv]`, `[2024/budget.xlsx]Q1`. No sheet of a workbook has a bracket in its name.
"""

import re
from typing import NamedTuple

_IN_INNER_FILE = re.compile(r"\[(.+)\](.*)", re.DOTALL)
_ROUND_BRACKETS = str.maketrans("[]", "()")


class Place(NamedTuple):
    inner: str
    """The inner file's path from the outer one, such as `old.zip/rates.csv`. Empty for the outer file."""
    sheet: str

    def path_in(self, file: str) -> str:
        return inner_path(file, self.inner)

    @property
    def as_sheet(self) -> str:
        return f"[{self.inner}]{self.sheet.translate(_ROUND_BRACKETS)}" if self.inner else self.sheet


def inner_path(file: str, inner: str) -> str:
    """Give the name under which an inner file is shown, such as `mail.eml/rates.csv`."""
    return f"{file}/{inner}" if inner else file


def place_of(sheet: str | None) -> Place:
    found = _IN_INNER_FILE.fullmatch(sheet or "")
    return Place(*found.groups()) if found else Place("", sheet or "")
