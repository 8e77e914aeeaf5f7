"""Read hypotheses from files: an edited copy of the workflow, or a list of edits in YAML."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import yaml

from wsb.experiment.edits import Addition, Replacement, Rewrite
from wsb.experiment.restaging import Restaging, Setting
from wsb.experiment.wording import FAILURE_CLASSES
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.readers.text import decode
from wsb.workflows.file import MAX_BYTES, load_workflow
from wsb.workflows.workflow import Workflow

LIST_SUFFIXES = (".yaml", ".yml", ".json")
KEYS = ("name", "why", "targets", "stage", "add", "replace", "with", "before", "after", "set", "remove")

Edit = Addition | Replacement | Rewrite | Restaging


@dataclass(frozen=True)
class Hypothesis:
    name: str
    edit: Edit
    why: str = ""
    targets: str = ""  # the failure class that it aims at
    proposed: bool = False

    @property
    def key(self) -> str:
        return key_of(*astuple(self.edit))


class _Loader(yaml.BaseLoader):  # type: ignore[misc]
    """A YAML loader that keeps every value as text, so `with: no` stays a word, and refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` stands twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_hypotheses(paths: Sequence[Path], baseline: Workflow) -> list[Hypothesis]:
    """Read hypotheses in the order given. A folder's files are read in the order of their names."""
    by_key: dict[str, Hypothesis] = {}
    for file in dict.fromkeys(file for path in paths for file in _files(path.expanduser())):
        for hypothesis in _read(file, baseline):
            first = by_key.setdefault(hypothesis.key, hypothesis)
            if first is not hypothesis:
                raise InputError(f"The hypotheses {first.name} and {hypothesis.name} make the same change.")
    return list(by_key.values())


def hypothesis_of(entry: object, default_name: str) -> Hypothesis:
    """Make a hypothesis from one entry of a list, or from a model's proposal."""
    fields, settings = _fields(entry)
    targets = fields.get("targets", "").casefold().replace(" ", "_").replace("-", "_")
    if targets and targets not in FAILURE_CLASSES:
        raise InputError(f"`targets` must be one of: {', '.join(FAILURE_CLASSES)}.")
    edit = _restaging(fields, settings) or _edit(fields)
    return Hypothesis(fields.get("name") or default_name, edit, fields.get("why", ""), targets)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() in (".md", *LIST_SUFFIXES))
    if not files:
        raise InputError(f"The folder {path} holds no hypothesis: no .md, .yaml or .json file.")
    return [file for file in files if not file.name.startswith(".")]


def _read(file: Path, baseline: Workflow) -> list[Hypothesis]:
    if file.suffix.lower() not in LIST_SUFFIXES:
        copy = load_workflow(file)
        return [Hypothesis(copy.name, Rewrite(baseline.text, copy.text))]
    hypotheses = []
    for number, entry in enumerate(_entries(file), 1):
        try:
            hypotheses.append(hypothesis_of(entry, f"{file.stem}-{number}"))
        except InputError as error:
            raise InputError(f"{file}, hypothesis {number}: {error}") from None
    return hypotheses


def _entries(file: Path) -> list[object]:
    if not file.is_file():
        raise InputError(f"There is no file of hypotheses at {file}.")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over {MAX_BYTES:,} bytes. Split it into several files.")
    try:
        entries = yaml.load(decode(file.read_bytes()), Loader=_Loader)
    except (yaml.YAMLError, RecursionError, InputError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}, line {mark.line + 1}" if mark else file
        raise InputError(
            f"{place}: This is not valid YAML: {getattr(error, 'problem', error)}. "
            "Start each hypothesis with a dash, and put quotes around text that holds a colon."
        ) from None
    if isinstance(entries, dict):
        entries = entries.get("hypotheses", [entries])
    if not (isinstance(entries, list) and entries):
        raise InputError(f"{file} holds no list of hypotheses, each with a name, a stage and text to add.")
    return entries


def _fields(entry: object) -> tuple[dict[str, str], dict[str, Setting]]:
    """Give an entry's texts, and the settings under its `set`."""
    if not isinstance(entry, Mapping):
        raise InputError(f"A hypothesis is a set of keys, from: {', '.join(KEYS)}.")
    fields, settings = {}, {}
    for given, value in entry.items():
        key = str(given).strip().casefold()
        if key not in KEYS:
            raise InputError(f"Unknown key {given}. The keys are: {', '.join(KEYS)}.")
        if key == "set":
            settings = _settings(value)
        elif isinstance(value, list | dict):
            raise InputError(f"`{key}` takes one text, as a hypothesis changes one thing.")
        elif value is not None:
            fields[key] = str(value).strip()
    return fields, settings


def _settings(given: object) -> dict[str, Setting]:
    if not isinstance(given, Mapping | None):
        raise InputError("`set` takes a stage's settings and their values, such as {steps: 16}.")
    settings = {}
    for key, value in (given or {}).items():
        name = str(key).strip().casefold().replace("_", "-")
        text = "" if value is None else str(value).strip()
        text = text if name == "model" else text.casefold()
        settings[name] = tuple(map(str, value)) if isinstance(value, list) else text
    if "name" in settings:
        raise InputError("A stage cannot be renamed.")
    return settings


def _restaging(fields: Mapping[str, str], settings: Mapping[str, Setting]) -> Restaging | None:
    stage, before, after = (_stage_name(fields, key) for key in ("stage", "before", "after"))
    remove, section = fields.get("remove", "").casefold(), fields.get("add", "")
    if remove not in ("", "true", "yes", "false", "no"):
        raise InputError("`remove` is true or false. Name the stage under `stage`.")
    edit = Restaging(stage, tuple(settings.items()), before, after, section, remove in ("true", "yes"))
    if not (settings or before or after or edit.remove):
        return None
    if not stage:
        raise InputError("`before`, `after`, `set` and `remove` need the `stage` that they are about.")
    if section and not (before or after):
        raise InputError("Place a new stage with `before` or `after`. For an old one, give `add` or `set`.")
    if sum(map(bool, (before, after, edit.remove))) > 1 or fields.get("replace"):
        raise InputError("Give only one of `before`, `after`, `remove` and `replace`.")
    return edit


def _stage_name(fields: Mapping[str, str], key: str) -> str:
    return fields.get(key, "").strip("`").casefold()


def _edit(fields: Mapping[str, str]) -> Edit:
    stage = _stage_name(fields, "stage")
    add, old = fields.get("add"), fields.get("replace")
    if add and not (old or fields.get("with")):
        return Addition(stage, add)
    if old and not add and "with" in fields:
        return Replacement(stage, old, fields["with"])
    raise InputError("Give either `add`, or `replace` and `with`, as a hypothesis changes one thing.")
