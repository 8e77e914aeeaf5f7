"""Take the footnote mark off a value: `410^1`, `410^(a)`, `410¹`, `410[1]`, `410 (a)`, `410†`."""

import re
import unicodedata

_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁱⁿᵃᵇᶜᵈᵉᶠᵍʰ]+(?:[,˒][⁰¹²³⁴-⁹]+)*")
_LABEL = r"(?:(?i:note |nb )?\d\d?|[a-zA-Z]|[ivx]{2,4}|[*†‡§]{1,3})"
_LABELS = rf"{_LABEL}(?:, ?{_LABEL}){{0,5}}"
_BRACKETED = rf"(?:(?:\({_LABELS}\)|\[(?:{_LABELS}|\d{{3}})\]|{_LABEL}\)),? ?){{1,4}}"
_MARK = re.compile(
    rf" ?\^(?:{_LABELS}|{_BRACKETED}|\({_BRACKETED}\))$"
    rf"|(?: ?\[(?:{_LABELS}|\d{{3}})\]){{1,4}}$"
    # 401(k) is a name, and in 12 (5) the 5 may be a second value.
    r"|(?: |(?<=[%)])|(?<=,\d{3}))\((?:[a-z]|(?i:note) \d\d?)\)$"
    r"| ?[*†‡§]{1,4}$"
)
_LONGEST = 40


def with_carets(text: str) -> str:
    """Write 10⁶ as 10^6, as the readers write raised text."""
    if text.isascii():
        return text
    return _RAISED.sub(lambda run: "^" + unicodedata.normalize("NFKC", run[0]).replace("˒", ","), text)


def without_mark(text: str) -> str:
    """Give the text before its mark. This takes the 6 off 10^6 too, so look for a power first."""
    if text.isascii() and "^" not in text and not text.endswith((")", "]", "*")):
        return text
    written = with_carets(text)
    mark = _MARK.search(written, max(1, len(written) - _LONGEST))
    return written[: mark.start()] if mark else text
