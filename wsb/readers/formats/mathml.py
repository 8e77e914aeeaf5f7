"""Write MathML on one line, so that it keeps its value: 3/8, x^2, √(a+b)."""

import re

from lxml import etree

from wsb.readers.asides import aside
from wsb.readers.runs import lowered, raised

_SINGLE_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S|\([^()]*\)")
_UNSEEN = ("annotation", "annotation-xml", "mphantom", "none")
_INVISIBLE_OPERATORS = str.maketrans("\u2061\u2062\u2063\u2064", " ·,+")
_SET_APART = ("mfrac", "msup", "msub", "msubsup", "munder", "munderover", "mtext")


def linear(math: etree._Element) -> str:
    return " ".join(_written(math).translate(_INVISIBLE_OPERATORS).split())


def _name(element: etree._Element) -> str:
    """The tag without its namespace, or the prefix that a parser of HTML leaves on it."""
    return re.split(r"[:}]", str(element.tag))[-1]


def _written(element: etree._Element) -> str:
    name = _name(element)
    children = list(element.iterchildren(etree.Element))
    if name in _UNSEEN or not children:
        return " " if name == "mspace" else "" if name in _UNSEEN else element.text or ""
    parts = [_written(child).strip() or " " * (_name(child) == "mspace") for child in children]
    match name, parts:
        case "mfrac", [top, bottom]:
            has_no_bar = re.fullmatch(r"0+[a-z]*", element.get("linethickness", ""))
            return f"{top}; {bottom}" if has_no_bar else f"{_term(top)}/{_term(bottom)}"
        case "mroot", [base, degree]:
            return f"({base})^(1/{_term(degree)})"
        case "msup" | "mover", [base, above]:
            return _base(base, children[0]) + _above(above)
        case "msub" | "munder", [base, below]:
            return _base(base, children[0]) + lowered(below, base)
        case "msubsup" | "munderover", [base, below, above]:
            return _base(base, children[0]) + lowered(below) + _above(above)
        case "mmultiscripts", [base, *scripts]:
            names = [_name(child) for child in children[1:]]
            split = names.index("mprescripts") if "mprescripts" in names else len(names)
            return f"{_scripts(scripts[split + 1 :])} {base}{_scripts(scripts[:split])}"
        case "mfenced", _:
            separator = element.get("separators", ",").strip()[:1]
            return f"{element.get('open', '(')}{separator.join(parts)}{element.get('close', ')')}"
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "mlabeledtr", _:
            return ", ".join(filter(None, parts))
        case "semantics" | "maction", _:
            return parts[0]
    row = _row(children, parts)
    if name == "menclose" and "strike" in element.get("notation", ""):
        return aside("struck out", row)
    return f"√({row})" if name == "msqrt" else row


def _row(children: list[etree._Element], parts: list[str]) -> str:
    pieces, before = [""], ""
    for child, part in zip(children, parts, strict=True):
        name = _name(child)
        may_run_on = (
            before in _SET_APART
            or name == "mtext"
            or "/" in part
            or (part[:1].isdigit() and {before, name} != {"mn"})
        )
        is_apart = may_run_on and re.match(r"[\w)][\w(√]", pieces[-1][-1:] + part[:1])
        pieces.append(f" {part}" if is_apart else part)
        before = "mfrac" if "/" in part else name
    return "".join(pieces)


def _term(text: str) -> str:
    return text if _SINGLE_TERM.fullmatch(text) else f"({text})"


def _base(text: str, element: etree._Element) -> str:
    return _term(text) if text and len(element) else text


def _above(text: str) -> str:
    return f"^{text}" if text in ("+", "-", "−", "∞", "*") else raised(text)


def _scripts(pairs: list[str]) -> str:
    return "".join(_above(text) if at % 2 else lowered(text) for at, text in enumerate(pairs))
