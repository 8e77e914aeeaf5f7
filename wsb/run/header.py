"""Read what a Builder's file says that it needs, from its PEP 723 header."""

import platform
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from itertools import takewhile
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wsb.protocol.errors import InputError

DISTRIBUTION = "worksurface-build"

_OPENING, _CLOSING = "# /// script", "# ///"
_VERSIONS = re.compile(r"[\w.*+!<>=~,-]*", re.ASCII)
_OTHER_SOURCES = re.compile(r"index|sources|find-links")


@dataclass(frozen=True)
class Header:
    """With no dependencies, the Builder runs in wsb's own environment."""

    dependencies: tuple[str, ...] = ()  # each a name with extras and versions, and nothing else
    ignored: tuple[str, ...] = ()  # the settings in [tool.uv]


def read_header(text: str, file: str) -> Header:
    try:
        return _header(_table(text))
    except InputError as error:
        raise InputError(f"The `{_OPENING}` header of {file} {error}") from None


def requirements_of(distribution: str, extras: Iterable[str] = ()) -> list[Requirement]:
    """List what a package that is installed beside wsb needs on this machine."""
    listed = map(Requirement, metadata.requires(distribution) or ())
    return [each for each in listed if any(_applies(each, extra) for extra in ("", *extras))]


def _table(text: str) -> dict[str, Any]:
    lines = [line.rstrip() for line in text.split("\n")]
    blocks, end = [], 0
    for number, line in enumerate(lines):
        if line == _OPENING and number >= end:
            block = list(takewhile(lambda each: each.startswith("#"), lines[number + 1 :]))
            if _CLOSING not in block:
                raise InputError(
                    f"is not closed. Start each of its lines with #, and end it with `{_CLOSING}`."
                )
            end = number + 1 + block.index(_CLOSING)
            # Blank lines in front make TOML's line numbers those of the file.
            blocks.append("\n" * (number + 1) + "\n".join(each[1:] for each in lines[number + 1 : end]))
    if len(blocks) > 1:
        raise InputError("is there more than once. Keep one.")
    try:
        return tomllib.loads("".join(blocks))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"is not valid TOML: {error}.") from None


def _header(table: dict[str, Any]) -> Header:
    _check_python(table.get("requires-python", ""))
    listed = table.get("dependencies", [])
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise InputError('needs `dependencies` to be a list of texts, such as ["numpy>=2"].')
    wanted = [each for each in map(_requirement, listed) if _applies(each)]
    if all(each.name == DISTRIBUTION and not each.extras for each in wanted):
        return Header()
    dependencies = {_plain(needed) for each in wanted for needed in _in_place_of(each)}
    return Header(tuple(sorted(dependencies)), _ignored_settings(table))


def _check_python(wanted: object) -> None:
    try:
        versions = SpecifierSet(wanted) if isinstance(wanted, str) else None
    except InvalidSpecifier:
        versions = None
    if versions is None:
        raise InputError(f'has requires-python = {wanted!r}. Give a range of versions, such as ">=3.11".')
    if not versions.contains(running := platform.python_version().rstrip("+"), prereleases=True):
        raise InputError(
            f"asks for Python {wanted}, but Builders run on wsb's own, which is {running}. "
            "Change requires-python, or install wsb under a Python that fits."
        )


def _requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or not _VERSIONS.fullmatch(str(requirement.specifier)):
        raise InputError(
            f'lists {text!r}. Name a package of your index, such as "numpy>=2": '
            "no URL, git repository, path or option."
        )
    requirement.name = canonicalize_name(requirement.name)  # uv would take `name.whl` for a file
    return requirement


def _applies(requirement: Requirement, extra: str = "") -> bool:
    try:
        return requirement.marker is None or requirement.marker.evaluate({"extra": extra})
    except (ValueError, KeyError) as error:
        raise InputError(f"lists {str(requirement)!r}, whose condition cannot be tested: {error}") from None


def _in_place_of(requirement: Requirement) -> list[Requirement]:
    """A job always has the running wsb, so naming it asks for the libraries that it uses."""
    return (
        requirements_of(DISTRIBUTION, requirement.extras)
        if requirement.name == DISTRIBUTION
        else [requirement]
    )


def _plain(requirement: Requirement) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}{requirement.specifier}"


def _ignored_settings(table: dict[str, Any]) -> tuple[str, ...]:
    settings = tuple(_keys_of_uv(table))
    # To ignore these would be to install another package of the same name.
    if refused := next(filter(_OTHER_SOURCES.search, settings), None):
        raise InputError(
            f"sets `{refused}` in [tool.uv], but packages come only from your own index. "
            "Remove it, and set UV_INDEX or your own uv.toml if you trust that source."
        )
    return settings


def _keys_of_uv(table: dict[str, Any]) -> Iterator[str]:
    match table:
        case {"tool": {"uv": dict(settings)}}:
            yield from settings
