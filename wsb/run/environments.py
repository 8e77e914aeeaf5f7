"""Resolve and install a Builder's own dependencies with uv, and keep both in the cache folder.

Only wheels are unpacked, and no Python on the host has them on its path, so none of their code runs here.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wsb.protocol.digests import key_of
from wsb.protocol.errors import DownloadError, InputError, WsbError
from wsb.run.host_packages import DISTRIBUTION, lend, lendable, needs_of
from wsb.util.files import cache_folder, remove_partials, replacing, write_atomically
from wsb.util.progress import SECONDS_BETWEEN_LINES, log

# What `wsb.UnitSpec` needs.
_PYDANTIC = "pydantic>=2,<3"
_PINNED = re.compile(r"[a-z0-9][a-z0-9-]*==[0-9][0-9a-z.!+]*")
_FIRST_WORDS = re.compile(r"^[^\s#-]\S*", re.MULTILINE)
# The user's setting may be symbolic links, which would lead nowhere in a sandbox.
_INSTALL = ("install", "--no-deps", "--no-compile-bytecode", "--link-mode=hardlink")
_WHEELS_ONLY = ("--no-build", "--no-sources", "--no-python-downloads", "--color=never")
# How uv words an index that is out of reach, failing or busy, or that refuses the host's login.
_INDEX_IS_DOWN = re.compile(
    r"error sending request|error decoding response body|network timeout|HTTP status server error"
    r"|\((401 Unauthorized|408 Request Timeout|429 Too Many Requests)\)"
)
_CODE = re.compile(r"\.(pyi?|h|hpp|cuh|a|dylib|so[.\d]*)$")
# The second is how a path that is long, or has a space, is written.
_PYTHON_SHEBANG = re.compile(rb"#!\S*python[\d.]*\n|#!/bin/sh\n'''exec' .*\n' '''\n")


def environments_folder() -> Path:
    return cache_folder().absolute() / "environments"


def resolve(dependencies: Sequence[str], builder: str) -> tuple[str, ...]:
    """Choose a version of every package that is needed. The first answer is kept, so a pin does not drift."""
    # Whatever asks for wsb's libraries follows them when they are upgraded, since it reads what they write.
    hosts = needs_of(DISTRIBUTION).versions if DISTRIBUTION in dependencies else {}
    folder = _folder_for("versions", [*dependencies, *_pinned(hosts)])
    kept = folder / "requirements.txt"
    if not kept.exists():
        with _lock(folder):
            if not kept.exists():
                log.info("Resolving the dependencies of %s", builder)
                write_atomically(kept, "\n".join(_compile(dependencies, builder)).encode())
    return tuple(kept.read_text().split())


def install(requirements: Sequence[str], builder: str) -> Path:
    """Return a folder with exactly these packages. It is made the first time."""
    folder = _folder_for("packages", requirements)
    packages = folder / "site"
    if packages.is_dir():
        return packages
    _check_pinned(requirements, builder)  # they may come from a store that someone else wrote
    with _lock(folder):
        if not packages.is_dir():
            log.info("Installing the packages of %s (%d) into %s", builder, len(requirements), folder)
            remove_partials(folder)
            with replacing(packages) as partial:
                _unpack(requirements, partial, builder)
    return packages


def remove_half_made() -> list[Path]:
    """Remove what killed commands left, and nothing that a live one is installing."""
    removed = []
    for folder in environments_folder().glob("*/"):
        with suppress(Timeout), FileLock(folder / "lock", timeout=0):
            removed += remove_partials(folder)
    return removed


def _folder_for(kind: str, requirements: Sequence[str]) -> Path:
    python = [sysconfig.get_config_var("SOABI"), sysconfig.get_platform()]
    return environments_folder() / f"{kind}-{key_of(python, requirements)}"


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another command, which is making %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _pinned(versions: Mapping[str, str]) -> list[str]:
    return sorted(f"{name}=={version}" for name, version in versions.items())


def _check_pinned(requirements: Sequence[str], builder: str) -> None:
    if odd := next((each for each in requirements if not _PINNED.fullmatch(each)), None):
        raise InputError(f"{builder} needs {odd!r}, which is not a version of a package from an index.")


def _compile(dependencies: Sequence[str], builder: str) -> list[str]:
    """Let uv resolve the Builder's packages, and add from the host whatever else wsb needs beside them."""
    root = DISTRIBUTION if DISTRIBUTION in dependencies else _PYDANTIC
    needs = needs_of(root)
    lists = {
        "wanted": dependencies,
        "--constraints": sorted(needs.bounds),
        "--excludes": [DISTRIBUTION],
        "--output-file": _pinned(needs.versions),  # uv prefers the versions that it finds there
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in lists.items():
            Path(folder, name).write_text("\n".join(lines))
        wanted, *options = lists
        arguments = ["compile", f"{folder}/{wanted}", *(f"{name}={folder}/{name}" for name in options)]
        chosen = _FIRST_WORDS.findall(_uv(arguments, f"Resolving the dependencies of {builder}"))
    _check_pinned(chosen, builder)
    rest = needs_of(root, without={each.partition("==")[0] for each in chosen})
    return sorted([*chosen, *_pinned(rest.versions)])


def _unpack(requirements: Sequence[str], folder: Path, builder: str) -> None:
    folder.mkdir()
    lent = lendable(requirements)
    if downloaded := [each for each in requirements if each not in lent]:
        _uv([*_INSTALL, f"--target={folder}", *downloaded], f"Installing the packages of {builder}")
    for requirement in lent:
        lend(requirement, folder)
    _copy_data_files(folder)
    for script in folder.glob("bin/*"):
        _point_at_the_jobs_python(script)
    # A job can write no bytecode. A file that does not compile is left for it to complain of.
    tests = f"{re.escape(folder.name)}/.*/tests/"
    compileall = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", "-j0", "-x", tests, str(folder)]
    _run(compileall, f"Compiling the packages of {builder}")
    # A sandbox's user is not the one who installed them.
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)


def _copy_data_files(folder: Path) -> None:
    """Code is linked, to save gigabytes. Data is not, since NLTK refuses to read a file with two names."""
    for path in list(folder.rglob("*")):
        if path.is_file() and not _CODE.search(path.name) and path.stat().st_nlink > 1:
            with replacing(path) as copy:
                shutil.copy(path, copy)


def _point_at_the_jobs_python(script: Path) -> None:
    if script.is_file() and (shebang := _PYTHON_SHEBANG.match(content := script.read_bytes())):
        write_atomically(script, b"#!/usr/bin/env python\n" + content[shebang.end() :], mode=0o755)


def _uv(arguments: Sequence[str], doing: str) -> str:
    from uv import find_uv_bin

    try:
        program = find_uv_bin()
    except FileNotFoundError:
        raise WsbError("The program uv, which comes with wsb, is missing. Install wsb again.") from None
    done = _run([program, "pip", *arguments, *_WHEELS_ONLY, f"--python={sys.executable}"], doing)
    if done.returncode:
        kind = DownloadError if _INDEX_IS_DOWN.search(done.stderr) else InputError
        raise kind(f"{doing} failed. uv says:\n{done.stderr.strip()}")
    return done.stdout


def _run(command: Sequence[str], doing: str) -> subprocess.CompletedProcess[str]:
    """Run a program in /, since uv takes settings from the folder that it is in and from those above it."""
    started, pipe = time.monotonic(), subprocess.PIPE
    with subprocess.Popen(
        command, cwd="/", stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True, errors="replace"
    ) as process:
        try:
            while True:
                try:
                    printed = process.communicate(timeout=SECONDS_BETWEEN_LINES)
                    return subprocess.CompletedProcess(command, process.returncode, *printed)
                except subprocess.TimeoutExpired:
                    log.info("%s: %.0f s so far", doing, time.monotonic() - started)
        finally:
            process.kill()
