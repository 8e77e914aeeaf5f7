"""Read the fields of RTF whose result is not stored as text: check boxes, lists, symbols and fractions."""

from wsb.readers.formats.office.word_fields import drawn_by
from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Group

_UNANSWERED = 25  # The field then shows its default.


def shown_in(field: Group, instruction: str, fonts: Fonts) -> str:
    kind = instruction.strip().partition(" ")[0]
    if kind not in ("FORMCHECKBOX", "FORMDROPDOWN"):
        return drawn_by(instruction)
    settings: dict[str, int] = {}
    for form in field.find("formfield"):
        for group in (form, *(item for item in form if isinstance(item, Group))):
            settings |= group.words()
    answer = settings.get("ffres", _UNANSWERED)
    answer = settings.get("ffdefres", 0) if answer == _UNANSWERED else answer
    if kind == "FORMCHECKBOX":
        return " ☒ " if answer else " ☐ "
    return dict(enumerate(map(fonts.plain, field.find("ffl")))).get(answer, "")
