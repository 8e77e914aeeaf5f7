"""Tell a document's format by its content, since files are often saved under the wrong suffix."""

from pathlib import Path
from zipfile import ZipFile

from olefile import OleFileIO, isOleFile

SUFFIXES_BY_STREAM = {
    "Workbook": ".xls",
    "Book": ".xls",
    "WordDocument": ".doc",
    "PowerPoint Document": ".ppt",
}

_DOCUMENTS_BY_MEMBER = {
    "word/document.xml": ".docx",
    "ppt/presentation.xml": ".pptx",
    "xl/workbook.xml": ".xlsx",
    "xl/workbook.bin": ".xlsb",
}
_DOCUMENTS_BY_TYPE = {
    b"application/epub+zip": ".epub",
    b"application/vnd.oasis.opendocument.text": ".odt",
    b"application/vnd.oasis.opendocument.presentation": ".odp",
    b"application/vnd.oasis.opendocument.spreadsheet": ".ods",
}


def true_suffix(path: Path) -> str | None:
    if is_zipped(path):
        with ZipFile(path) as archive:
            return suffix_as_document(archive)
    if isOleFile(str(path)):
        with OleFileIO(path) as container:
            return next(
                (suffix for name, suffix in SUFFIXES_BY_STREAM.items() if container.exists(name)), None
            )
    return None


def is_zipped(path: Path) -> bool:
    """Look at the start alone, since an old file may end with an embedded zip file."""
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"


def suffix_as_document(archive: ZipFile) -> str | None:
    """Office, OpenDocument and epub files are zips too, and their parts mean little one by one."""
    names = set(archive.namelist())
    if "[Content_Types].xml" in names:
        return next((suffix for name, suffix in _DOCUMENTS_BY_MEMBER.items() if name in names), None)
    if "mimetype" in names:
        with archive.open("mimetype") as stream:
            return _DOCUMENTS_BY_TYPE.get(stream.read(100).strip().removesuffix(b"-template"))
    return None
