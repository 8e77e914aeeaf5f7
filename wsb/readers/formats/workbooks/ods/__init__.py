"""Read from an ods file's XML what calamine does not give."""

import functools
import re
from collections.abc import Generator, Iterator
from zipfile import ZipFile

from wsb.protocol.errors import InputError
from wsb.readers.formats.office.package import Element, Package, local_name
from wsb.readers.formats.workbooks.details import PLAIN_STYLE, Row, SheetDetails
from wsb.readers.formats.workbooks.ods.cells import TABLE, OdsSheet
from wsb.readers.formats.workbooks.ods.styles import Styles
from wsb.readers.formats.workbooks.xml_parts import Sign, chunks, elements, has_any
from wsb.readers.read import LOCKED

_CONTENT, _STYLES, _MANIFEST = "content.xml", "styles.xml", "META-INF/manifest.xml"
_SIGNS: list[Sign] = [
    *(b"table:visibility=", b"-spanned=", b"office:time-value=", b'"currency"', b'"percentage"'),
    *(
        b"office:annotation",
        b"<text:span",
        b"xlink:href=",
        b"<draw:",
        b"<text:p>#",
        b"<text:p>Err:",
        b"HYPERLINK(",
    ),
    re.compile(rb'formula="[^"]*"(?![^>]*value=)[^>]*(?:/>|></)'),
]


class OdsBook:
    """All sheets are in one part, which is parsed once. So they must be asked for in their order."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        if _MANIFEST in archive.namelist() and b"encryption-data" in Package(archive).unpacked(_MANIFEST):
            raise InputError(LOCKED)
        self._styles = Styles()
        self._elements = self._sheet_elements()

    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        if not self._has_details:
            return
        reader = OdsSheet(self._styles, details)
        for element in self._elements:
            kind = local_name(element)
            table = element if kind == "table" else next(element.iterancestors(f"{TABLE}table"), None)
            if table is None or table.get(f"{TABLE}name") != sheet:
                continue
            if kind == "table-row":
                yield from reader.rows(element)
            elif kind == "table-column":
                reader.add_columns(element)
            elif kind == "shapes":
                for drawing in element:
                    reader.add_drawing(drawing)
            else:
                details.remarks += self._styles.printed(table.get(f"{TABLE}style-name", ""))
                return

    def close(self) -> None:
        self._elements.close()
        self._archive.close()

    def _sheet_elements(self) -> Generator[Element, None, None]:
        with self._archive.open(_CONTENT) as xml:
            yield from elements(
                xml, *(TABLE + kind for kind in ("table", "table-column", "table-row", "shapes"))
            )

    @functools.cached_property
    def _has_details(self) -> bool:
        """Read the styles, and look for a sign of any detail without parsing the cells."""
        styles = self._styles
        if _STYLES in self._archive.namelist():
            for part in Package(self._archive).parsed(_STYLES):
                styles.add(part)
        with self._archive.open(_CONTENT) as xml:
            for part in elements(xml, "{*}font-face-decls", "{*}automatic-styles", f"{TABLE}table-row"):
                if local_name(part) == "table-row":
                    break
                styles.add(part)
        if any(map(styles.printed, styles.names("table"))):
            return True
        telling = [
            re.escape(name) for name in styles.names("table-cell") if styles.of_cell(name) != PLAIN_STYLE
        ]
        by_style = re.compile(f'style-name="(?:{"|".join(telling)})"'.encode())
        signs = [*_SIGNS, by_style] if telling else _SIGNS
        return any(
            has_any(chunk, signs) for chunk in chunks(self._archive.open(_CONTENT), b"<table:table-cell")
        )
