"""Give a job the host's Python, with the host's packages or its own, and nothing else on the host."""

import compileall
import functools
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from wsb.sandbox.job import Job
from wsb.sandbox.scratch import make_public_folder, write_public

PACKAGE = Path(__file__).resolve().parents[1]
VENV = "/run/wsb/python"
OWN_PACKAGES = "/run/wsb/packages"

# Not /usr or a prefix as a whole: checkouts live in /usr/src, and conda keeps much else in its prefix.
# Nor /sbin, where Docker mounts its init.
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/local/lib"),
    *("/sbin/ldconfig", "/etc/ld.so.cache", "/etc/alternatives"),
)
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "share")
# The programs and data files of wheels, which are looked for under `sys.prefix`.
_BESIDE_THE_MODULES = ("bin/*", "share", "etc", "include")
# What the built-in Builders and the readers import.
_LIBRARIES = (
    *("compressed_rtf", "olefile", "oxmsg"),
    *("annotated_types", "bson", "chardet", "dateutil", "duckdb", "google", "lance_namespace"),
    *("lance_namespace_urllib3_client", "lancedb", "lxml", "markdown_it", "mdurl", "networkx", "numpy"),
    *("onnxruntime", "openpyxl", "overrides", "packaging", "psutil", "pyarrow", "pydantic", "pydantic_core"),
    *("pypdfium2", "pypdfium2_cfg", "pypdfium2_raw", "tokenizers", "tqdm", "typing_inspection", "urllib3"),
    "xlrd",
    *("cssselect2", "epubx", "nbformat", "odfdo", "striprtf", "tinycss2", "webencodings"),
)
_IMPORT = re.compile(rb"^[ \t]*(?:import|from) (\w+)", re.MULTILINE)
_NEVER_IMPORTED = re.compile(
    r"/__pycache__/|-packages/.*/tests/|/onnxruntime/(quantization|tools|transformers)/"
)


def host_mounts(job: Job) -> dict[str, Path]:
    """List the mounts for the system, Python, wsb and, unless the job has its own, the host's packages."""
    prefixes = (Path("/usr"), Path(sys.base_prefix).resolve())
    wanted = [Path(path) for path in _SYSTEM]
    wanted += [prefix / part for prefix in prefixes for part in _PREFIX_PARTS]
    wanted += [_interpreter(), *([] if job.packages else package_folders()), PACKAGE]
    present = {path for path in wanted if path.exists()}
    return {str(path): path.resolve() for path in sorted(present) if present.isdisjoint(path.parents)}


@functools.cache
def question_folders() -> tuple[Path, ...]:
    """List the folders that hold the demo's questions, in every copy of wsb that a job could see."""
    homes = [PACKAGE.parent, *package_folders()]
    for prefix in ("/usr", "/usr/local", sys.base_prefix):
        homes += Path(prefix).glob("lib*/python*/*-packages")
    return tuple(home / PACKAGE.name / "datasets" for home in homes)


def stage_venv(folder: Path, job: Job) -> None:
    """Make a virtual environment of links, so that nothing around the host's own has to be mounted.

    It never has a job's own packages, since the supervisor runs in it on the host.
    """
    if not job.packages:
        _compile_libraries(job)
    _write_venv(folder, [ascii(str(path)) for path in package_folders()])


def stage_own_venv(folder: Path, packages: Path) -> dict[str, Path]:
    """Make a virtual environment of wsb and `packages` alone, and return its mounts.

    The two lie side by side here as they do in the job, so one relative path serves every sandbox.
    """
    venv, beside = folder / Path(VENV).name, Path("..", Path(OWN_PACKAGES).name)
    if not venv.exists():
        _compile_once(PACKAGE)
        _write_venv(venv, [f"sys.prefix + '/{beside}'"], "include-system-site-packages = false\n")
        (folder / beside.name).symlink_to(packages.resolve())
        for pattern in _BESIDE_THE_MODULES:
            for path in (each.relative_to(packages) for each in packages.glob(pattern)):
                if not (venv / path).is_symlink():
                    (venv / path).symlink_to(Path(*[".."] * len(path.parent.parts), beside, path))
    return {VENV: venv, OWN_PACKAGES: packages.resolve()}


def _write_venv(folder: Path, site_folders: Sequence[str], settings: str = "") -> None:
    """`site_folders` are Python expressions."""
    write_public(folder / "pyvenv.cfg", f"home = {_interpreter().parent}\n{settings}".encode())
    make_public_folder(folder / "bin")
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(_interpreter())
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    lines = [f"import site, sys; site.addsitedir({each})\n" for each in site_folders]
    write_public(packages / "host.pth", "".join(lines).encode())
    (packages / PACKAGE.name).symlink_to(PACKAGE)


def _interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def package_folders() -> list[Path]:
    """List the site-packages folders. Other entries of `sys.path` could expose a whole checkout."""
    folders = [Path(entry).resolve() for entry in sys.path]
    return [path for path in folders if path.name in ("site-packages", "dist-packages") and path.is_dir()]


def _compile_libraries(job: Job) -> None:
    """Compile what wsb and the job's scripts import. uv installs no bytecode, and a job can write none."""
    scripts = b"\n".join(content for path, content in job.files.items() if path.endswith(".py"))
    names = {*_LIBRARIES, *map(bytes.decode, _IMPORT.findall(scripts))}
    for package in (PACKAGE, *(folder / name for folder in package_folders() for name in names)):
        _compile_once(package)


@functools.cache
def _compile_once(package: Path) -> None:
    if not os.access(package, os.W_OK):
        return
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = [name for name in subfolders if not _NEVER_IMPORTED.search(f"{folder}/{name}/")]
        # An installer removes bytecode with its source, so only wsb's own can be stale. Listing is quick.
        compiled = set() if package == PACKAGE else _compiled_in(Path(folder))
        for name in names:
            if name.endswith(".py") and name not in compiled:
                compileall.compile_file(Path(folder, name), quiet=2)


def _compiled_in(folder: Path) -> set[str]:
    """Name the folder's source files that have bytecode."""
    ending = f".{sys.implementation.cache_tag}.pyc"
    try:
        return {f"{entry.name.removesuffix(ending)}.py" for entry in os.scandir(folder / "__pycache__")}
    except OSError:
        return set()
