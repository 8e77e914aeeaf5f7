"""Write small PDF files by hand, to try what no library writes."""

HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"


def shown(x, y, text, size=10, font="Plain"):
    """The operators that show a text. The fonts Plain and Bold are on every page."""
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n"


def stream(data, entries=""):
    return f"<<{entries}/Length {len(data)}>>\nstream\n{data}\nendstream"


def pdf(*contents, annotations=(), fonts="", page="", catalog="", objects=()):
    """A page for each content. `objects` are numbered from 10, and each page's `annotations` from 50."""
    numbered = dict(enumerate(objects, 10)) | {
        number: f"<</Type/Annot{entries}>>" for number, entries in enumerate(annotations, 50)
    }
    bold = HELVETICA.replace("Helvetica", "Helvetica-Bold")
    listed = " ".join(f"{50 + at} 0 R" for at in range(len(annotations)))
    shared = f"/Resources<</Font<</Plain {HELVETICA}/Bold {bold}{fonts}>>>>/Annots[{listed}]{page}"
    kids = range(100, 100 + 2 * len(contents), 2)
    for number, content in zip(kids, contents, strict=True):
        numbered[number] = (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {number + 1} 0 R{shared}>>"
        )
        numbered[number + 1] = stream(content)
    numbered[1] = f"<</Type/Catalog/Pages 2 0 R{catalog}>>"
    numbered[2] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(f'{kid} 0 R' for kid in kids)}]>>"
    data, index = "%PDF-1.7\n", "xref\n0 1\n0000000000 65535 f \n"
    for number, body in sorted(numbered.items()):
        index += f"{number} 1\n{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<</Size {max(numbered) + 1}/Root 1 0 R>>\nstartxref\n{len(data)}\n%%EOF\n"
    return (data + index + end).encode("latin-1")


def mapped_font(meanings):
    """The objects 10 and 11: a font that looks like Helvetica, but whose letters mean other text."""
    pairs = "".join(
        f"<{ord(code):02x}><{text.encode('utf-16-be').hex()}>\n" for code, text in meanings.items()
    )
    space = "1 begincodespacerange <00><ff> endcodespacerange"
    table = f"begincmap {space} {len(meanings)} beginbfchar\n{pairs}endbfchar endcmap"
    return [HELVETICA.replace(">>", "/ToUnicode 11 0 R>>"), stream(table)]
