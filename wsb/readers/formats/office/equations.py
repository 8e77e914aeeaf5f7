"""Write an equation (Office Math Markup Language) on one line, as it would be typed: (a+b)/2, x^2, √(x+1)."""

import re
import unicodedata
from collections.abc import Iterable

from wsb.readers.asides import aside
from wsb.readers.formats.office.package import Element, M, W, attribute, is_on, local_name
from wsb.readers.symbol_fonts import from_private_use

_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+|\S|\([^()]*\)|\[[^\[\]]*\]")
_ONE_SYMBOL = re.compile(r"[-−]?\d+(?:\.\d+)?|\S|\([^()]*\)")
_SCRIPTED = ("sSup", "sSub", "sSubSup", "limLow", "limUpp")
_KEPT_APART = ("f", "rad", "nary", "func", "sPre", *_SCRIPTED)
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
# Word shows a letter in italics, while PowerPoint stores Unicode's italic letter.
_MATH_LETTERS = re.compile("[\U0001d400-\U0001d7ffℎ]")


def equation_text(equation: Element) -> str:
    """Take an `oMath`, or an element that holds one for each line."""
    lines = equation.findall(f"{M}oMathPara/{M}oMath") or equation.findall(f"{M}oMath")
    return "\n".join(
        _sequence(line).strip() for line in ([equation] if equation.tag == f"{M}oMath" else lines)
    )


def _sequence(elements: Iterable[Element]) -> str:
    """Join terms, with a space where they would run together: 2 1/2, x^2 y."""
    pieces: list[str] = []
    last_kind = ""
    for element in elements:
        kind = local_name(element)
        if not (text := _term(element, kind)):
            continue
        if pieces:
            ends_open = last_kind in _KEPT_APART and (text[0].isalnum() or text[0] in "(√")
            starts_open = kind in ("f", "nary", "func") and (
                pieces[-1][-1].isalnum() or pieces[-1][-1] == ")"
            )
            joins_numbers = kind != "r" and text[0].isdigit() and pieces[-1][-1].isdigit()
            if ends_open or starts_open or joins_numbers:
                pieces.append(" ")
            elif kind == "f" and pieces[-1][-1] in "/÷":
                text = f"({text})"
        pieces.append(text)
        last_kind = kind
    return "".join(pieces)


def _term(element: Element, kind: str) -> str:
    def part(name: str) -> str:
        return _sequence(element.iterfind(f"{M}{name}/*")).strip()

    def setting(name: str, default: str) -> str:
        found = element.find(f"{M}{kind}Pr/{M}{name}")
        return default if found is None else found.get(f"{M}val", default)

    def each(parent: Element, name: str = "e") -> list[str]:
        return [_sequence(child).strip() for child in parent.iterfind(f"{M}{name}")]

    match kind:
        case "r":
            return _run_text(element)
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}¦{part('den')}"
        case "f":
            return f"{_grouped(part('num'))}/{_grouped(part('den'), _ONE_SYMBOL)}"
        case "sSup" | "sSub" | "sSubSup" | "limLow" | "limUpp":
            base = part("e")
            below, above = (
                part("lim" if kind == "limLow" else "sub"),
                part("lim" if kind == "limUpp" else "sup"),
            )
            is_compound = re.search(r"[-−+/^ ×·]", base)
            return (_grouped(base) if is_compound else base) + _scripts(below, above)
        case "sPre":
            return f"{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "rad":
            degree, base = part("deg"), _grouped(part("e"), _ONE_SYMBOL)
            return (
                _ROOTS[degree] + base if degree in _ROOTS else f"{base}^(1/{_grouped(degree, _ONE_SYMBOL)})"
            )
        case "nary":
            return f"{setting('chr', '∫')}{_scripts(part('sub'), part('sup'))} {part('e')}"
        case "func":
            argument = part("e")
            return part("fName") + (argument if re.fullmatch(r"\([^()]*\)", argument) else f"({argument})")
        case "d":
            return (
                setting("begChr", "(") + setting("sepChr", "|").join(each(element)) + setting("endChr", ")")
            )
        case "m":
            rows = "; ".join(", ".join(each(row)) for row in element.iterfind(f"{M}mr"))
            is_enclosed = element.xpath("local-name(../..)") == "d"
            return rows if is_enclosed else f"[{rows}]"
        case "eqArr":
            return "; ".join(line.replace("&", "") for line in each(element))
        case "acc":
            return _grouped(part("e"), _ONE_SYMBOL) + setting("chr", "\u0302")
        case "bar":
            return _grouped(part("e"), _ONE_SYMBOL) + (
                "\u0305" if setting("pos", "bot") == "top" else "\u0332"
            )
        case "phant" if setting("show", "1") in ("0", "off", "false"):
            return ""
        case "del" | "moveFrom":
            return ""
        case _:
            return "" if kind.endswith("Pr") else _sequence(element)


def _run_text(run: Element) -> str:
    text = "".join(
        each.text or ""
        for each in run.xpath("*[local-name()='t'] | *[local-name()='ins']/*[local-name()='t']")
    )
    text = _MATH_LETTERS.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), from_private_use(text))
    text = re.sub("[\u2061-\u2064\u200b]", "", text)  # invisible operators
    is_struck = is_on(run.find(f"{W}rPr/{W}strike")) or is_on(run.find(f"{W}rPr/{W}dstrike"))
    is_struck = is_struck or attribute(run, "{*}rPr[@strike]", "strike") not in ("", "noStrike")
    return f"{aside('struck out', text)} " if is_struck else text


def _scripts(below: str, above: str) -> str:
    return "".join(sign + _grouped(text, _ONE_SYMBOL) for sign, text in (("_", below), ("^", above)) if text)


def _grouped(text: str, plain: re.Pattern[str] = _ONE_TERM) -> str:
    return text if not text or plain.fullmatch(text) else f"({text})"
