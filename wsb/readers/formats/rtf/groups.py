"""Parse RTF into its nested groups of control words and text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import specialchars

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}]+)", re.DOTALL
)
_CHARACTERS = {
    name: text
    for name, text in specialchars.items()
    if name not in ("par", "sect", "page", "row", "cell", "nestcell")
}
_CHARACTERS |= {"-": "", "_": "-"}


class Word(NamedTuple):
    name: str
    value: int = 1


class Coded(bytearray):
    """Text in the code page of its font."""


class Unicode(bytearray):
    """Text as UTF-16, in which two escapes may make one character."""


class Group(list["Word | Coded | Unicode | Group"]):
    is_optional = False
    """Whether it starts with `\\*`, which tells a reader that does not know it to pass it over."""

    @property
    def name(self) -> str:
        return self[0].name if self and isinstance(self[0], Word) else ""

    def find(self, *names: str) -> Iterator["Group"]:
        """Yield the outermost groups with any of these names."""
        for item in self:
            if isinstance(item, Group):
                yield from [item] if item.name in names else item.find(*names)

    def words(self) -> dict[str, int]:
        return dict(item for item in self if isinstance(item, Word))


def parse(data: bytes) -> tuple[Group, bool]:
    """Give the document's group, and whether it is closed."""
    groups, stand_in_lengths = [Group()], [1]
    at = data.index(b"{") + 1
    last_paragraph = data.rfind(b"\\par")
    to_skip = 0  # Each Unicode escape is followed by a stand-in for older readers.
    while token := _TOKEN.match(data, at):
        at, group = token.end(), groups[-1]
        word, digits, escaped, symbol, brace, text = token.groups()
        if brace == b"{":
            group.append(inner := Group())
            groups.append(inner)
            stand_in_lengths.append(stand_in_lengths[-1])
            to_skip = 0
        elif brace:
            if len(groups) == 1:
                if at > last_paragraph:
                    return group, True
                continue  # A stray brace must not cost the rest.
            del groups[-1], stand_in_lengths[-1]
            to_skip = 0
        elif text or escaped or symbol in (b"\\", b"{", b"}"):
            text = bytes([int(escaped, 16)]) if escaped else symbol or text.translate(None, b"\r\n\0")
            _append(group, Coded, text[to_skip:])
            to_skip = max(0, to_skip - len(text))
        elif word == b"bin":
            at += max(0, int(digits or 0))
        elif word == b"uc":
            stand_in_lengths[-1] = max(0, int(digits or 1))
        elif word == b"u":
            _append(group, Unicode, (int(digits or 0) % 0x10000).to_bytes(2, "little"))
            to_skip = stand_in_lengths[-1]
        else:
            _add_control(group, (word or symbol).decode("latin-1"), int(digits or 1))
            to_skip = 0
    return groups[0], False


def _add_control(group: Group, name: str, value: int) -> None:
    if name == "*":
        group.is_optional = group.is_optional or not group
    elif name in "\r\n":
        group.append(Word("par"))
    elif name in _CHARACTERS:
        _append(group, Unicode, _CHARACTERS[name].encode("utf-16-le"))
    else:
        group.append(Word(name, value))


def _append(group: Group, kind: type[Coded | Unicode], data: bytes) -> None:
    if group and isinstance(last := group[-1], kind):
        last.extend(data)
    elif data:
        group.append(kind(data))
