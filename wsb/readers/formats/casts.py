"""Cast columns of text, as a database printed them, back to the types that they had there."""

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.formats.databases import DUCKDB_SETTINGS

MAX_DECIMAL_DIGITS = 38


def computed(expression: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Evaluate a DuckDB expression of `cell` for each cell. Raises `ValueError` if it fails for any."""
    with duckdb.connect(config=DUCKDB_SETTINGS) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        try:
            return connection.from_arrow(pa.table({"cell": cells})).project(expression).to_arrow_table()[0]
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.Error as error:
            raise ValueError(str(error)) from None


def exact_decimal(numbers: pa.ChunkedArray) -> str:
    """Name the DECIMAL type that holds every digit of these numbers. Raises `ValueError` if there is none."""
    digits = pc.extract_regex(numbers, r"^[-+]?0*(?P<whole>\d*)\.?(?P<fraction>\d*)$")
    whole, fraction = (
        pc.max(pc.utf8_length(pc.struct_field(digits, part))).as_py() or 0 for part in ("whole", "fraction")
    )
    if digits.null_count > numbers.null_count or whole + fraction > MAX_DECIMAL_DIGITS:
        raise ValueError(f"not all are numbers of up to {MAX_DECIMAL_DIGITS} digits")
    return f"DECIMAL({MAX_DECIMAL_DIGITS}, {fraction})"
