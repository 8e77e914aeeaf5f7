"""Makers of Word files from pieces of XML, for what python-docx cannot write."""

import io
import zipfile

SCHEMAS = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": f"{SCHEMAS}/wordprocessingml/2006/main",
        "m": f"{SCHEMAS}/officeDocument/2006/math",
        "r": f"{SCHEMAS}/officeDocument/2006/relationships",
        "a": f"{SCHEMAS}/drawingml/2006/main",
        "c": f"{SCHEMAS}/drawingml/2006/chart",
        "dgm": f"{SCHEMAS}/drawingml/2006/diagram",
        "p": f"{SCHEMAS}/presentationml/2006/main",
        "mc": f"{SCHEMAS}/markup-compatibility/2006",
        "a14": "http://schemas.microsoft.com/office/drawing/2010/main",
        "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
        "w15": "http://schemas.microsoft.com/office/word/2012/wordml",
        "v": "urn:schemas-microsoft-com:vml",
        "o": "urn:schemas-microsoft-com:office:office",
    }.items()
)


def word_file(body, files=None, strict=False, **members):
    """A member's name is also the kind and id of its link. The link `web` leads to example.org."""
    contents = {f"{name}.xml": f"<w:{name} {NAMESPACES}>{xml}</w:{name}>" for name, xml in members.items()}
    contents |= files or {}
    links = [_link(name.partition(".")[0], name) for name in contents]
    links.append(_link("web", "https://example.org/", 'TargetMode="External"'))
    contents["document.xml"] = f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
    contents["_rels/document.xml.rels"] = f"<Relationships>{''.join(links)}</Relationships>"
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels", f"<Relationships>{_link('officeDocument', '/word/document.xml')}</Relationships>"
        )
        for name, content in contents.items():
            for family in ("wordprocessingml", "officeDocument") if strict else ():
                content = content.replace(f"{SCHEMAS}/{family}/2006", f"http://purl.oclc.org/ooxml/{family}")
            archive.writestr(f"word/{name}", content)
    return saved.getvalue()


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, settings=""):
    """A piece is XML, or plain text."""
    content = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def cell(content, settings=""):
    is_blocks = content.startswith(("<w:p>", "<w:tbl>"))
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content if is_blocks else paragraph(content)}</w:tc>"


def row(*cells, settings=""):
    content = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{settings}</w:trPr>{content}</w:tr>"


def grid(*rows, widths=()):
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return f"<w:tbl><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"


def setting(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def style(name, look="", settings="", based_on=""):
    inherited = setting(basedOn=based_on) if based_on else ""
    return f'<w:style w:styleId="{name}">{inherited}<w:pPr>{settings}</w:pPr><w:rPr>{look}</w:rPr></w:style>'


def _link(kind, target, mode=""):
    address = f"{SCHEMAS}/officeDocument/2006/relationships/{kind}"
    return f'<Relationship Id="{kind}" Type="{address}" Target="{target}" {mode}/>'
