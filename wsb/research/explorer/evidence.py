"""What one call showed, and what was asked to get it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    tool: str
    query: str  # the SQL, the Python with all that fed it, or the arguments of a look at documents
    result: str  # as the model read it
    files: tuple[str, ...] = ()
    columns: Sequence[str] = ()  # of a `sql` result
    rows: Sequence[Sequence[object]] = ()
