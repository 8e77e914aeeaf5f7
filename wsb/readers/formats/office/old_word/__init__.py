"""Turn a Word 97-2003 file into a docx in memory, so that one reader serves both.

Libraries for this format leave out fonts, hidden text, list formats and the places of notes.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import quoteattr
from zipfile import ZipFile

from olefile import OleFileIO, isOleFile

from wsb.readers.formats.office.counting import format_with_code
from wsb.readers.formats.office.old_word.file import Index, WordFile, counted_at, number_at, text_at
from wsb.readers.formats.office.old_word.lists import numbering
from wsb.readers.formats.office.old_word.settings import Code, Settings, Styles, settings_in, tags, value
from wsb.readers.formats.office.old_word.stories import Stories
from wsb.readers.formats.office.package import R, W

_FIRST_VERSION = 0xC0  # of Word 97
_NAMESPACES = f'xmlns:w="{W[1:-1]}" xmlns:r="{R[1:-1]}"'
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_SEPARATORS = 6  # The lines above footnotes come first among the headers.
_MARGINS = [("header", "even"), ("header", "default"), ("footer", "even"), ("footer", "default")]
_MARGINS += [("header", "first"), ("footer", "first")]
_NOTE_SETTINGS = {
    "footnote": (Code.FOOTNOTE_FORMAT, Code.FOOTNOTE_START, Code.FOOTNOTE_RESTART),
    "endnote": (Code.ENDNOTE_FORMAT, Code.ENDNOTE_START, Code.ENDNOTE_RESTART),
}


def as_docx(path: Path) -> BytesIO | None:
    """Give None for a file of Word 95 or earlier."""
    if not isOleFile(str(path)):
        return None
    with OleFileIO(path) as container:
        if not container.exists("WordDocument"):
            raise ValueError("it holds no Word document")
        if number_at(container.openstream("WordDocument").read(4), 2) < _FIRST_VERSION:
            return None
        members = _Translation(WordFile(container)).members()
    saved = BytesIO()
    with ZipFile(saved, "w") as archive:
        archive.writestr("_rels/.rels", _links({"document": "officeDocument"}))
        archive.writestr("_rels/document.rels", _links({name: name for name in members}))
        for name, xml in members.items():
            whole = _NOT_IN_XML.sub("", f"<w:{name} {_NAMESPACES}>{xml}</w:{name}>")
            # Passing through UTF-16 joins the surrogate pairs.
            archive.writestr(name, whole.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return saved


def _links(kinds: dict[str, str]) -> str:
    links = (f'<Relationship Id="{name}" Type="{kind}" Target="{name}"/>' for name, kind in kinds.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


class _Translation:
    def __init__(self, file: WordFile) -> None:
        self._file, self._styles = file, Styles(file)
        self._stories = Stories(file, self._styles)

    def members(self) -> dict[str, str]:
        """What hangs on the body is written first, since that marks its places in the body."""
        file = self._file
        loose_boxes = self._boxes("box", Index.BOXES, "body", Index.SHAPE_PLACES)
        loose_boxes += self._boxes("header box", Index.HEADER_BOXES, "header", Index.HEADER_SHAPE_PLACES)
        members = {
            "footnotes": "".join(self._notes("footnote", Index.FOOTNOTES, Index.FOOTNOTE_PLACES)),
            "endnotes": "".join(self._notes("endnote", Index.ENDNOTES, Index.ENDNOTE_PLACES)),
            "comments": "".join(self._comments()),
            "numbering": "".join(numbering(file, self._styles)),
            "settings": tags(evenAndOddHeaders=number_at(file.structure(Index.OPTIONS), 0) & 1),
        }
        margins = self._texts("header", Index.HEADERS)[_SEPARATORS:]
        for number, (places, item) in enumerate(file.placed(Index.SECTIONS, 12)):
            xml = "".join(_section_settings(settings_in(counted_at(file.main, number_at(item, 2, 4)))))
            own_margins = margins[number * len(_MARGINS) : (number + 1) * len(_MARGINS)]
            for (kind, pages), margin in zip(_MARGINS, own_margins, strict=False):
                if margin:
                    members[name := f"{kind}-{pages}-{number}"] = margin
                    xml += f'<w:{kind}Reference w:type="{pages}" r:id="{name}"/>'
            self._stories.section_ends[min(places.stop, len(file.stories["body"])) - 1] = (
                f"<w:sectPr>{xml}</w:sectPr>"
            )
        if "\x01" in file.text or "\x08" in file.text:  # a picture or a drawing
            members["image"] = ""
        body = self._stories.xml(file.stories["body"]) + loose_boxes
        return members | {"document": body + "".join(self._stories.section_ends.values())}

    def _texts(self, story: str, index: Index, item_bytes: int = 0) -> list[str]:
        whole = self._file.stories[story]
        places = (each for each, _ in self._file.placed(index, item_bytes))
        return [self._stories.xml(whole[each.start : each.stop]) for each in places]

    def _notes(self, kind: str, texts: Index, references: Index) -> Iterator[str]:
        for (places, is_counted), xml in zip(
            self._file.placed(references, 2), self._texts(kind, texts), strict=False
        ):
            name, has_own_mark = f'w:id="{places.start}"', int(not any(is_counted))
            reference = f'<w:{kind}Reference {name} w:customMarkFollows="{has_own_mark}"/>'
            self._stories.in_runs[places.start] = reference
            yield f"<w:{kind} {name}>{xml}</w:{kind}>"

    def _comments(self) -> Iterator[str]:
        file = self._file
        authors: dict[int, str] = {}
        listed, at = file.structure(Index.AUTHORS), 0
        while at < len(listed):
            author, at = text_at(listed, at)
            authors[len(authors)] = author
        names = file.structure(Index.COMMENT_TAGS)
        starts = {
            number_at(names, 10 + 12 * number, 4): places.start
            for number, (places, _) in enumerate(file.placed(Index.COMMENT_STARTS, 4))
        }
        for (places, item), xml in zip(
            file.placed(Index.COMMENT_PLACES, 30), self._texts("comment", Index.COMMENTS), strict=False
        ):
            name, marks = f'w:id="{places.start}"', self._stories.before_runs
            if (start := starts.get(number_at(item, 26, 4))) is not None:
                marks[start] = f"{marks.get(start, '')}<w:commentRangeStart {name}/>"
            self._stories.in_runs[places.start] = f"<w:commentReference {name}/>"
            author = quoteattr(authors.get(number_at(item, 20), ""))
            yield f"<w:comment {name} w:author={author}>{xml}</w:comment>"

    def _boxes(self, story: str, texts: Index, anchored_in: str, anchors: Index) -> str:
        """Hang text boxes on their places, and give those that have none, being in a group of shapes."""
        first = self._file.stories[anchored_in].start
        places = {number_at(item, 0, 4): first + at.start for at, item in self._file.placed(anchors, 26)}
        loose = []
        boxes = zip(self._file.placed(texts, 22)[:-1], self._texts(story, texts, 22), strict=False)
        for (_, item), xml in boxes:
            if (place := places.get(number_at(item, 14, 4))) is not None:
                self._stories.in_runs[place] = f"<w:txbxContent>{xml}</w:txbxContent>"
            elif not number_at(item, 8):  # Otherwise the box was deleted.
                loose.append(xml)
        return "".join(loose)


def _section_settings(settings: Settings) -> Iterator[str]:
    yield tags(titlePg=value(settings, Code.HAS_TITLE_PAGE))
    for kind, (number_format, start, restart) in _NOTE_SETTINGS.items():
        xml = tags(
            numFmt=format_with_code(value(settings, number_format)) if number_format in settings else "",
            numStart=value(settings, start, 1),
            numRestart="eachSect" if value(settings, restart) == 1 else "",
        )
        yield f"<w:{kind}Pr>{xml}</w:{kind}Pr>"
