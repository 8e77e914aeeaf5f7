"""Check the form of a question and its gold: wording, answer type and evidence."""

import re
from collections.abc import Iterator

from wsb.datasets.answer_types import MAX_EXACT_WORDS
from wsb.questions.checks.case import AuditCase, AuditFlag
from wsb.scoring.marks import score_against
from wsb.scoring.written.terms import ambiguous_dates

_ANNOUNCES = re.compile(
    r"(?i)\b(?:format(?:ted)?|in the form|e\.g\.|for example|yyyy|verbatim|exact words|quote)"
)
_FORMS = {
    "a name, a colon and a value": re.compile(r".*[^\d\s]\s*[:=]\s+\S.*"),
    "a name and a number joined by punctuation": re.compile(
        r".*[^\d\s](?:,| [-–]) [\d.]+|.+ \([\d.,]+[^)]*\)"
    ),
    "this spelling of a date": re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{2,4}|(?:\d\d? \w+|\w+ \d\d?,) \d{4}"),
    "a number with words after it": re.compile(r"[$€£¥]?\d[\d,.]*%? [^\W\d].*"),
}
_FILE_NAME = re.compile(r"[\w.-]+\.(?:md|txt|csv|json|xlsx?|docx?|pptx?|pdf|html)\b")


def unmapped_evidence(case: AuditCase) -> Iterator[AuditFlag]:
    if case.gold.unmapped:
        yield AuditFlag("evidence", f"No single raw file answers to {', '.join(case.gold.unmapped)}.")


def unscorable_gold(case: AuditCase) -> Iterator[AuditFlag]:
    gold = case.gold
    if score_against(gold, gold.answer) < 1:
        yield AuditFlag(
            "wrong", f"The gold does not score as its own answer under the type {gold.answer_type}."
        )


def unannounced_form(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag a text answer in a format that neither the question nor any file shows. It must be guessed."""
    if case.gold.answer_type != "string" or _ANNOUNCES.search(case.question.text):
        return
    for part in case.parts:
        forms = {} if case.gold.inferred else _FORMS  # which take any of these in any spelling
        form = next((name for name, shape in forms.items() if shape.fullmatch(part)), None)
        if len(part.split()) > MAX_EXACT_WORDS:
            form = "a whole sentence"
        if form and not case.raw.shows(part):
            yield AuditFlag("form", f"Only this exact text scores, and the question does not ask for {form}.")
            return


def ambiguous_date(case: AuditCase) -> Iterator[AuditFlag]:
    for text in ambiguous_dates(case.gold):
        yield AuditFlag("ambiguous", f"In {text}, either the day or the month may come first.")


def renamed_file(case: AuditCase) -> Iterator[AuditFlag]:
    for name in dict.fromkeys(_FILE_NAME.findall(case.question.text)):
        path = case.raw.names.resolve(name)
        if path and not case.raw.has(name):
            yield AuditFlag("wording", f"The question says {name}; the file is called {path}.")


def distinct_rows(case: AuditCase) -> Iterator[AuditFlag]:
    counts_values = any(
        re.search(r"(?i)count\(\s*distinct", str(item.get("query"))) for item in case.evidence
    )
    if counts_values and re.search(r"(?i)how many (?:rows|records)", case.question.text):
        yield AuditFlag("wording", "The question asks for a number of rows; the gold counts distinct values.")
