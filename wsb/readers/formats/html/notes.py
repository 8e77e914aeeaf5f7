"""Tie the marks of footnotes and comments to their notes, which may be on another page of a book."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import unquote

from lxml import etree

_NOTE_ADDRESS = re.compile(
    r"(?<![a-z])(?:sd)?(?:ftn|edn|fn(?![a-z]{2})|footnote|endnote|cite_note|cmnt|msocom)", re.IGNORECASE
)
_COMMENT_ADDRESS = re.compile(r"cmnt\d|_msocom_")
_HOLDERS = ("p", "li", "div", "aside", "dd")
_NEVER_IN_A_NOTE = ("h1", "h2", "h3", "h4", "h5", "h6", "table")
_MAX_ANCHORS = 5
_MAX_MARK_CHARACTERS = 12
_MAX_NOTE_CHARACTERS = 5000


class Note(NamedTuple):
    kind: Literal["footnote", "comment"]
    mark: str
    body: etree._Element

    def without_mark(self, text: str) -> str:
        """Take the mark off the note's text, where it is repeated as `1.` or `[1]`."""
        text = text.lstrip("^↑ ")
        first, _, rest = text.partition(" ")
        return rest if first != self.mark and first.strip("[]().:") == self.mark else text


class Notes:
    def __init__(self, pages: Mapping[str, etree._Element]) -> None:
        self.by_mark: dict[etree._Element, Note] = {}
        marks = [
            (name, link) for name, root in pages.items() for link in root.iter("a") if is_note_mark(link)
        ]
        targets = {
            (name, element.get(attribute)): element
            for name, root in (pages.items() if marks else ())
            for attribute, path in (("name", "//a[@name]"), ("id", "//*[@id]"))
            for element in root.xpath(path)
        }
        bodies: dict[etree._Element, etree._Element | None] = {}
        self.bodies: set[etree._Element] = set()
        for name, link in marks:
            page, _, fragment = unquote(link.get("href")).partition("#")
            target = targets.get((beside(name, page) if page else name, fragment))
            if target is None or not self.bodies.isdisjoint(link.iterancestors()):
                continue
            if target not in bodies:
                bodies[target] = _body(target)
            if (body := bodies[target]) is not None and body not in link.iterancestors():
                kind: Literal["footnote", "comment"] = (
                    "comment" if _COMMENT_ADDRESS.match(fragment) else "footnote"
                )
                self.by_mark[link] = Note(kind, words_of(link).strip("[]() "), body)
                self.bodies.add(body)
        # Several notes in one paragraph cannot be told apart, so they stay where they are.
        shared = {body for body, count in Counter(bodies.values()).items() if count > 1}
        self.by_mark = {link: note for link, note in self.by_mark.items() if note.body not in shared}
        self.bodies -= shared


def beside(page: str, address: str) -> str:
    """Resolve a relative address inside a book."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), address))


def words_of(element: etree._Element) -> str:
    return " ".join("".join(element.itertext()).split())


def is_note_mark(link: etree._Element) -> bool:
    page, _, fragment = link.get("href", "").partition("#")
    if not fragment or ":" in page or not 0 < len(words := words_of(link)) <= _MAX_MARK_CHARACTERS:
        return False
    roles = f"{link.get('role')} {link.get('epub:type')} {link.get('rel')}"
    if "noteref" in roles or "footnote" in roles:
        return True
    is_raised = link.getparent().tag == "sup" or link.find(".//sup") is not None
    looks_like_a_mark = re.fullmatch(r"\[.*\]|\(?(?:\d+|[ivx]+|[a-z]|[*†‡§]+)\)?", words)
    return bool(looks_like_a_mark and (is_raised or _NOTE_ADDRESS.search(fragment)))


def _body(target: etree._Element) -> etree._Element | None:
    """Find the note that an anchor starts. An anchor in the middle of a paragraph starts none."""
    body = target
    while body.tag not in _HOLDERS:
        parent = body.getparent()
        if parent is None or (parent.text or "").strip():
            return None
        earlier = list(islice(body.itersiblings(preceding=True), _MAX_ANCHORS))
        if len(earlier) == _MAX_ANCHORS or any(
            words_of(each) or (each.tail or "").strip() for each in earlier
        ):
            return None
        body = parent
    is_note = next(body.iter(*_NEVER_IN_A_NOTE), None) is None and len(words_of(body)) <= _MAX_NOTE_CHARACTERS
    return body if is_note and words_of(body) != ("" if body is target else words_of(target)) else None
