"""Images for tests. Base images are imported from this machine's own files, so no registry is needed."""

import functools
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import uuid
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement

from tests.support.needs import need_program, need_sandbox
from wsb.protocol.digests import key_of

_UNUSED_IN_STDLIB = re.compile(r"/((site|dist)-packages|test|idlelib|tkinter|config-[^/]*|.*\.opt-.\.pyc)$")
_EXPECTED_BY_WHEELS = ("libdl.so.2", "librt.so.1", "libpthread.so.0", "libutil.so.1", "libstdc++.so.6")


def docker(*arguments, **options):
    need_sandbox("docker")
    done = subprocess.run([need_program("docker"), *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-3000:]
    return done.stdout.decode().strip()


def busybox_image():
    """A shell and the usual small tools."""
    return _imported("busybox", _add_busybox, os.environ.get("DOCKER_HOST"))


def python_image():
    """The same, with Python, pip and the OpenAI client."""
    return _imported("python", _add_python, os.environ.get("DOCKER_HOST"))


@contextmanager
def built_image(folder, base, *options):
    """Build a folder whose Dockerfile takes the argument BASE. The image is removed afterwards."""
    tag = f"wsb-test-{uuid.uuid4().hex[:12]}"
    docker(
        "build", "--network=none", "--force-rm", "--build-arg", f"BASE={base}", *options, "-t", tag, folder
    )
    try:
        yield tag
    finally:
        docker("rmi", "--force", tag)


@contextmanager
def shell_image(script, *instructions):
    """An image that runs a shell script, with any further lines in its Dockerfile."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "build.sh").write_text(script)
        Path(folder, "build.sh").chmod(0o644)
        # The label keeps two tests from sharing, and then removing, the same layers.
        lines = ["ARG BASE", "FROM $BASE", f"LABEL test={uuid.uuid4().hex}", "COPY build.sh /"]
        Path(folder, "Dockerfile").write_text("\n".join([*lines, 'CMD ["sh", "/build.sh"]', *instructions]))
        with built_image(folder, busybox_image()) as tag:
            yield tag


@functools.cache
def _imported(name, fill, _engine):
    """Base images are kept between runs, under a tag that changes when their content would."""
    tag = (
        f"wsb-test-base:{name}-{key_of(Path(__file__).read_text(), sys.version, metadata.version('openai'))}"
    )
    with FileLock(Path(tempfile.gettempdir(), "wsb-test-base.lock")), tempfile.TemporaryFile() as stream:
        if not docker("images", "--quiet", tag):
            with tarfile.open(fileobj=stream, mode="w", dereference=True) as archive:
                fill(archive)
            stream.seek(0)
            docker("import", "--change", "ENV PATH=/usr/local/bin:/bin", "-", tag, stdin=stream)
    return tag


def _add_entry(archive, name, content=b"", **fields):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    for field, value in fields.items():
        setattr(entry, field, value)
    archive.addfile(entry, io.BytesIO(content))


def _add_programs(archive, programs, extensions=()):
    """With the shared libraries that they and their extensions load."""
    words = subprocess.run(["ldd", *programs, *extensions], capture_output=True, text=True).stdout.split()
    libraries = {os.path.normpath(word) for word in words if word.startswith("/") and not word.endswith(":")}
    for path in {*map(str, programs), *libraries}:
        if path.lstrip("/") not in archive.getnames():
            archive.add(path)


def _add_busybox(archive):
    busybox = need_program("busybox")
    _add_programs(archive, [busybox])
    _add_entry(archive, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
    for tool in subprocess.check_output([busybox, "--list"], text=True).split():
        if f"/bin/{tool}" != busybox:
            _add_entry(archive, f"bin/{tool}", type=tarfile.SYMTYPE, linkname=busybox)


def _add_python(archive):
    _add_busybox(archive)
    python = Path(sys._base_executable).resolve()
    stdlib = Path(sysconfig.get_path("stdlib")).resolve()
    # Python may live below /root, which the image's users must be able to pass through.
    for folder in reversed(stdlib.parents[:-1]):
        _add_entry(archive, str(folder).lstrip("/"), type=tarfile.DIRTYPE, mode=0o755)
    system = [path for name in _EXPECTED_BY_WHEELS for path in Path("/lib").glob(f"*-linux-gnu/{name}")]
    _add_programs(archive, [python, *system], stdlib.glob("lib-dynload/*.so"))
    _add_entry(archive, "usr/local/bin/python", type=tarfile.SYMTYPE, linkname=str(python))
    archive.add(stdlib, filter=lambda entry: None if _UNUSED_IN_STDLIB.search(entry.name) else entry)
    for wheel in stdlib.glob("ensurepip/_bundled/pip-*.whl"):
        _add_entry(archive, f"{stdlib}/site-packages/pip.pth".lstrip("/"), f"{wheel}\n".encode(), mode=0o644)
    installed = {file for name in _with_requirements("openai") for file in metadata.files(name)}
    for file in installed:
        if ".." not in file.parts:
            archive.add(file.locate(), f"{stdlib}/site-packages/{file}")


def _with_requirements(name):
    needed = [Requirement(line) for line in metadata.requires(name) or ()]
    always = [each.name for each in needed if not each.marker or each.marker.evaluate({"extra": ""})]
    return {name}.union(*map(_with_requirements, always))
