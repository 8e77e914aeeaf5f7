"""Choose the reader for a file, by its first bytes and its suffix."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

WORKBOOK_SUFFIXES = ".xlsx .xlsm .xltx .xltm .xlsb .xls .xlt .ods"
COMPRESSED_SUFFIXES = ".gz .bz2 .xz"

# A reader is a function in `wsb.readers.formats` that takes a path and yields parts.
READERS_BY_SUFFIX = {
    ".csv .tsv .tab": "delimited:read",
    WORKBOOK_SUFFIXES: "workbooks:read",
    ".json .jsonl .ndjson .geojson": "json_data:read",
    ".md .markdown": "markdown:read",
    ".html .htm .xhtml": "html:read",
    ".odt .ott .fodt .odp .otp .fodp": "opendocument:read",
    ".epub": "epub:read",
    ".ipynb": "notebooks:read",
    ".txt": "plain:read_txt",
    ".sql": "postgres:read_sql",
    ".pgdump": "postgres:read_dump",
    ".bson": "mongo:read",
    ".pdf": "pdf.document:read",
    ".docx .docm .dotx .dotm .doc": "office.word:read",
    ".pptx .pptm .ppsx .ppsm .potx .potm .ppt .pps": "office.slides:read",
    ".png .jpg .jpeg .tif .tiff .bmp .gif .webp": "ocr:read_image",
    ".eml": "mail.mime:read_message",
    ".mbox .mbx": "mail.mime:read_mailbox",
    ".mht .mhtml": "mail.mime:read_web_archive",
    ".zip": "archives:read_zip",
    ".tar .tgz .tbz2 .txz": "archives:read_tar",
    COMPRESSED_SUFFIXES: "archives:read_compressed",
    ".7z .rar .zst": "refused:archive",
    ".pst .ost .olm": "refused:outlook_store",
}
# A file's first bytes take precedence over its suffix.
READERS_BY_CONTENT = {
    rb"SQLite format 3\x00": "databases:read_sqlite",
    rb".{8}DUCK..\x00\x00": "databases:read_duckdb",
    rb"PAR1[\x00-\x1f]": "databases:read_parquet",
    rb"%PDF-\d": "pdf.document:read",
    rb"(?:\xef\xbb\xbf)?\s*\{\\rtf": "rtf:read",
}
_MAIL_HEADER = rb"(?:Return-Path:|Delivered-To:|Received: (?:from|by)|Message-ID:|MIME-Version:) "
# These are tried only on a file whose suffix has no reader. Mail programs give their files no suffix.
_READERS_OF_THE_UNNAMED = {
    rb"From (?:[^\n]*\d:\d\d[^\n]*|\r?)\n[\w-]+:": "mail.mime:read_mailbox",
    rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*" + _MAIL_HEADER: "mail.mime:read_message",
    rb"7z\xbc\xaf|Rar!\x1a": "refused:archive",
    rb"\x78\x9f\x3e\x22": "refused:winmail",
}

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_WEB_PAGE = re.compile(rb"\W*<(?:!doctype html|html|table|meta)", re.IGNORECASE)
_MIME = re.compile(rb"^MIME-Version:", re.IGNORECASE | re.MULTILINE)


def reader_for(start: bytes, suffix: str) -> str:
    for signature, reader in READERS_BY_CONTENT.items():
        if re.match(signature, start, re.DOTALL):
            return reader
    # Web applications export pages and tab-separated text under the names of Office files.
    if suffix in (".xls", ".doc") and _WEB_PAGE.match(start):
        return "html:read"
    is_office_file = start.startswith((b"PK\x03\x04", COMPOUND_FILE))
    if suffix == ".xls" and not is_office_file and b"\t" in start:
        return "delimited:read"
    if suffix == ".csv" and is_office_file:
        return "workbooks:read"
    if suffix in (".xls", ".doc") and _MIME.search(start):
        return "mail.mime:read_web_archive"
    if suffix in (".msg", ".oft") and start.startswith(COMPOUND_FILE):  # Programs use .msg for text too.
        return "mail.outlook:read"
    if not suffix and start.startswith(b"PK\x03\x04"):
        return "archives:read_zip"
    named = (reader for suffixes, reader in READERS_BY_SUFFIX.items() if suffix in suffixes.split())
    recognised = (
        reader for signature, reader in _READERS_OF_THE_UNNAMED.items() if re.match(signature, start)
    )
    return next(named, None) or next(recognised, "plain:read")


def is_readable(path: Path) -> bool:
    """Guess from its start whether a file is text, or of a format that has a reader."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    return is_text_start(start) or not re.match(
        "plain:read$|refused:", reader_for(start, path.suffix.lower())
    )


def is_text_start(start: bytes) -> bool:
    return b"\0" not in start or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
