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
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout
from packaging.utils import canonicalize_name

from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError, WsbError
from wsb.run.header import DISTRIBUTION, requirements_of
from wsb.util.files import cache_folder, remove_partials, replacing, write_atomically
from wsb.util.progress import SECONDS_BETWEEN_LINES, log

_PINNED = re.compile(r"^[a-z0-9][a-z0-9-]*==[0-9][0-9a-z.!+]*(?=\s|$)", re.MULTILINE)
# The second is how a path that is long, or has a space, is written.
_PYTHON_SHEBANG = re.compile(rb"#!\S*python[\d.]*\n|#!/bin/sh\n'''exec' .*\n' '''\n")


def environments_folder() -> Path:
    return cache_folder().absolute() / "environments"


def resolve(dependencies: Sequence[str], builder: str) -> tuple[str, ...]:
    """Choose a version of every package that is needed. The first answer is kept, so a pin does not drift."""
    folder = _folder_for("versions", dependencies)
    kept = folder / "requirements.txt"
    if not kept.exists():
        with _lock(folder):
            if not kept.exists():
                log.info("Resolving the dependencies of %s", builder)
                write_atomically(kept, "\n".join(_compile(dependencies, builder)).encode())
    return tuple(kept.read_text().split())


def install(requirements: Sequence[str], builder: str) -> Path:
    """Return a folder with exactly these packages, and pydantic. It is made the first time."""
    folder = _folder_for("packages", requirements)
    packages = folder / "site"
    if packages.is_dir():
        return packages
    # They may come from a store that someone else wrote.
    if odd := [each for each in requirements if not _PINNED.fullmatch(each)]:
        raise InputError(f"The requirement {odd[0]!r} of {builder} is not of the form name==version.")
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


def _lock(folder: Path) -> FileLock:
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock")


def _compile(dependencies: Sequence[str], builder: str) -> list[str]:
    # Either the Builder's own pydantic or the host's has to work there.
    bounds = ["pydantic>=2,<3"]
    bounds += [
        f"{each.name}{each.specifier}" for each in requirements_of("pydantic") if "core" not in each.name
    ]
    with tempfile.TemporaryDirectory() as folder:
        lists = {"wanted": dependencies, "needed-by-wsb": bounds, "excluded": [DISTRIBUTION]}
        wanted, constraints, excluded = (_listed(Path(folder, name), each) for name, each in lists.items())
        printed = _uv(
            ["compile", wanted, "--constraints", constraints, "--excludes", excluded],
            doing=f"Resolving the dependencies of {builder}",
        )
    return sorted(_PINNED.findall(printed))


def _unpack(requirements: Sequence[str], folder: Path, builder: str) -> None:
    _uv(
        # Symbolic links into uv's cache would lead nowhere in a sandbox.
        [
            "install",
            "--target",
            folder,
            "--no-deps",
            "--no-compile-bytecode",
            "--link-mode=hardlink",
            *requirements,
        ],
        doing=f"Installing the packages of {builder}",
    )
    if "pydantic" not in (names := {each.partition("==")[0] for each in requirements}):
        _lend("pydantic", folder, names)
    for script in folder.glob("bin/*"):
        _point_at_the_jobs_python(script)
    # A job can write no bytecode. Files that do not compile are left for it to complain of.
    compileall = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", "-j0"]
    _run([*compileall, folder], f"Compiling the packages of {builder}")
    # A sandbox's user is not the one who installed them.
    subprocess.run(["chmod", "-R", "a+rX,go-w", folder], check=True)


def _lend(name: str, folder: Path, present: set[str]) -> None:
    """Copy one of the host's packages and what it needs, so that the index need not have it."""
    present.add(name)
    for file in metadata.files(name) or ():
        if not {"..", "__pycache__"} & set(file.parts) and not (folder / file).exists():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), folder / file)
    for needed in (canonicalize_name(each.name) for each in requirements_of(name)):
        if needed not in present:
            _lend(needed, folder, present)


def _point_at_the_jobs_python(script: Path) -> None:
    if script.is_file() and (shebang := _PYTHON_SHEBANG.match(content := script.read_bytes())):
        write_atomically(script, b"#!/usr/bin/env python\n" + content[shebang.end() :], mode=0o755)


def _listed(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("\n".join(lines))
    return path


def _uv(arguments: Sequence[str | Path], doing: str) -> str:
    from uv import find_uv_bin

    try:
        program = find_uv_bin()
    except FileNotFoundError:
        raise WsbError("The program uv, which comes with wsb, is missing. Install wsb again.") from None
    settings = [
        "--no-build",
        "--no-sources",
        "--python",
        sys.executable,
        "--no-python-downloads",
        "--color=never",
    ]
    done = _run([program, "pip", *arguments, *settings], doing)
    if done.returncode:
        raise InputError(f"{doing} failed. uv says:\n{done.stderr.strip()}")
    return done.stdout


def _run(command: Sequence[str | Path], doing: str) -> subprocess.CompletedProcess[str]:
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
