"""A validator for the checks that ../shared/data/dab/checks.json describes. Tests copy it into a checkout."""

import re
from difflib import SequenceMatcher

from common_scaffold.validate.levenshtein import levenshtein


def squeezed(text):
    return " ".join(text.lower().split())


def title(text):
    text = re.sub(r"\(.*?\)", "", text.strip().lower())
    return squeezed(re.sub(r"[^a-z0-9\s]", "", re.sub(r"^.*?\s-\s", "", text)))


NORMS = {
    "none": str,
    "lower": str.lower,
    "no_space": lambda text: "".join(text.lower().split()),
    "squeeze": squeezed,
    "alnum": lambda text: re.sub("[^a-z0-9]", "", text.lower()),
    "title": title,
}


def contains(check, text, norm):
    places = [text.find(norm(value)) for value in check["values"]]
    return min(places) >= 0 and (places == sorted(places) or not check.get("ordered"))


def excludes(check, text, norm):
    return not any(norm(value) in text for value in check["values"])


def number(check, text, _norm=None):
    found = [float(match) for match in re.findall(check["form"], text)]
    if check.get("ratios"):
        found += [int(a) / int(b) for a, b in re.findall(r"(\d+)\s*/\s*(\d+)", text) if int(b)]
        found += [float(share) / 100 for share in re.findall(r"(\d+(?:\.\d+)?)\s*%", text)]
    if "within" in check:
        return any(abs(each - check["value"]) < check["within"] for each in found)
    if check.get("truncate"):
        return int(check["value"]) in map(int, found)
    return any(round(each, check["places"]) == round(check["value"], check["places"]) for each in found)


def pieces(text, length, match):
    for start in range(len(text) - length + 1):
        for extra in range(match["extra"][0], match["extra"][1] + 1):
            end = start + length + extra
            piece = text[start:end] if end <= len(text) or match.get("clip") else ""
            if match.get("drop_numbers"):
                piece = squeezed(re.sub(r"\b\d+([.,]\d+)?\b", "", piece))
            if piece:
                yield start, piece


def locate(name, text, match, after=0):
    """Its start and end, or None."""
    if (match is None or match.get("or_exact")) and (start := text.find(name, after)) >= 0:
        return start, start + len(name)
    if match is None:
        return None
    scored = ((levenshtein(piece, name), start, piece) for start, piece in pieces(text, len(name), match))
    edits, start, piece = min(scored, key=lambda each: each[0], default=(match["edits"] + 1, 0, ""))
    return (start, start + len(piece)) if edits <= match["edits"] else None


def fuzzy(check, text, norm):
    return all(locate(norm(value), text, check["match"]) for value in check["values"])


def near(check, text, norm):
    after = 0
    for item in check["items"]:
        spans = (locate(norm(name), text, check.get("match"), after) for name in item["names"])
        span = next(filter(None, spans), None)
        if span is None:
            return False
        after = span[0] + 1 if check.get("ordered") else 0
        start, end = (max(0, span[side == "end"] + offset) for side, offset in (check["from"], check["to"]))
        cut = text[start:end]
        if not all(any(norm(word) in cut for word in words) for words in item.get("texts", [])):
            return False
        if "number" in item and not number(item["number"], cut):
            return False
    return True


def similar(check, text, norm):
    ratios = (SequenceMatcher(None, norm(value), text).ratio() for value in check["values"])
    return max(ratios) >= check["ratio"]


def passes(checks, answer):
    for check in checks:
        norm = NORMS[check.get("norm", "none")]
        if not globals()[check["kind"]](check, norm(answer), norm):
            return False, f"{check['kind']} failed"
    return True, "OK"
