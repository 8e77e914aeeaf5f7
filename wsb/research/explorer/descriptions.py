"""Find what a workspace says about its own tables: a README, a data dictionary, a note beside a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from wsb.protocol.tools import Toolbox

MAX_CHARS = 8_000
MOST_FILES_SHOWN = 10
MOST_FILES_READ = 60
MOST_READS_OF_A_FILE = 10
COLUMNS_THAT_TELL = 3  # a file with an ordinary name describes a table if it names this many of its columns
LEFT_OUT = "[More is in the file.]"

_TELLING_NAME = re.compile(
    r"read.?me|dictionar|code.?book|glossary|schema|metadata|descri|documentation|data.?(?:dict|package|card)"
    r"|(?<![a-z])(?:about|fields|columns|variables|definitions)(?![a-z])"
)


def find_descriptions(
    toolbox: Toolbox,
    files: Mapping[str, Sequence[str]],
    documents: Sequence[str],
    tables: Mapping[str, Sequence[str]],
) -> dict[str, str]:
    """Give the text of the files that describe tables, cut to fit.

    `files` has the tables that came from each file, and `tables` the columns of each table.
    """
    data = [PurePosixPath(file) for file in set(files) - set(documents)]
    stems, folders = {path.with_suffix("") for path in data}, {path.parent for path in data}
    paths = {file: PurePosixPath(file) for file in sorted(files, key=lambda file: (file.count("/"), file))}
    prose = set(documents)
    named = [file for file, path in paths.items() if _TELLING_NAME.search(path.stem.casefold())]
    named += [file for file, path in paths.items() if file in prose and path.with_suffix("") in stems]
    others = sorted((file for file in paths if file in prose), key=lambda f: paths[f].parent not in folders)

    found = {}
    for file in list(dict.fromkeys(named + others))[:MOST_FILES_READ]:
        is_named = file in named
        text = _text_of(toolbox, file, MOST_READS_OF_A_FILE if is_named else 1)
        if text and ((is_named and file in prose) or _describes(text, tables, files[file], is_named)):
            found[file] = text
        if len(found) == MOST_FILES_SHOWN:
            break
    return _fitted(found, [*tables, *(column for columns in tables.values() for column in columns)])


def named_in(names: Iterable[str], text: str) -> list[str]:
    """List the names that the text holds as whole words."""
    text = text.casefold()
    present = (name for name in names if name.casefold() in text)
    return [name for name in present if re.search(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", text)]


def _describes(text: str, tables: Mapping[str, Sequence[str]], own: Sequence[str], is_named: bool) -> bool:
    """Whether a text names another table's columns, as `product_descriptions.csv` does not."""
    header = {column for table in own for column in tables[table]}
    fewest = COLUMNS_THAT_TELL - is_named
    return any(
        len(named_in(set(tables[table]) - header, text)) >= min(fewest, len(tables[table]))
        for table in (tables if is_named else named_in(tables, text))
    )


def _text_of(toolbox: Toolbox, file: str, reads: int) -> str:
    parts: list[str] = []
    place = {"file": file}
    while place and len(parts) < reads:
        page = toolbox.call("read", **place).data
        if not isinstance(page, dict):
            break
        parts.append(page["text"])
        place = page["next"]
    return "\n".join([*parts, LEFT_OUT] if parts and place else parts)


def _fitted(texts: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """Share the room equally, and give what a short file leaves to the longer ones."""
    room, fitted = MAX_CHARS, {}
    for done, file in enumerate(sorted(texts, key=lambda file: len(texts[file]))):
        fitted[file] = _cut(texts[file], names, room // (len(texts) - done))
        room -= len(fitted[file])
    return {file: fitted[file] for file in texts}


def _cut(text: str, names: Sequence[str], room: int) -> str:
    """Keep the lines that name a table or a column first, and then the opening ones."""
    if len(text) <= room:
        return text
    room -= len(LEFT_OUT)
    present = named_in(set(names), text)
    lines = [line[: room // 2] for line in text.removesuffix(LEFT_OUT).splitlines() if line.strip()]
    kept = []
    for at in sorted(range(len(lines)), key=lambda at: not named_in(present, lines[at])):
        room -= len(lines[at]) + 1
        if room < 0:
            break
        kept.append(at)
    return "\n".join([*(lines[at] for at in sorted(kept)), LEFT_OUT])
