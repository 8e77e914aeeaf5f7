"""Find the files inside a raw file, such as a mail's attachments, among its pages."""

from collections.abc import Iterable, Mapping, Sequence

from wsb.readers.places import place_of
from wsb.surface.errors import CallError, unknown_name
from wsb.surface.formatting import join_first
from wsb.surface.text.passages import Page

NAMES_OFFERED = 10


def is_within(inner: str, scope: str) -> bool:
    """Whether an inner file is `scope`, or inside that file or folder. All are within ""."""
    return not scope or f"{inner}/".startswith(f"{scope}/")


def pages_within(pages: Sequence[Page], scope: str) -> Sequence[Page]:
    return [page for page in pages if is_within(page.inner, scope)] if scope else pages


def pages_named(pages: Sequence[Page], name: str) -> Sequence[Page]:
    return pages_within(pages, scope_named(pages, name))


def inner_files(pages: Iterable[Page]) -> list[str]:
    return list(dict.fromkeys(page.inner for page in pages if page.inner))


def scopes_named(pages: Sequence[Page], name: str) -> list[str]:
    """List the inner files or folders that have this path, or else whose paths end in it."""
    wanted = name.strip().strip("/").casefold()
    parts = (inner.split("/") for inner in inner_files(pages) if wanted in inner.casefold())
    paths = dict.fromkeys("/".join(each[:end]) for each in parts for end in range(1, len(each) + 1))
    exact = [path for path in paths if path.casefold() == wanted]
    return exact[:1] or [path for path in paths if path.casefold().endswith(f"/{wanted}")]


def scope_named(pages: Sequence[Page], name: str) -> str:
    if not (name and pages):
        return ""
    if not (scopes := scopes_named(pages, name)):
        raise unknown_name("inner file with text", name, inner_files(pages))
    return only_one([f"{pages[0].file}/{scope}" for scope in scopes]).removeprefix(f"{pages[0].file}/")


def only_one(paths: Sequence[str]) -> str:
    if len(paths) > 1:
        raise CallError(f"Which one? {join_first(paths, NAMES_OFFERED)}")
    return paths[0]


def paths_named(sheets: Mapping[str, Iterable[str | None]], name: str) -> list[str]:
    """Give the whole paths of the inner files that end in a name. `sheets` has those of each raw file."""
    inner = ((file, place_of(sheet)) for file, held in sheets.items() for sheet in held)
    paths = dict.fromkeys(place.path_in(file) for file, place in inner if place.inner)
    return [path for path in paths if path.casefold().endswith(f"/{name.strip().casefold()}")]
