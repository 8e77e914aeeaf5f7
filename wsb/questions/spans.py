"""Find a quoted span in a file's text, whatever its case and line breaks."""

import re
import unicodedata


def fold_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def contains_span(folded_text: str, span: str) -> bool:
    """Whether the span occurs as a whole word or number: `15` is not in `2015`, `15.5` or `A15`."""
    span = fold_text(span)
    if not span:
        return False
    before = r"(?<![a-z\d])(?<!\d[.,])" if re.match(r"[a-z\d]", span) else ""
    after = r"(?!\d|[.,]\d)" if span[-1].isdigit() else "(?![a-z])" if span[-1].isalpha() else ""
    return span in folded_text and bool(re.search(before + re.escape(span) + after, folded_text))
