"""Being a user who is not root, even where the tests run as root."""

import os
import shlex
import sys
from pathlib import Path

from tests.support.needs import CHECKOUT, need_program
from tests.support.podman import PREFIX as PODMAN_PREFIX

ORDINARY_USER = 23456


def with_subordinate_ids(folder):
    """Like `as_ordinary_user`, for a rootless engine. The user exists only in a mount namespace of its own.

    Bubblewrap would not do, since `newuidmap` is setuid. The folder becomes the user's.
    """
    user = ORDINARY_USER
    (folder / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nordinary:x:{user}:{user}::{folder}:/bin/sh\n")
    (folder / "subids").write_text("ordinary:300000:65536\n")
    steps = [["mount", "--bind", folder / "passwd", "/etc/passwd"]]
    steps += [["mount", "--bind", folder / "subids", f"/etc/{name}"] for name in ("subuid", "subgid")]
    needed = [Path(sys.base_prefix), Path(sys.prefix), CHECKOUT, PODMAN_PREFIX]
    for number, path in enumerate(needed):
        (folder / f"view{number}").mkdir(exist_ok=True)
        steps.append(["mount", "--bind", path, folder / f"view{number}"])
    steps += [["mount", "-t", "tmpfs", "-o", "mode=755", "view", closed] for closed in _closed_above(needed)]
    for number, path in enumerate(needed):
        steps += [["mkdir", "-p", path], ["mount", "--move", folder / f"view{number}", path]]
    for path in [folder, *folder.rglob("*")]:
        if path.lstat().st_uid == 0:
            os.lchown(path, user, user)
    script = " && ".join([*(shlex.join(map(str, step)) for step in steps), 'exec "$@"'])
    become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    return [need_program("unshare"), "--mount", "sh", "-c", script, "sh", *become]


def _closed_above(paths):
    return sorted({up for path in paths for up in path.parents if not up.stat().st_mode & 1})


def as_ordinary_user():
    """What to put before a command. Root's Python may lie in a private folder, so a view shows it."""
    if os.getuid():
        return []
    command = [need_program("bwrap"), "--dev-bind", "/", "/"]
    needed = [Path(sys.base_prefix), Path(sys.prefix), CHECKOUT]
    for folder in _closed_above(needed):
        command += ["--tmpfs", folder]
    for path in needed:
        command += ["--dir", path.parent, "--ro-bind", path, path]
    docker_socket = Path("/var/run/docker.sock")
    group = docker_socket.stat().st_gid if docker_socket.exists() else ORDINARY_USER
    user = [f"--reuid={ORDINARY_USER}", f"--regid={ORDINARY_USER}", f"--groups={group}", "--inh-caps=-all"]
    return [*command, need_program("setpriv"), *user]
