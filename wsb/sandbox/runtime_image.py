"""The image in which Python jobs run where this machine's Python cannot be mounted, as on macOS."""

import functools
import hashlib
import io
import os
import re
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

from docker.errors import ImageNotFound
from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wsb.protocol.errors import HostError
from wsb.sandbox.daemon import client, explained
from wsb.sandbox.engine import engine
from wsb.sandbox.runtime import PACKAGE
from wsb.util.progress import activity, log

REPOSITORY = "wsb-runtime"
_DISTRIBUTION = "worksurface-build"
# The packages come first, so that a change of wsb's code alone installs nothing.
_DOCKERFILE = """\
FROM {base}
COPY requirements.txt constraints.txt /opt/wsb/
RUN python -m pip install --no-cache-dir -r /opt/wsb/requirements.txt -c /opt/wsb/constraints.txt
COPY wsb /opt/wsb/wsb
RUN echo /opt/wsb > "$(python -c 'import site; print(site.getsitepackages()[0])')/wsb.pth" \\
    && python -m compileall -q /opt/wsb/wsb && chmod -R a+rX /opt/wsb
"""


def named_image() -> str | None:
    return os.environ.get("WSB_RUNTIME_IMAGE") or None


def runtime_image() -> str | None:
    """Name the image for Python jobs, built or not; None where the host's own Python can be mounted."""
    if named_image() or engine().shares_our_kernel:
        return named_image()
    return f"{REPOSITORY}:{hashlib.sha256(_build_context(_base())).hexdigest()[:16]}"


def built_runtime_image() -> str | None:
    """The same, after building it if this version of the code has none yet."""
    image = runtime_image()
    if image and not named_image() and not _exists(image):
        with FileLock(Path(tempfile.gettempdir(), f"{REPOSITORY}-{os.getuid()}.lock")):
            if not _exists(image):
                _build(image)
    return image


def _base() -> str:
    return os.environ.get("WSB_BASE_IMAGE") or f"python:3.{sys.version_info.minor}-slim"


def _exists(image: str) -> bool:
    try:
        client().inspect_image(image)
    except ImageNotFound:
        return False
    return True


def _build(image: str) -> None:
    log.info("%s cannot use this machine's Python. Building %s from %s, once.", engine(), image, _base())
    context, pips_error = io.BytesIO(_build_context(_base())), ""
    # Its steps are not counted: one takes nearly all the time, so an estimate from them would mislead.
    with activity(f"Building {image}"), explained(f"build {image} from {_base()}", HostError):
        replies = client().build(
            fileobj=context, custom_context=True, tag=image, rm=True, forcerm=True, decode=True
        )
        for reply in replies:
            if error := re.search(r"ERROR: ([^\n\x1b]*)", reply.get("stream", "")):
                pips_error = pips_error or error[1]
            if "error" in reply:
                raise HostError(
                    f"The image for Python jobs could not be built: {pips_error or reply['error'].strip()}. "
                    f"The engine must be able to get {_base()}, and pip its packages. "
                    "WSB_BASE_IMAGE names another image to start from."
                )


@functools.cache
def _build_context(base: str) -> bytes:
    """Pack the installed wsb, with the versions of its dependencies that are installed beside it.

    `datasets` is left out, since it holds the demo's questions.
    """
    files = {
        "Dockerfile": _DOCKERFILE.format(base=base).encode(),
        "requirements.txt": "\n".join(map(str, _requirements(_DISTRIBUTION))).encode(),
        "constraints.txt": "\n".join(_installed_versions()).encode(),
    }
    for path in sorted(PACKAGE.rglob("*")):
        parts = path.relative_to(PACKAGE).parts
        is_clutter = any(part.startswith(".") or part == "__pycache__" for part in parts)
        if path.is_file() and parts[0] != "datasets" and not is_clutter:
            files["/".join(("wsb", *parts))] = path.read_bytes()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def _requirements(distribution: str, extra: str = "") -> list[Requirement]:
    every = map(Requirement, metadata.requires(distribution) or ())
    return [each for each in every if not each.marker or each.marker.evaluate({"extra": extra})]


def _installed_versions() -> list[str]:
    reached: set[tuple[str, str]] = set()
    pending = _requirements(_DISTRIBUTION)
    while pending:
        requirement = pending.pop()
        for needed in {(canonicalize_name(requirement.name), extra) for extra in ("", *requirement.extras)}:
            if needed not in reached:
                reached.add(needed)
                pending += _requirements(*needed)
    return sorted({f"{name}=={metadata.version(name).partition('+')[0]}" for name, _ in reached})
