"""Read what a Builder's file says that it needs, from its PEP 723 header."""

import io
import platform
import re
import tokenize
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from itertools import count, takewhile
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wsb.protocol.errors import InputError
from wsb.run.host_packages import DISTRIBUTION, requirements_of

_OPENING, _CLOSING = "# /// script", "# ///"
_VERSIONS = re.compile(r"[\w.*+!<>=~,-]*", re.ASCII)
_OTHER_SOURCES = re.compile(r"index|sources|find-links")


@dataclass(frozen=True)
class Header:
    """With no dependencies, the Builder runs in wsb's own environment."""

    dependencies: tuple[str, ...] = ()  # each a name with extras and versions, and nothing else
    weights: tuple[str, ...] = ()  # from [tool.wsb]
    ignored: tuple[str, ...] = ()  # the settings in [tool.uv]


def read_header(source: bytes, file: str) -> Header:
    text = source.decode("utf-8-sig", errors="replace")  # all that matters in it is ASCII
    try:
        return _header(_table(text))
    except InputError as error:
        raise InputError(f"The `{_OPENING}` header of {file} {error}") from None


def _table(text: str) -> dict[str, Any]:
    comments = _comment_lines(text) if _OPENING in text else {}
    openings = [number for number, line in comments.items() if line == _OPENING]
    if len(openings) != 1:
        if openings:
            raise InputError("is there more than once. Keep one.")
        return {}
    lines = [comments[number] for number in takewhile(comments.__contains__, count(openings[0] + 1))]
    if _CLOSING not in lines:
        raise InputError(f"is not closed. Start each of its lines with #, and end it with `{_CLOSING}`.")
    # Blank lines in front make TOML's line numbers those of the file.
    content = "\n" * openings[0] + "\n".join(line[1:] for line in lines[: lines.index(_CLOSING)])
    try:
        return tomllib.loads(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}.") from None


def _comment_lines(text: str) -> dict[int, str]:
    """A header within a string, such as that of a script which the Builder writes, is not its own."""
    comments = {}
    with suppress(tokenize.TokenError, SyntaxError):  # in a rare encoding, and then below any header
        for token in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            if token.type == tokenize.COMMENT and token.start[1] == 0:
                comments[token.start[0]] = token.string.rstrip()
    return comments


def _header(table: dict[str, Any]) -> Header:
    _check_python(table.get("requires-python", ""))
    listed = table.get("dependencies", [])
    if not _are_texts(listed):
        raise InputError('needs `dependencies` to be a list of texts, such as ["numpy>=2"].')
    wanted = [each for each in map(_requirement, listed) if _applies(each)]
    dependencies = {name for each in wanted for name in _as_asked_of_uv(each)}
    if dependencies <= {DISTRIBUTION}:
        return Header(weights=_weights(table))
    return Header(tuple(sorted(dependencies)), _weights(table), _ignored_settings(table))


def _weights(table: dict[str, Any]) -> tuple[str, ...]:
    match table:
        case {"tool": {"wsb": {"weights": list(names), **others}}} if not others and _are_texts(names):
            return tuple(names)
        case {"tool": {"wsb": settings}} if settings:
            raise InputError('takes only a list in [tool.wsb], such as weights = ["intfloat/e5-small-v2"].')
    return ()


def _are_texts(listed: object) -> bool:
    return isinstance(listed, list) and all(isinstance(each, str) for each in listed)


def _check_python(wanted: object) -> None:
    try:
        versions = SpecifierSet(wanted) if isinstance(wanted, str) else None
    except InvalidSpecifier:
        versions = None
    if versions is None:
        raise InputError(f'has requires-python = {wanted!r}. Give a range of versions, such as ">=3.11".')
    if not versions.contains(running := platform.python_version().rstrip("+"), prereleases=True):
        raise InputError(
            f"asks for Python {wanted}, but it would run on wsb's own, which is {running}. "
            "Change requires-python, or install wsb under a Python that fits."
        )


def _requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement:
        requirement.name = canonicalize_name(requirement.name)  # uv would take `name.whl` for a file
        if requirement.name == DISTRIBUTION:
            requirement.url = None  # it is never fetched
    if requirement is None or requirement.url or not _VERSIONS.fullmatch(str(requirement.specifier)):
        raise InputError(
            f'lists {text!r}. Name a package of your index, such as "numpy>=2": '
            "no URL, git repository, path or option."
        )
    return requirement


def _applies(requirement: Requirement) -> bool:
    try:
        return requirement.marker is None or requirement.marker.evaluate()
    except (ValueError, KeyError) as error:
        raise InputError(f"lists {str(requirement)!r}, whose condition cannot be tested: {error}") from None


def _as_asked_of_uv(requirement: Requirement) -> list[str]:
    """wsb's own name means the running wsb and its libraries. Only those of its extras are resolved."""
    if requirement.name != DISTRIBUTION:
        return [_plain(requirement)]
    if not requirement.specifier.contains(running := metadata.version(DISTRIBUTION), prereleases=True):
        raise InputError(f"asks for {_plain(requirement)}, but this is version {running}.")
    always = requirements_of(DISTRIBUTION)
    extras = [each for each in requirements_of(DISTRIBUTION, requirement.extras) if each not in always]
    return [DISTRIBUTION, *map(_plain, extras)]


def _plain(requirement: Requirement) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}{requirement.specifier}"


def _ignored_settings(table: dict[str, Any]) -> tuple[str, ...]:
    match table:
        case {"tool": {"uv": dict(given)}}:
            if isinstance(sources := given.get("sources"), dict) and sources.keys() <= {DISTRIBUTION}:
                del given["sources"]
            settings = tuple(given)
        case _:
            return ()
    # To ignore these would be to install another package of the same name.
    if refused := next(filter(_OTHER_SOURCES.search, settings), None):
        raise InputError(
            f"sets `{refused}` in [tool.uv], but packages come only from your own index. "
            "Remove it, and set UV_INDEX or your own uv.toml if you trust that source."
        )
    return settings
