"""Parse a psql script, line by line, into its statements and the rows of its COPY blocks."""

import re
from collections.abc import Iterator, Sequence

DumpRow = list[str | None]

_OPENING = re.compile(r"""--|/\*|(?<!\w)[Ee]'|['";]|(?<![\w$])\$(?:[^\W\d]\w*)?\$""")
_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | (
        [Ee]'(?:[^'\\]++|\\.|'')*+' | '(?:[^']++|'')*+' | "(?:[^"]++|"")*+"
        | [-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)? | [\w$]+ | :: | \S
    )""",
    re.VERBOSE | re.DOTALL,
)
_END_OF_ESCAPED_STRING = re.compile(r"(?:[^'\\]++|\\.|'')*+'", re.DOTALL)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9A-Fa-f]{1,2})+)|\\(.)", re.DOTALL)
_UNICODE_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})|\\.|''", re.DOTALL)
_LETTER_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


class BrokenScriptError(Exception):
    """The script cannot be read beyond this point."""


def statements(lines: Iterator[str]) -> Iterator[str]:
    """Yield each statement without its `;`. Nothing is read ahead, so a COPY's rows are next in `lines`."""
    parts: list[str] = []
    quote = ""
    for line in lines:
        if not quote and line.startswith(("\\", "--")):  # psql's own commands, and comments
            continue
        start = position = 0
        while True:
            if quote:
                position = _end_of(quote, line, position)
                if position < 0:
                    break
                quote = ""
            opening = _OPENING.search(line, position)
            if not opening or opening[0] == "--":
                break
            position = opening.end()
            if opening[0] == ";":
                yield "".join([*parts, line[start : opening.start()]]).strip()
                parts, start = [], position
            else:
                quote = opening[0]
        parts.append(line[start:])
    if quote:
        raise BrokenScriptError("it ends in the middle of a statement")
    if tokens(last := "".join(parts).strip()):
        yield last


def _end_of(quote: str, line: str, position: int) -> int:
    if quote.upper() == "E'":
        closed = _END_OF_ESCAPED_STRING.match(line, position)
        return closed.end() if closed else -1
    closing = "*/" if quote == "/*" else quote
    found = line.find(closing, position)
    return found + len(closing) if found >= 0 else -1


def copied_rows(lines: Iterator[str], encoding: str) -> Iterator[DumpRow]:
    for ended_line in lines:
        line = ended_line.rstrip("\r\n")
        if line == "\\.":
            return
        if not ended_line.endswith("\n"):
            break
        yield [_cell(cell, encoding) if "\\" in cell else cell for cell in line.split("\t")]
    raise BrokenScriptError("it ends in the middle of a table's rows")


def _cell(written: str, encoding: str) -> str | None:
    return None if written == "\\N" else _unescaped(written, encoding)


def _unescaped(written: str, encoding: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[2]:
            return _LETTER_ESCAPES.get(escape[2], escape[2])
        codes = escape[1].split("\\")[1:]
        return bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes).decode(encoding)

    return _ESCAPE.sub(character, written)


def tokens(statement: str) -> list[str]:
    return list(filter(None, _TOKEN.findall(statement)))


def identifier(token: str) -> str:
    return token[1:-1].replace('""', '"') if token.startswith('"') else token.lower()


def bracketed(words: Sequence[str], start: int) -> tuple[list[list[str]], int]:
    """Split the bracket that opens at `start` at its commas. Also return the position after it."""
    items: list[list[str]] = [[]]
    depth = 0
    for position in range(start + 1, len(words)):
        word = words[position]
        if depth == 0 and word == ")":
            return [item for item in items if item], position + 1
        if depth == 0 and word == ",":
            items.append([])
        else:
            depth += (word in ("(", "[")) - (word in (")", "]"))
            items[-1].append(word)
    raise BrokenScriptError("a bracket is not closed")


def constant(words: Sequence[str], encoding: str) -> str | None:
    """Convert a value of an INSERT to the text that COPY gives. Raises `ValueError` for an expression."""
    first, *rest = words
    if rest and rest[0] != "::":
        raise ValueError(" ".join(words))
    if first.startswith("'"):
        return first[1:-1].replace("''", "'")
    if first[1:].startswith("'"):
        return _unescaped(_UNICODE_ESCAPE.sub(_unicode_character, first[2:-1]), encoding)
    if first.upper() in ("NULL", "DEFAULT"):
        return None
    if first[-1].isdigit() or first.upper() in ("TRUE", "FALSE"):
        return first.lower()
    raise ValueError(first)


def _unicode_character(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16)).replace("\\", "\\\\")
    return "'" if escape[0] == "''" else escape[0]
