"""The host's Python and packages, laid out so that a job can use them and see nothing else."""

import compileall
import functools
import sys
import sysconfig
from pathlib import Path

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


def host_mounts() -> dict[str, Path]:
    """The system's programs and libraries, Python, its packages and wsb, each at its usual path."""
    prefixes = (Path("/usr"), Path(sys.base_prefix).resolve())
    wanted = [Path(path) for path in _SYSTEM]
    wanted += [prefix / part for prefix in prefixes for part in _PREFIX_PARTS]
    wanted += [_interpreter(), *_package_folders(), PACKAGE]
    present = {path for path in wanted if path.exists()}
    return {str(path): path.resolve() for path in sorted(present) if present.isdisjoint(path.parents)}


@functools.cache
def question_folders() -> tuple[Path, ...]:
    """The folder with the demo's questions, in every copy of wsb that the mounts would show."""
    homes = [PACKAGE.parent, *_package_folders()]
    for prefix in ("/usr", "/usr/local", sys.base_prefix):
        homes += Path(prefix).glob("lib*/python*/*-packages")
    return tuple(home / PACKAGE.name / "datasets" for home in homes)


def stage_venv(folder: Path) -> None:
    """Make a virtual environment of links, so that nothing around the host's own has to be mounted."""
    _compile_package()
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
    """Installed packages only. What PYTHONPATH or a .pth file adds may be a checkout's root."""
    folders = [Path(entry).resolve() for entry in sys.path]
    return [path for path in folders if path.name in ("site-packages", "dist-packages") and path.is_dir()]


@functools.cache
def _compile_package() -> None:
    """A job cannot write bytecode, and an editable install has none for modules not yet imported."""
    compileall.compile_dir(PACKAGE, quiet=2)
