"""Make a graph's nodes and edges from their attributes, as networkx's users and LightRAG write them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from wsb.surface.engines.exports import RawNames
from wsb.surface.engines.fields import parse_name, parse_page
from wsb.surface.engines.graph_files import Attributes
from wsb.surface.provenance import workspace_path

MAX_LABEL_CHARS = 200
MAX_DESCRIPTION_CHARS = 400
MAX_DETAILS = 8

_SEPARATOR = "<SEP>"  # between the values of an entity or a relation that LightRAG met several times
_RELATION_KEYS = ("relation", "label", "type", "kind", "keywords")
_FILE_KEYS = ("file_path", "files", "sources", "source_file")
_NOT_DETAILS = {"id", "label", "file", "page", "sheet", *_FILE_KEYS}
_LIGHTRAGS_BOOKKEEPING = ("entity_id", "source_id", "created_at", "truncate", "weight")


@dataclass(frozen=True)
class Place:
    files: tuple[str, ...]
    page: int | None
    sheet: str | None


@dataclass(frozen=True)
class GraphNode(Place):
    label: str
    details: dict[str, str]  # in full, to be searched

    @property
    def type(self) -> str | None:
        return _first(self.details, "type", "kind", "entity_type")

    def shown(self) -> dict[str, Any]:
        details = {key: _cut(value, key == "description") for key, value in self.details.items()}
        return vars(self) | {"details": details}


@dataclass(frozen=True)
class Edge(Place):
    """Two edges between the same nodes are one only if they also say and cite the same."""

    source: str
    relation: str
    target: str
    about: str

    @property
    def ends(self) -> tuple[str, str]:
        return self.source, self.target

    @cached_property
    def folded(self) -> str:
        return f"{self.relation} {self.about}".casefold()

    def shown(self) -> dict[str, Any]:
        return asdict(self) | {"about": _cut(self.about, is_description=True)}


class PartMaker:
    """Makes the parts of one graph file."""

    def __init__(self, sources: list[str], names: RawNames) -> None:
        self._names = names
        # If several sources are declared, there is no telling which one a node came from.
        self._default_files = tuple(sources) if len(sources) == 1 else ()

    def node(self, attributes: Attributes) -> GraphNode:
        label = _first(attributes, "label", "name", "id") or ""
        return GraphNode(*self._place(attributes, self._default_files), label, _details(attributes))

    def edge(self, attributes: Attributes) -> Edge:
        named_by = next((key for key in _RELATION_KEYS if parse_name(attributes.get(key))), "")
        details = _details(attributes, "source", "target", "key", named_by)
        about = [details.pop("description", ""), ", ".join(f"{key}={text}" for key, text in details.items())]
        return Edge(
            *self._place(attributes, ()),
            source=str(attributes["source"]),
            relation=_first(attributes, named_by) or "linked",
            target=str(attributes["target"]),
            about=" ".join(filter(None, about)),
        )

    def _place(
        self, attributes: Attributes, default: tuple[str, ...]
    ) -> tuple[tuple[str, ...], int | None, str | None]:
        files = _names_in(attributes.get("file"))
        if not files:
            said = [name for key in _FILE_KEYS for name in _names_in(attributes.get(key))]
            found = list(filter(None, map(self._names.resolve, said)))
            files = found or list(default) or [name for name in said if name != "unknown_source"]
        paths = tuple(dict.fromkeys(map(workspace_path, files)))
        return paths, parse_page(attributes.get("page")), parse_name(attributes.get("sheet"))


def _names_in(value: Any) -> list[str]:
    values = value if isinstance(value, list) else str(value or "").split(_SEPARATOR)
    return [name for name in map(parse_name, values) if name]


def _plain(value: Any) -> str:
    return " ".join(str(value).replace(_SEPARATOR, " ").split())


def _first(attributes: Attributes, *keys: str) -> str | None:
    value = next((attributes[key] for key in keys if parse_name(attributes.get(key))), None)
    return None if value is None else _plain(value)[:MAX_LABEL_CHARS]


def _details(attributes: Attributes, *skipped: str) -> dict[str, str]:
    """Keep some plain attributes, and always the description."""
    if "source_id" in attributes and "description" in attributes:
        skipped += _LIGHTRAGS_BOOKKEEPING
    details = {
        str(key)[:40]: text
        for key, value in attributes.items()
        if key not in _NOT_DETAILS and key not in skipped and isinstance(value, str | int | float)
        if (text := _plain(value))
    }
    kept = sorted(details, key=lambda key: key != "description")[:MAX_DETAILS]
    return {key: text for key, text in details.items() if key in kept}


def _cut(text: str, is_description: bool) -> str:
    return text[: MAX_DESCRIPTION_CHARS if is_description else MAX_LABEL_CHARS]
