"""What is installed beside wsb: the packages that a Builder's own environment may borrow from there."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

DISTRIBUTION = "worksurface-build"


@dataclass(frozen=True)
class Needs:
    """All that some installed packages need, directly or not."""

    versions: dict[str, str]  # as installed
    bounds: set[str]  # the versions that would do as well


def requirements_of(name: str, extras: Iterable[str] = ()) -> list[Requirement]:
    """List what an installed package asks for on this machine."""
    listed = map(Requirement, metadata.requires(name) or ())
    environments = [{"extra": extra} for extra in ("", *extras)]
    return [each for each in listed if not each.marker or any(map(each.marker.evaluate, environments))]


def needs_of(root: str, without: Collection[str] = ()) -> Needs:
    """Follow an installed package's requirements, but not those of the packages `without`."""
    needs, pending, seen = Needs({}, set()), [Requirement(root)], set()
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        # An exact version binds two packages that come together, as pydantic and its core do.
        if wanted.specifier and "==" not in str(wanted.specifier):
            needs.bounds.add(f"{name}{wanted.specifier}")
        if name not in without and (key := (name, frozenset(wanted.extras))) not in seen:
            seen.add(key)
            with suppress(metadata.PackageNotFoundError):
                needs.versions[name] = metadata.version(name)
                pending += requirements_of(name, wanted.extras)
    needs.versions.pop(DISTRIBUTION, None)  # a job always has the running wsb
    return needs


def lendable(requirements: Iterable[str]) -> list[str]:
    """Pick each `name==version` that wsb itself needs and has, so that it need not be downloaded."""
    versions = needs_of(DISTRIBUTION).versions
    same = {f"{name}=={version}": name for name, version in versions.items()}
    return [each for each in requirements if each in same and _is_a_whole_wheel(same[each])]


def lend(requirement: str, folder: Path) -> None:
    """Put an installed package's modules into `folder`."""
    for file in metadata.files(requirement.partition("==")[0]) or ():
        source, target = Path(file.locate()).resolve(), folder / file
        if ".." in file.parts[:1] and file.parent.name == "bin":
            target = folder / "bin" / file.name
        elif {"..", "__pycache__"} & set(file.parts):
            continue
        if source.is_file() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            _link_or_copy(source, target)


def modules_installed_from_source(folders: Iterable[Path]) -> Iterator[str]:
    """List the top-level modules that came from a path or a URL, whose code can change under one version."""
    for origin in (path for folder in folders for path in folder.glob("*.dist-info/direct_url.json")):
        package = metadata.Distribution.at(origin.parent)
        if (package.read_text("INSTALLER") or "").strip() != "conda":  # which names its own build folder
            tops = (file.parts[0] for file in package.files or () if file.suffix == ".py")
            yield from {top.removesuffix(".py") for top in tops} - {"wsb"}


def _is_a_whole_wheel(name: str) -> bool:
    package = metadata.distribution(name)
    return bool(package.read_text("RECORD")) and not package.read_text("direct_url.json")


def _link_or_copy(source: Path, target: Path) -> None:
    # A link shares its mode, which must not change on the host's own file.
    if source.stat().st_mode & stat.S_IROTH:
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy(source, target)
