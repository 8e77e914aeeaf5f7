"""Give a Word document's footnotes, endnotes and comments, for the places that refer to them."""

from collections import Counter
from collections.abc import Callable, Iterator

from wsb.readers.asides import aside, comment
from wsb.readers.formats.office.counting import written_number
from wsb.readers.formats.office.package import Element, Member, W, attribute, whole_number

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
_USUAL_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}
_MOST_RUNS_QUOTED = 100

TextReader = Callable[[Element, Member], str]


class Notes:
    """Each note is given once, so that notes which refer to each other come to an end."""

    def __init__(self, main: Member, settings: Element, read_text: TextReader) -> None:
        self._read_text = read_text
        self._unread: dict[tuple[str, str], tuple[Element, Member]] = {}
        for kind in ("footnote", "endnote", "comment"):
            with main.package.reporting_damage(f"its {kind}s"):
                if member := main.related(f"{kind}s"):
                    self._unread |= {(kind, each.get(f"{W}id", "")): (each, member) for each in member.root}
        self._threads = {each.get(f"{_W15}paraId"): each for each in main.related_root("commentsExtended")}
        self._authors = {
            paragraph.get(f"{_W14}paraId"): note.get(f"{W}author", "")
            for (kind, _), (note, _) in self._unread.items()
            if kind == "comment"
            for paragraph in note
        }
        self._sections = main.root.iter(f"{W}sectPr")
        self._settings = settings
        self._formats: dict[str, tuple[int, str]] = {}
        self._counts: Counter[str] = Counter()
        self.next_section()
        self.texts: list[str] = []
        """The text of the runs read so far, for a comment to quote from."""
        self._starts: dict[str, int] = {}
        self._quotes: dict[str, str] = {}

    def next_section(self) -> None:
        section = next(self._sections, None)
        for kind, usual in _USUAL_FORMATS.items():
            number_format, start, restart = (
                attribute(section, path) or attribute(self._settings, path)
                for path in (f"{W}{kind}Pr/{W}{name}" for name in ("numFmt", "numStart", "numRestart"))
            )
            self._formats[kind] = whole_number(start, 1), number_format or usual
            if restart == "eachSect":
                self._counts[kind] = 0

    def footnote(self, kind: str, reference: Element, own_mark: str | None, is_deleted: bool) -> str:
        """`own_mark` is what the author typed in place of a number."""
        if not (note := self._unread.pop((kind, reference.get(f"{W}id", "")), None)):
            return ""
        mark = own_mark or ""
        if own_mark is None and not is_deleted:
            start, number_format = self._formats[kind]
            mark = written_number(start + self._counts[kind], number_format)
            self._counts[kind] += 1
        return aside("footnote", self._read_text(*note), mark)

    def start_comment(self, name: str) -> None:
        self._starts[name] = len(self.texts)

    def end_comment(self, name: str) -> None:
        if (start := self._starts.pop(name, None)) is not None:
            self._quotes[name] = "".join(self.texts[start : start + _MOST_RUNS_QUOTED])

    def comment(self, name: str) -> str:
        if not (note := self._unread.pop(("comment", name), None)):
            return ""
        self.end_comment(name)
        element, words = note[0], self._quotes.pop(name, "")
        # A thread knows a comment by its last paragraph.
        thread = self._threads.get(element[-1].get(f"{_W14}paraId", "")) if len(element) else None
        author = element.get(f"{W}author", "")
        if thread is not None and (parent := thread.get(f"{_W15}paraIdParent")):
            author = f"{author} in reply to {self._authors.get(parent) or 'the last'}"
        if thread is not None and thread.get(f"{_W15}done") in ("1", "true"):
            author = f"{author} (resolved)"
        outer_texts, self.texts = self.texts, []
        text = self._read_text(*note)
        self.texts = outer_texts
        return comment(text, author, words)

    def comments_with_no_place(self) -> Iterator[str]:
        for name in [name for kind, name in self._unread if kind == "comment"]:
            yield self.comment(name)
