"""Read the datasets, queries and validators in a checkout of DAB."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from wsb.datasets.walk import refuse_lfs_pointer
from wsb.protocol.errors import InputError
from wsb.protocol.questions import Gold
from wsb.readers.text import read_text

CONFIG = "db_config.yaml"

_SCAFFOLD_IMPORT = re.compile(r"\b(common_scaffold(?:\.\w+)*)(?:\s+import\s+(\w+))?")
_LEVENSHTEIN = {
    "common_scaffold/validate/levenshtein.py": (
        "from rapidfuzz.distance.Levenshtein import distance as levenshtein\n"
    )
}


@dataclass(frozen=True)
class DabQuery:
    folder: Path

    @property
    def dataset(self) -> str:
        return dataset_name(self.folder.parent)

    @property
    def number(self) -> int:
        return int(self.folder.name.removeprefix("query"))

    @property
    def id(self) -> str:
        return query_id(self.dataset, self.number)

    def text(self) -> str:
        path = self.folder / "query.json"
        try:
            given = json.loads(text_of(path), strict=False)
        except json.JSONDecodeError as error:
            raise InputError(f"{path} is not JSON: {error}.") from None
        text = given.get("query") if isinstance(given, dict) else given
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'{path} holds no query. It should be a string, or {{"query": "..."}}.')
        return text.strip()

    def gold(self) -> Gold:
        """Read the query's gold, with its validator's code, so that it can be scored without the checkout."""
        script, truth = self.folder / "validate.py", self.folder / "ground_truth.csv"
        validator = text_of(script) if script.exists() else None
        answer = text_of(truth) if truth.exists() else ""
        details: dict[str, JsonValue] = {"query": self.number}
        if validator is None:
            return Gold(id=self.id, answer=answer.strip(), details=details)
        if modules := _scaffold_modules(validator, self.folder.parents[1]):
            details["modules"] = dict(modules)
        return Gold(id=self.id, answer=answer, answer_type="freeform", validator=validator, details=details)


def query_id(dataset: str, number: int) -> str:
    return f"{dataset.lower()}_q{number}"


def dataset_name(folder: Path) -> str:
    return folder.name.removeprefix("query_")


def dataset_folders(root: Path) -> list[Path]:
    """List a checkout's dataset folders. `root` may also be one such folder."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give a checkout of DAB, or one query_<dataset> in it.")
    root = root.resolve()
    folders = [root] if _is_dataset(root) else list(filter(_is_dataset, root.glob("query_*")))
    if not folders:
        raise InputError(f"{root} holds no query_<dataset> folder with queries. Give a checkout of DAB.")
    return sorted(folders, key=lambda folder: folder.name.lower())


def queries_in(dataset: Path) -> list[DabQuery]:
    folders = (path for path in dataset.glob("query*") if re.fullmatch("query[0-9]+", path.name))
    return sorted((DabQuery(folder) for folder in folders if folder.is_dir()), key=lambda query: query.number)


def first_bytes(path: Path) -> bytes:
    """Read the start of a file, refusing one that is missing or is a Git LFS pointer."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Fetch it, or give the folder of another dataset.")
    refuse_lfs_pointer(path)
    with path.open("rb") as stream:
        return stream.read(512)


def text_of(path: Path) -> str:
    first_bytes(path)
    try:
        return read_text(path)
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}.") from None


def _is_dataset(folder: Path) -> bool:
    return (folder / CONFIG).exists() or bool(queries_in(folder))


def _scaffold_modules(validator: str, root: Path) -> dict[str, str]:
    """Collect the checkout's modules that a validator imports, and their siblings, which those may import."""
    modules: dict[str, str] = {}
    for dotted, name in _SCAFFOLD_IMPORT.findall(validator):
        imported = root.joinpath(*dotted.split("."), name)
        package = next(path for path in (imported, *imported.parents) if path.is_dir())
        files = sorted(package.glob("*.py")) if package != root else []
        modules = (
            _LEVENSHTEIN | modules | {file.relative_to(root).as_posix(): text_of(file) for file in files}
        )
    return modules
