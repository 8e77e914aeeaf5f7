"""Give a job the host's Python and packages, without showing it anything else on the host."""

import compileall
import functools
import os
import re
import sys
import sysconfig
from pathlib import Path

from wsb.sandbox.job import Job
from wsb.sandbox.scratch import make_public_folder, write_public

PACKAGE = Path(__file__).resolve().parents[1]
VENV = "/run/wsb/python"

# Not /usr or a prefix as a whole: checkouts live in /usr/src, and conda keeps much else in its prefix.
# Nor /sbin, where Docker mounts its init.
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/local/lib"),
    *("/sbin/ldconfig", "/etc/ld.so.cache", "/etc/alternatives"),
)
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "share")
# What the built-in Builders and the readers import.
_LIBRARIES = (
    *("annotated_types", "bson", "charset_normalizer", "dateutil", "duckdb", "google", "lance_namespace"),
    *("lance_namespace_urllib3_client", "lancedb", "lxml", "markdown_it", "mdurl", "networkx", "numpy"),
    *("onnxruntime", "openpyxl", "overrides", "packaging", "psutil", "pyarrow", "pydantic", "pydantic_core"),
    *("pypdfium2", "pypdfium2_cfg", "pypdfium2_raw", "tokenizers", "tqdm", "typing_inspection", "urllib3"),
)
_IMPORT = re.compile(rb"^[ \t]*(?:import|from) (\w+)", re.MULTILINE)
_NEVER_IMPORTED = re.compile(r"-packages/.*/tests/|/onnxruntime/(quantization|tools|transformers)/")


def host_mounts() -> dict[str, Path]:
    """List the mounts for the system's programs and libraries, Python, its packages and wsb."""
    prefixes = (Path("/usr"), Path(sys.base_prefix).resolve())
    wanted = [Path(path) for path in _SYSTEM]
    wanted += [prefix / part for prefix in prefixes for part in _PREFIX_PARTS]
    wanted += [_interpreter(), *_package_folders(), PACKAGE]
    present = {path for path in wanted if path.exists()}
    return {str(path): path.resolve() for path in sorted(present) if present.isdisjoint(path.parents)}


@functools.cache
def question_folders() -> tuple[Path, ...]:
    """List the folders that hold the demo's questions, in every copy of wsb that a job could see."""
    homes = [PACKAGE.parent, *_package_folders()]
    for prefix in ("/usr", "/usr/local", sys.base_prefix):
        homes += Path(prefix).glob("lib*/python*/*-packages")
    return tuple(home / PACKAGE.name / "datasets" for home in homes)


def stage_venv(folder: Path, job: Job) -> None:
    """Make a virtual environment of links, so that nothing around the host's own has to be mounted."""
    _compile_libraries(job)
    write_public(folder / "pyvenv.cfg", f"home = {_interpreter().parent}\n".encode())
    make_public_folder(folder / "bin")
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(_interpreter())
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    lines = [f"import site; site.addsitedir({str(path)!a})\n" for path in _package_folders()]
    write_public(packages / "host.pth", "".join(lines).encode())
    (packages / PACKAGE.name).symlink_to(PACKAGE)


def _interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _package_folders() -> list[Path]:
    """List the site-packages folders. Other entries of `sys.path` could expose a whole checkout."""
    folders = [Path(entry).resolve() for entry in sys.path]
    return [path for path in folders if path.name in ("site-packages", "dist-packages") and path.is_dir()]


def _compile_libraries(job: Job) -> None:
    """Compile what wsb and the job's scripts import. uv installs no bytecode, and a job can write none."""
    scripts = b"\n".join(content for path, content in job.files.items() if path.endswith(".py"))
    names = {*_LIBRARIES, *map(bytes.decode, _IMPORT.findall(scripts))}
    for package in (PACKAGE, *(folder / name for folder in _package_folders() for name in names)):
        _compile_once(package)


@functools.cache
def _compile_once(package: Path) -> None:
    if os.access(package, os.W_OK):
        compileall.compile_dir(package, rx=_NEVER_IMPORTED, quiet=2)
