"""Read a workflow's front matter. It is read as YAML nodes, so that each value keeps its line number."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from wsb.surface.tool_specs import CATALOGUE
from wsb.util.text import printable
from wsb.workflows import ignored
from wsb.workflows.ignored import INSTEAD_OF, MODEL_FAMILIES, IgnoredKey
from wsb.workflows.prose import NumberedLine

MAX_STAGES = 20
MAX_CYCLES = 10
MAX_STEPS = 1000
MAX_TOKENS = 100_000_000
MAX_MODEL_CHARS = 200

# `python` is offered only on units that allow it.
TOOLS = (*(tool.name for tool in CATALOGUE), "python")

DEFAULT_KEYS = ("model", "tools", "steps", "max-tokens", "max-cycles")

_MODEL_NAME = re.compile(rf"(?!.*://)[\w.:/@+\[\]-]{{1,{MAX_MODEL_CHARS}}}", re.ASCII)
_FIRST_LINE = 2  # of the YAML, after the opening dashes
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass
class YamlEntry:
    """A state or a transition. `lines` holds the line of each value."""

    line: int
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)


@dataclass
class FrontMatter:
    states: list[YamlEntry] = field(default_factory=list)
    transitions: list[YamlEntry] = field(default_factory=list)
    problems: list[NumberedLine] = field(default_factory=list)
    ignored: list[IgnoredKey] = field(default_factory=list)


ValueReaders = dict[str, Callable[[yaml.Node], Any]]


def read_front_matter(text: str) -> FrontMatter:
    front = FrontMatter()
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it cannot be read"
        front.problems.append((mark.line + _FIRST_LINE if mark else 1, f"This is not valid YAML: {problem}."))
        return front
    stages = _stages(root, front)
    if stages is None:
        front.problems.append((1, "The front matter has no stages.states list."))
        return front
    parts = _entry(stages, {"defaults": _node, "states": _items, "transitions": _items}, front)
    defaults = YamlEntry(parts.line)
    if "defaults" in parts.values:
        readers = {key: _STATE_READERS[key] for key in (*DEFAULT_KEYS, *INSTEAD_OF)}
        defaults = _entry(parts.values["defaults"], readers, front)
        _take_ignored(defaults, front)
    for node in parts.values.get("states", ()):
        state = _entry(node, _STATE_READERS, front, needed=["name"])
        _take_ignored(state, front)
        if "name" in state.values:
            front.states.append(YamlEntry(state.line, defaults.values | state.values, state.lines))
    for node in parts.values.get("transitions", ()):
        readers = {"from": _name, "to": _name, "label": _node}
        front.transitions.append(_entry(node, readers, front, needed=["from", "to"]))
        _take_ignored(front.transitions[-1], front)
    if not front.states and not front.problems:
        front.problems.append((parts.line, "stages.states lists no stage."))
    if len(front.states) > MAX_STAGES:
        front.problems.append((front.states[MAX_STAGES].line, f"A workflow has at most {MAX_STAGES} stages."))
        front.states.clear()
    return front


def standard_key(key: str) -> str:
    return key.casefold().replace("_", "-")


def suggest(word: str, choices: Iterable[str]) -> str:
    """Suggest what to write in place of an unknown word."""
    options = list(choices)
    close = difflib.get_close_matches(word, options, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(options)}."


def _stages(root: yaml.Node | None, front: FrontMatter) -> yaml.Node | None:
    """Find `stages`. The other top-level keys describe the workflow to Spacedock."""
    stages = None
    for key_node, value in _pairs(root):
        key = standard_key(key_node.value)
        if key == "stages" and stages is None:
            stages = value
        elif not ignored.is_kept_anyway(key, _word(value)):
            instead = ignored.NOT_A_STAGE if key in DEFAULT_KEYS else INSTEAD_OF.get(key, ignored.DESCRIBES)
            instead = "only the first is read" if key == "stages" else instead
            front.ignored.append(IgnoredKey.at(_line(key_node), key, instead))
    return stages


def _take_ignored(entry: YamlEntry, front: FrontMatter) -> None:
    """Note each key that changes nothing, and drop a model that is not to be called."""
    for key in entry.values:
        if instead := _instead_of(key, entry.values):
            front.ignored.append(IgnoredKey.at(entry.lines[key], key, instead))
    if _is_inexact(entry.values.get("model")):
        entry.values["model"] = None


def _instead_of(key: str, values: dict[str, Any]) -> str | None:
    if key in INSTEAD_OF:
        return None if ignored.is_kept_anyway(key, values[key]) else INSTEAD_OF[key]
    if values.get("terminal") and key not in ("name", "initial", "terminal"):
        return ignored.TERMINAL
    if key == "model" and _is_inexact(values[key]):
        return ignored.NO_EXACT_MODEL.format(name=printable(values[key][:MAX_MODEL_CHARS]))
    if key == "max-cycles" and "name" in values and "feedback-to" not in values:
        return ignored.NO_REVIEWER
    return ignored.LABEL if key == "label" else None


def _is_inexact(model: str | None) -> bool:
    """Whether it is a family, an address or any other text that names no one model."""
    if model is None:
        return False
    return model.casefold().removesuffix("[1m]") in (*MODEL_FAMILIES, *_FLAGS) or not _MODEL_NAME.fullmatch(
        model
    )


def _entry(
    node: yaml.Node, readers: ValueReaders, front: FrontMatter, needed: Iterable[str] = ()
) -> YamlEntry:
    entry = YamlEntry(_line(node))
    if not isinstance(node, yaml.MappingNode):
        front.problems.append((entry.line, f"Expected keys and values, such as {next(iter(readers))}: ..."))
        return entry
    for key_node, value in _pairs(node):
        key, line = standard_key(key_node.value), _line(key_node)
        if key in entry.lines:
            front.problems.append((line, f"{key} is given twice."))
        entry.lines[key] = line
        if key not in readers:
            front.problems.append((line, f"Unknown key {key}. {suggest(key, readers)}"))
            continue
        try:
            entry.values[key] = readers[key](value)
        except ValueError as error:
            front.problems.append((line, f"{key} {error}"))
    front.problems += [(entry.line, f"This entry needs {key}.") for key in needed if key not in entry.lines]
    return entry


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.ScalarNode, yaml.Node]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, yaml.ScalarNode)]


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + _FIRST_LINE


def _node(node: yaml.Node) -> yaml.Node:
    return node


def _items(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode):
        raise ValueError("must be a list.")
    return list(node.value)


def _word(node: yaml.Node) -> str:
    return node.value.strip().casefold() if isinstance(node, yaml.ScalarNode) else ""


def _name(node: yaml.Node) -> str:
    if not re.fullmatch(r"[\w-]+", _word(node)):
        raise ValueError("must be one word of letters, digits, - and _.")
    return _word(node)


def _model(node: yaml.Node) -> str | None:
    """Read a model's name, in which letter case matters. None stands for the model of the command."""
    name: str = node.value.strip() if isinstance(node, yaml.ScalarNode) else "a collection"
    return None if name.casefold() in ("", "~", "null", "none", "inherit", "default") else name


def _flag(node: yaml.Node) -> bool:
    if _word(node) not in _FLAGS:
        raise ValueError("must be true or false.")
    return _FLAGS[_word(node)]


def _words(node: yaml.Node) -> tuple[str, ...]:
    if isinstance(node, yaml.ScalarNode):
        return tuple(_word(node).replace(",", " ").split())
    return tuple(_word(item) for item in _items(node))


def _tools(node: yaml.Node) -> tuple[str, ...]:
    for name in _words(node):
        if name not in TOOLS:
            raise ValueError(f"names the unknown tool {name}. {suggest(name, TOOLS)}")
    return _words(node)


def _count(most: int, why: str = "") -> Callable[[yaml.Node], int]:
    def read(node: yaml.Node) -> int:
        digits = re.sub(r"[_,](?=\d{3})", "", _word(node))
        if not re.fullmatch(r"[0-9]{1,12}", digits) or not 1 <= int(digits) <= most:
            raise ValueError(f"must be a whole number from 1 to {most:,}{why}.")
        return int(digits)

    return read


_STATE_READERS: ValueReaders = {
    "name": _name,
    "initial": _flag,
    "terminal": _flag,
    "feedback-to": _name,
    "max-cycles": _count(MAX_CYCLES, ": a loop needs a bound"),
    "derive-first": _flag,
    "tools": _tools,
    "inputs": _words,
    "outputs": _words,
    "steps": _count(MAX_STEPS),
    "max-tokens": _count(MAX_TOKENS),
    "model": _model,
    **dict.fromkeys(INSTEAD_OF, _word),
}
