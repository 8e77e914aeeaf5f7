"""Being a user who is not root, even where the tests run as root."""

import os
import sys
from pathlib import Path

from tests.support.needs import CHECKOUT, need_program

ORDINARY_USER = 23456


def as_ordinary_user():
    """What to put before a command. Root's Python may lie in a private folder, so a view shows it."""
    if os.getuid():
        return []
    command = [need_program("bwrap"), "--dev-bind", "/", "/"]
    needed = [Path(sys.base_prefix), Path(sys.prefix), CHECKOUT]
    for folder in sorted({up for path in needed for up in path.parents if not up.stat().st_mode & 1}):
        command += ["--tmpfs", folder]
    for path in needed:
        command += ["--dir", path.parent, "--ro-bind", path, path]
    docker_socket = Path("/var/run/docker.sock")
    group = docker_socket.stat().st_gid if docker_socket.exists() else ORDINARY_USER
    user = [f"--reuid={ORDINARY_USER}", f"--regid={ORDINARY_USER}", f"--groups={group}", "--inh-caps=-all"]
    return [*command, need_program("setpriv"), *user]
