"""Decode RTF text, whose code page is that of its font."""

from striprtf.striprtf import charset_map

from wsb.protocol.errors import InputError
from wsb.readers.formats.rtf.groups import Coded, Group, Unicode, Word
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font, is_symbol_font

_CHARACTER_SETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}


class Fonts:
    def __init__(self, document: Group) -> None:
        settings = document.words()
        self.default = settings.get("deff", 0)
        usual = next((codec for word, codec in _CHARACTER_SETS.items() if word in settings), "cp1252")
        self._usual_codec = _codec(settings["ansicpg"]) if settings.get("ansicpg") else usual
        self._codecs: dict[int, str] = {}
        self._names: dict[int, str] = {}
        for table in (item for item in document if isinstance(item, Group) and item.name == "fonttbl"):
            for entries in (table, *(item for item in table if isinstance(item, Group))):
                self._add(entries)

    def decoded(self, text: Coded | Unicode, font: int) -> str:
        name = self._names.get(font, "")
        if isinstance(text, Unicode):
            characters = text.decode("utf-16-le", errors="replace")
            is_code = is_symbol_font(name) and min(characters) >= "\uf000"
            return from_symbol_font(characters, name) if is_code else from_private_use(characters)
        if is_symbol_font(name) or text.isascii():
            return from_symbol_font(text.decode("latin-1"), name)
        codec = self._codecs.get(font, self._usual_codec)
        try:
            return text.decode(codec, errors="replace")
        except LookupError:
            raise InputError(f"its code page ({codec}) is not known; save it as docx") from None

    def plain(self, group: Group) -> str:
        """Give a group's text without its styles and optional groups."""
        return "".join(
            ("" if item.is_optional else self.plain(item))
            if isinstance(item, Group)
            else self.decoded(item, self.default)
            for item in group
            if not isinstance(item, Word)
        )

    def _add(self, entries: Group) -> None:
        """Read one font, or several that are not in groups of their own."""
        font = -1
        for item in entries:
            match item:
                case Word("f", number):
                    font = number
                case Word("fcharset", number) if number in charset_map:
                    self._codecs[font] = charset_map[number]
                case Word("cpg", number):
                    self._codecs[font] = _codec(number)
                case Coded() if item.strip(b"; "):
                    self._names[font] = item.decode("latin-1").strip("; ")


def _codec(code_page: int) -> str:
    return {10000: "mac_roman", 65001: "utf-8"}.get(code_page, f"cp{code_page}")
