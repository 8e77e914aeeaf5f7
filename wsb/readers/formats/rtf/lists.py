"""Number the paragraphs of RTF lists, for writers that do not spell each number out."""

import re

from wsb.readers.formats.office.counting import BULLET, format_with_code, written_number
from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Group

_PLACE_OF_A_NUMBER = re.compile(r"[\x00-\x08]")


class Lists:
    def __init__(self, document: Group, fonts: Fonts) -> None:
        self._fonts = fonts
        self._levels = {
            each.words().get("listid"): list(each.find("listlevel"))[:9] for each in document.find("list")
        }
        self._ids = {
            each.words().get("ls"): each.words().get("listid") for each in document.find("listoverride")
        }
        self._counts: dict[int | None, list[int]] = {}

    def next_marker(self, list_number: int, depth: int) -> str:
        list_id = self._ids.get(list_number)
        levels = self._levels.get(list_id, [])
        if not 0 <= depth < len(levels):
            return ""
        settings = [level.words() for level in levels[: depth + 1]]
        counts = self._counts.get(list_id, [])[: depth + 1]
        if len(counts) > depth:
            counts[depth] += 1
        counts = self._counts[list_id] = counts + [
            each.get("levelstartat", 1) for each in settings[len(counts) :]
        ]
        formats = [format_with_code(each.get("levelnfc", 0)) for each in settings]
        if formats[depth] == "bullet":
            return BULLET
        numbers = {chr(at): written_number(count, formats[at]) for at, count in enumerate(counts)}
        # The pattern starts with its length, and ends with a semicolon.
        pattern = (
            "".join(map(self._fonts.plain, levels[depth].find("leveltext"))).strip(" ")[1:].removesuffix(";")
        )
        return _PLACE_OF_A_NUMBER.sub(lambda place: numbers.get(place[0], ""), pattern)
