"""The characters that a page shows, where its fonts name them wrongly or not at all."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, repeat

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.calls import Reference, by_index, reference
from wsb.readers.formats.pdf.contents import Contents
from wsb.readers.formats.pdf.fonts import font_of, text_object
from wsb.readers.formats.pdf.words import LINE_END_HYPHEN
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font, is_symbol_font

UNKNOWN = "\ufffd"
_NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
_FIRST_SIGNS, _LEAST_SIGNS = "!\"#$%&'", 6
_SAMPLES = 100
_LEAST_TO_JUDGE = 3

_unicode = by_index("FPDFText_GetUnicode", ctypes.c_uint)
_is_unmapped = by_index("FPDFText_HasUnicodeMapError", ctypes.c_int)


def characters_of(text_page: pdfium.PdfTextPage, contents: Contents) -> str:
    """One character for each index of the text page. One that cannot be told is `UNKNOWN`."""
    handle, count = reference(text_page), text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) != count:  # PDFium left some out, or two halves of a character were joined.
        codes = map(_unicode, repeat(handle), range(count))
        text = "".join(chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes)
    text = _with_symbols(_with_hyphens(text, text_page), handle, contents)
    sampled = map(_is_unmapped, repeat(handle), range(0, count, count // _SAMPLES + 1))
    has_signs = sum(sign in text for sign in _FIRST_SIGNS) >= _LEAST_SIGNS
    if not has_signs and not _NO_CHARACTER.search(text) and not any(sampled):
        return text
    characters = list(text)
    for at in _meaningless(text, handle, contents, has_signs):
        characters[at] = _unknown(text_page, at)
    return _NO_CHARACTER.sub(lambda match: _stray(match, text_page), "".join(characters))


def _meaningless(text: str, text_page: Reference, contents: Contents, has_signs: bool) -> Iterator[int]:
    """The indexes of the characters that are only their glyphs' numbers, judged font by font."""
    indexes = range(len(text))
    unmapped = set(compress(indexes, map(_is_unmapped, repeat(text_page), indexes)))
    by_font = defaultdict(list)
    for at in indexes if has_signs else sorted(unmapped):
        by_font[font_of(text_object(text_page, at))].append(at)
    for font, own in by_font.items():
        if font and not is_symbol_font(contents.font_names.get(font, "")):
            doubtful = [at for at in own if at in unmapped]
            if _is_counted("".join(text[at] for at in own)):
                yield from own
            elif _is_rubbish("".join(text[at] for at in doubtful)):
                yield from doubtful


def _is_counted(text: str) -> bool:
    """Some programs number a font's glyphs from 33 as they first appear, and PDFium takes that for ASCII."""
    counts = [text.count(sign) for sign in _FIRST_SIGNS]
    is_common = sum(counts) > 0.15 * len(text) > sum(map(str.islower, text))
    return is_common and sum(map(bool, counts)) >= _LEAST_SIGNS


def _with_symbols(text: str, text_page: Reference, contents: Contents) -> str:
    names = {font: name for font, name in contents.font_names.items() if is_symbol_font(name)}
    if not names:
        return text
    in_symbols = compress(contents.objects, map(names.__contains__, contents.fonts))
    symbols = {each: names[font_of(each)] for each in in_symbols}
    # Each symbol is mostly an object of its own. If its code has come through, there is no need to seek it.
    coded = [match.start() for match in _SYMBOL_CODE.finditer(text)]
    is_all = symbols.keys() <= {text_object(text_page, at) for at in coded}
    characters = list(text)
    for at in coded if is_all else range(len(text)):
        if font := symbols.get(text_object(text_page, at)):
            characters[at] = _symbol(text[at], font)
    return "".join(characters)


def _with_hyphens(text: str, text_page: pdfium.PdfTextPage) -> str:
    """The code 2 is PDFium's other mark for a hyphen, but also a font's second glyph.

    Some fonts name their hyphen a soft one. If it is printed, as in 13-24, it must stay.
    """

    def marked(match: re.Match[str]) -> str:
        if match[0] == "\xad":
            return "-" if _is_printed(text_page, match.start()) else "\xad"
        return LINE_END_HYPHEN if pdfium.raw.FPDFText_IsHyphen(text_page, match.start()) else "\x02"

    marks = f"\x02\xad{LINE_END_HYPHEN}"
    return re.sub(f"[{marks}]", marked, text) if any(mark in text for mark in marks) else text


def _symbol(character: str, font: str) -> str:
    """PDFium often gives the true character, and Symbol's × must not be taken for a code."""
    is_code = "\uf020" <= character <= "\uf0ff" or (character.isascii() and character.isalpha())
    is_code |= "symbol" not in font.lower() and "!" <= character <= "\xff"
    return from_symbol_font(character, font) if is_code else character


def _is_rubbish(text: str) -> bool:
    """With no map, PDFium gives a glyph's number. In many old fonts that is ASCII all the same."""
    usual = sum(character.isascii() and character.isalnum() for character in text)
    letters = "".join(filter(str.isalpha, text)).lower()
    vowels = sum(map(letters.count, "aeiouy"))
    is_language = len(letters) < 12 or 0.25 < vowels / len(letters) < 0.6
    is_usual = usual > 0.65 * (len(text) - text.count(" ") - text.count("."))
    return len(text) >= _LEAST_TO_JUDGE and not (is_usual and is_language)


def _stray(match: re.Match[str], text_page: pdfium.PdfTextPage) -> str:
    symbol = from_private_use(match[0])
    return symbol if symbol != match[0] else _unknown(text_page, match.start())


def _unknown(text_page: pdfium.PdfTextPage, index: int) -> str:
    return UNKNOWN if _is_printed(text_page, index) else " "


def _is_printed(text_page: pdfium.PdfTextPage, index: int) -> bool:
    left, bottom, right, top = text_page.get_charbox(index)
    return bool(min(right - left, top - bottom) > 0.1)
