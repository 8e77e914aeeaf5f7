"""Write the number of a list item or a heading in letters or Roman numerals."""

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


def numeral(number: int, first: str) -> str:
    """Write a number in the series that starts with `first`: a, A, i, I or 01. Any other gives digits."""
    if first not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number).zfill(2 if first == "01" else 1)
    written = ""
    if first in ("i", "I"):
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            written += letters * times
    while number:
        number, place = divmod(number - 1, 26)
        written = chr(ord("A") + place) + written
    return written.lower() if first.islower() else written
