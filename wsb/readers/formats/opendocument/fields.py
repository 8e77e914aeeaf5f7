"""Say what the fields of an OpenDocument form show."""

from lxml import etree

from wsb.readers.formats.opendocument.names import attribute, name_of


def controls_in(root: etree._Element) -> dict[str, str]:
    """Give each control's value by its id. Controls are kept apart from the text that shows them."""
    return {
        attribute(control, "xml:id") or attribute(control, "form:id"): _shown_in(control)
        for form in root.iter("{*}form")
        for control in form
    }


def shown_in_fieldmark(mark: etree._Element) -> str:
    """Read a check box or a list that came from Word."""
    settings = [(attribute(each, "field:name"), attribute(each, "field:value")) for each in mark]
    if "CHECKBOX" in attribute(mark, "field:type"):
        return " ☒ " if ("Checkbox_Checked", "true") in settings else " ☐ "
    choices = [value for name, value in settings if name == "Dropdown_ListEntry"]
    return {str(at): choice for at, choice in enumerate(choices)}.get(
        dict(settings).get("Dropdown_Selected", "0"), ""
    )


def _shown_in(control: etree._Element) -> str:
    label = attribute(control, "form:label")
    match name_of(control):
        case "form:checkbox" | "form:radio":
            return f" {'☒' if _is_chosen(control) else '☐'} {label}"
        case "form:listbox":
            return ", ".join(attribute(option, "form:label") for option in control if _is_chosen(option))
        case "form:password" | "form:hidden":
            return ""
    return attribute(control, "form:current-value") or attribute(control, "form:value") or label


def _is_chosen(control: etree._Element) -> bool:
    states = ("form:current-state", "form:current-selected", "form:state", "form:selected")
    return next(filter(None, (attribute(control, name) for name in states)), "") in ("checked", "true")
