import io
import zipfile

from wsb.readers.formats import epub

CONTAINER = """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="book/all.opf"/></rootfiles></container>"""
PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" version="3.0">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Tides</dc:title></metadata><manifest>
<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/><item id="n" href="end/notes.xhtml"/>
<item id="toc" href="toc.xhtml" properties="nav" media-type="application/xhtml+xml"/></manifest>
<spine><itemref idref="z"/><itemref idref="a"/><itemref idref="n"/></spine></package>"""
ENCRYPTION = """<encryption><EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">
<CipherData><CipherReference URI="book/{}"/></CipherData></EncryptedData></encryption>"""


def page(body):
    head = '<head><title/><script src="a.js"/><link rel="stylesheet" href="look.css"/></head>'
    return f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>'


def book(changes=()):
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "book/all.opf": PACKAGE,
        "book/look.css": ".up {vertical-align: super}",
        "book/toc.xhtml": page('<nav epub:type="toc"><ol><li><a href="a%20b.xhtml">Ebb</a></li></ol></nav>'),
        "book/z.xhtml": page(
            '<h1>Flood</h1><p>Up 12<a epub:type="noteref" href="end/notes.xhtml#n">4</a></p>'
        ),
        "book/a b.xhtml": page('<p>Down 10<span class="up">3</span></p>'),
        "book/end/notes.xhtml": page('<p id="n"><a href="../z.xhtml#r">4</a> In feet.</p>'),
    } | dict(changes)
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            if content:
                archive.writestr(name, content)
    return saved.getvalue()


def test_chapters_come_in_reading_order_under_their_titles_with_their_notes(read):
    document = read(book(), "a.epub")

    assert document.problems == ()
    assert [(passage.heading, passage.text) for passage in document.passages] == [
        ("", "Tides"),
        ("Flood", "Flood\n\nUp 12 [footnote 4: In feet.]"),
        ("Ebb", "Ebb\n\nDown 10^3"),
    ]


def test_a_locked_book_is_reported_and_one_with_only_a_scrambled_font_is_read(read):
    locked, free = (
        read(book({"META-INF/encryption.xml": ENCRYPTION.format(name)}), "a.epub")
        for name in ("z.xhtml", "a.otf")
    )

    assert [(problem.kind, "DRM" in problem.reason) for problem in locked.problems] == [("unread", True)]
    assert (free.problems, len(free.passages)) == ((), 3)


def test_a_missing_chapter_is_named_and_the_rest_is_read(read):
    document = read(book({"book/z.xhtml": ""}), "a.epub")

    assert "book/z.xhtml" in document.problems[0].reason
    assert document.passages[1].heading == "Ebb"


def test_a_book_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(epub, "MAX_TEXT_BYTES", 1000)

    assert "unpacks to more than" in read(book(), "a.epub").problems[0].reason
