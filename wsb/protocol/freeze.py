"""Fix a folder's content with SHA-256, and say later what changed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wsb.protocol.builds import Freeze
from wsb.protocol.digests import sha256, sha256_file
from wsb.protocol.errors import ArtifactError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.protocol.units import HashedFile

DEEPEST_FOLDER = 64
# Below this, handing files to threads costs more than hashing them.
BATCH_BYTES = 4 * 2**20


def freeze(root: Path) -> Freeze:
    """Hash every file under `root`. Anything but a readable, regular file is refused by name."""
    files, problems = _hash_tree(root)
    if problems:
        path, problem = min(problems.items())
        raise ArtifactError(f"{ascii(path)[1:-1]} {problem}; only readable, regular files can be frozen")
    return Freeze(digest=digest_of(files), files=tuple(files))


def changes(root: Path, frozen: Sequence[HashedFile]) -> list[str]:
    """List each file that is changed, missing or added."""
    files, problems = _hash_tree(root) if root.is_dir() else ([], {})
    found = {file.path: file.sha256 for file in files} | problems
    expected = {file.path: file.sha256 for file in frozen}
    lines = []
    for path in sorted(found.keys() | expected.keys()):
        if path not in found:
            lines.append(f"missing: {path}")
        elif path not in expected:
            lines.append(f"added: {path.encode(errors='replace').decode()}")
        elif found[path] != expected[path]:
            lines.append(f"changed: {path}")
    return lines


def manifest_of(files: Iterable[HashedFile]) -> bytes:
    """Write the lines that `sha256sum` prints, sorted by the bytes of each path."""
    lines = []
    for file in in_manifest_order(files):
        escaped = file.path.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        marker = "\\" if escaped != file.path else ""
        lines.append(f"{marker}{file.sha256}  {escaped}\n")
    return "".join(lines).encode()


def digest_of(files: Iterable[HashedFile]) -> str:
    return sha256(manifest_of(files))


def in_manifest_order(files: Iterable[HashedFile]) -> list[HashedFile]:
    return sorted(files, key=lambda file: file.path.encode())


def _hash_tree(root: Path) -> tuple[list[HashedFile], dict[str, str]]:
    """Hash the regular files, and say what is wrong with everything else."""
    problems: dict[str, str] = {}
    sizes = dict(_walk(root, "", problems))

    def hash_batch(paths: list[str]) -> list[HashedFile]:
        hashed = []
        for path in paths:
            try:
                hashed.append(HashedFile(path=path, sha256=sha256_file(root / path), size=sizes[path]))
            except OSError as error:
                raise_if_host_fault(error)
                problems[path] = f"cannot be read ({error.strerror})"
        return hashed

    batches = list(_batches(sizes))
    if len(batches) == 1:
        return in_manifest_order(hash_batch(batches[0])), problems
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return in_manifest_order(file for batch in pool.map(hash_batch, batches) for file in batch), problems


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    """Group the files, largest first, so that no thread is left alone with a big file at the end."""
    batch: list[str] = []
    batch_bytes = 0
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        batch.append(path)
        batch_bytes += sizes[path]
        if batch_bytes >= BATCH_BYTES:
            yield batch
            batch, batch_bytes = [], 0
    yield batch


def _walk(root: Path, prefix: str, problems: dict[str, str]) -> Iterator[tuple[str, int]]:
    try:
        with os.scandir(root / prefix) as listing:
            entries = [(entry, entry.stat(follow_symlinks=False).st_size) for entry in listing]
    except OSError as error:
        raise_if_host_fault(error)
        problems[prefix or "."] = f"cannot be read ({error.strerror})"
        return
    for entry, size in entries:
        path = prefix + entry.name
        if entry.name.encode(errors="replace").decode() != entry.name:
            problems[path] = "has a name that is not UTF-8"
        elif entry.is_symlink():
            problems[path] = "is a symlink"
        elif entry.is_file():
            yield path, size
        elif not entry.is_dir():
            problems[path] = "is a device, pipe or socket"
        elif path.count("/") >= DEEPEST_FOLDER:
            problems[path] = f"lies more than {DEEPEST_FOLDER} folders deep"
        else:
            yield from _walk(root, f"{path}/", problems)
