"""Convert a column of written numbers, which must agree in their unit and their decimal mark."""

import re
from decimal import Decimal

import pyarrow as pa

from wsb.readers.tables.conversions import Conventions, StaysTextError, Typed, footnote_remarks
from wsb.readers.tables.numbers import CURRENCY, WrittenNumber, decimal_marks, doubtful_power

_EXACT_IN_A_FLOAT = 2**53


def typed_numbers(texts: list[str], numbers: list[WrittenNumber], conventions: Conventions) -> Typed:
    if power := doubtful_power(texts):
        raise StaysTextError(f"{power} may be a power, or a number with a footnote mark")
    units = sorted({number.unit for number in numbers if number.digits.strip("0.,")})
    named = [unit for unit in units if unit]
    if len(named) > 1 or (units == ["", "%"] and not _is_headed_by_percent(numbers)):
        raise StaysTextError(f"it mixes units: {', '.join(unit or 'none' for unit in units)}")
    mark, remarks = _decimal_mark(numbers, conventions)
    # A statement prints its currency only on some rows.
    is_throughout = len(units) == 1 or any(re.fullmatch(CURRENCY, unit) for unit in named)
    remarks += [f"is in {unit}" if is_throughout else f"is partly in {unit}" for unit in named]
    remarks += footnote_remarks(
        [text for text, each in zip(texts, numbers, strict=True) if each.has_footnote]
    )
    if any(number.side for number in numbers):
        numbers, remark = _signed_by_side(numbers)
        remarks.append(remark)
    return Typed(_array([number.plain(mark) for number in numbers]), tuple(remarks), "".join(named))


def _is_headed_by_percent(numbers: list[WrittenNumber]) -> bool:
    """Whether % is printed on the first row for all, as in a statement. Shares such as 0.05 are not that."""
    if [number.unit for number in numbers[:3]] != ["%", "", ""]:
        return False
    sizes = [abs(float(number.plain(number.marks[0]))) for number in numbers if not number.unit]
    return 1 < max(sizes) < 1000


def _signed_by_side(numbers: list[WrittenNumber]) -> tuple[list[WrittenNumber], str]:
    """Give credits and debits opposite signs. Where only one side is marked, it is the negative one."""
    sides = {number.side for number in numbers if number.digits.strip("0.,") or number.side}
    if len(sides) == 1:
        return numbers, f"is all {sides.pop()}"
    if len(sides) > 2 or any(number.negative for number in numbers):
        raise StaysTextError("it is not clear which of its amounts are credits and which are debits")
    side = "CR" if "CR" in sides else "DR"
    signed = [number._replace(negative=number.side == side) for number in numbers]
    return signed, f"is negative where the file has {side}"


def _decimal_mark(numbers: list[WrittenNumber], conventions: Conventions) -> tuple[str, list[str]]:
    marks = decimal_marks(numbers)
    if not marks:
        raise StaysTextError("it mixes decimal points and decimal commas")
    if len(marks) == 1:
        return marks.pop(), []
    doubtful = next((each.digits for each in numbers if "." in each.digits or "," in each.digits), None)
    if doubtful is None:
        return ".", []
    # A workbook or a JSON file stores 1.234 with a point in any country, and never stores 1.230.
    may_be_stored = "." in doubtful and not any(re.search(r"\.\d\d0$", each.digits) for each in numbers)
    if conventions.marks == {"."} or (
        conventions.marks == {","} and not (may_be_stored and conventions.usual_mark)
    ):
        return next(iter(conventions.marks)), []
    if conventions.usual_mark is None:
        raise StaysTextError(f"the mark in {doubtful} may stand for decimals or for thousands")
    return conventions.usual_mark, [f"takes the point in {doubtful} for a decimal point"] * ("." in doubtful)


def _array(plain: list[str]) -> pa.Array:
    floats = list(map(float, plain))
    if max(map(abs, floats)) < _EXACT_IN_A_FLOAT:
        are_whole = all(map(float.is_integer, floats))
        return pa.array(list(map(int, floats)), pa.int64()) if are_whole else pa.array(floats, pa.float64())
    values = list(map(Decimal, plain))
    if all(value.copy_abs() < 2**63 and value == value.to_integral_value() for value in values):
        return pa.array(list(map(int, values)), pa.int64())
    for value, rounded in zip(values, floats, strict=True):
        if value.copy_abs() > _EXACT_IN_A_FLOAT and Decimal(repr(rounded)) != value:
            raise StaysTextError(f"{str(value)[:40]} has more digits than a number can keep")
    return pa.array(floats, pa.float64())
