"""Say what the fields of a form show."""

from lxml import etree

from wsb.readers.formats.html.notes import words_of

FIELDS = ("input", "select", "textarea")

_NOT_SHOWN = ("hidden", "password", "image", "submit", "reset", "button", "file")


def shown_in(field: etree._Element) -> str:
    if field.tag == "textarea":
        return words_of(field)
    if field.tag == "select":
        options = list(field.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        return ", ".join(
            map(words_of, chosen if field.get("multiple") is not None else chosen[-1:] or options[:1])
        )
    kind = "button" if field.get("role") == "button" else field.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return " ☐ " if field.get("checked") is None else " ☒ "
    return "" if kind in _NOT_SHOWN else str(field.get("value", ""))
