"""A Podman of the tests' own, with its own storage and API socket. `.ci/podman` installs it."""

import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.jobs import eventually
from tests.support.needs import need
from wsb.util.files import cache_folder

PREFIX = cache_folder().with_name("wsb-tests") / "podman"
PODMAN = pytest.param("podman", marks=pytest.mark.slow)

SETTINGS = """
[containers]
seccomp_profile = "{prefix}/share/containers/seccomp.json"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]  # its own are more than some machines allow
[network]
network_config_dir = "{folder}/networks"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "{folder}/state"
conmon_path = ["{prefix}/bin/conmon"]
helper_binaries_dir = ["{prefix}/bin", "{prefix}/lib/podman", "/usr/libexec/podman", "/usr/bin"]
[engine.runtimes]
runc = ["{prefix}/bin/runc"]
"""


def only_on(*sandboxes):
    """Choose the values of the fixture `sandbox`."""
    return pytest.mark.parametrize("sandbox", sandboxes, indirect=True)


@contextmanager
def podman_service(as_user=lambda folder: []):
    """Yield the socket, which lies where Podman puts it under XDG_RUNTIME_DIR."""
    need((PREFIX / "bin/podman").exists(), "Podman is not installed: run .ci/podman")
    with tempfile.TemporaryDirectory(prefix="podman-") as name:  # a socket's path must be short
        folder = Path(name)
        socket = folder / "podman/podman.sock"
        socket.parent.mkdir()
        variables = _configure(folder)
        podman = [*as_user(folder), PREFIX / "bin/podman", f"--root={name}/storage", f"--runroot={name}/run"]
        podman += ["--storage-driver=overlay", "--storage-opt=overlay.skip_mount_home=true"]
        command = [*podman, "system", "service", "--time=0", f"unix://{socket}"]
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(command, env=variables, cwd=folder, stdout=log, stderr=log) as service,
        ):
            try:
                eventually(lambda: socket.exists() or service.poll() is not None)
                assert socket.exists(), (folder / "log").read_text()
                yield socket
            finally:
                remove_all = [*podman, "rmi", "--all", "--force"]  # with their containers
                subprocess.run(remove_all, env=variables, cwd=folder, stdout=log, stderr=log)
                service.terminate()
                for file in folder.glob("*/**/pause.pid"):  # it holds a rootless Podman's namespace
                    os.kill(int(file.read_text()), signal.SIGKILL)


def _configure(folder):
    settings = folder / ".config/containers"
    settings.mkdir(parents=True)
    (settings / "containers.conf").write_text(SETTINGS.format(prefix=PREFIX, folder=folder))
    (settings / "policy.json").write_text('{"default": [{"type": "insecureAcceptAnything"}]}')
    return {
        "PATH": f"{PREFIX}/bin:{os.defpath}:/usr/sbin",
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
        "CONTAINERS_CONF": str(settings / "containers.conf"),
        "ftp_proxy": "planted-in-the-host",  # Podman's command hands such variables on to containers
    }
