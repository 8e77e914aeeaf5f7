"""The SQL function `mentions(file, value)`, which matches a column's values against a document."""

from collections.abc import Mapping
from typing import Any

from wsb.surface.engines.statements import literal
from wsb.surface.text.numbers import NUMBER, Number

Documents = Mapping[str, str]  # the text of each file that a query names, by its name in the query

# Words between single spaces, so that a value matches only whole ones. Each ideograph is a word.
_WORDS = r"""CREATE TEMP MACRO spaced_words(text) AS ' ' || trim(regexp_replace(
    regexp_replace(lower(text), '(\p{Han})', ' \1 ', 'g'), '[^\pL\pM\pN]+', ' ', 'g')) || ' '"""
_IS_NUMBER = r"regexp_full_match(value::VARCHAR, '-?(0|[1-9]\d*)(\.\d+)?')"


def define_mentions(cursor: Any, documents: Documents) -> None:
    """Define it for one session. A number matches in any spelling, and text whatever its case and spacing."""
    if not documents:
        return
    cursor.execute(_WORDS)
    cases = []
    for name, text in documents.items():
        numbers = {".".join(number) for each in set(NUMBER.findall(text)) if (number := Number.read(each))}
        (words,) = cursor.execute("SELECT spaced_words(?)", [text]).fetchone()
        listed = literal(str(sorted(map(float, numbers))))
        cases += [
            f"WHEN file = {literal(name)} AND {_IS_NUMBER} THEN list_contains("
            f"{listed}::DOUBLE[], abs(TRY_CAST(value::VARCHAR AS DOUBLE)))",
            f"WHEN file = {literal(name)} THEN contains({literal(words)}, spaced_words(value::VARCHAR))",
        ]
    cursor.execute(f"CREATE TEMP MACRO mentions(file, value) AS CASE {' '.join(cases)} END")
