"""Make Podman hold a job as Docker does, where it reads the same request differently."""

import functools
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import docker

from wsb.protocol.builds import BuildBudget
from wsb.sandbox.containers import Container
from wsb.sandbox.daemon import client
from wsb.sandbox.job import TMP, Stdio
from wsb.sandbox.logs import JobLog
from wsb.sandbox.scratch import write_public
from wsb.sandbox.supervisor import NOT_STARTED

_SPECIAL_IN_CSV = re.compile(r'[,"\r\n]')
_INIT_COULD_NOT_START = re.compile(rb"ERROR \(catatonit:\d+\): failed to exec pid1: (.*)")
_MAKE_NAMESPACES = {"clone", "clone3", "unshare"}
_CLONE_NEWUSER = 0x10000000
_ENOSYS = 38


def adapted(request: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    host = dict(request["HostConfig"])
    tmpfs = host["Tmpfs"] | {TMP: re.sub(r"uid=\d+,gid=\d+", "mode=1777", host["Tmpfs"][TMP])}
    # Otherwise each would start as a copy of what it covers, and a mask would show what it hides.
    host["Tmpfs"] = {folder: f"{options},notmpcopyup" for folder, options in tmpfs.items()}
    host["Mounts"] = [mount | {"Source": _plain_path(mount["Source"], scratch)} for mount in host["Mounts"]]
    # Under SELinux a job could read no mount, and relabelling the host's folders would harm the host.
    host["SecurityOpt"] = [*host["SecurityOpt"], "label=disable"]
    if profile := _profile_without_namespaces(client()):
        write_public(scratch / "seccomp.json", profile)
        host["SecurityOpt"].append(f"seccomp={scratch / 'seccomp.json'}")
    return {**request, "HostConfig": host}


def _plain_path(source: str, scratch: Path) -> str:
    """Podman joins a mount's fields into a line of CSV, without quoting them."""
    if not _SPECIAL_IN_CSV.search(source):
        return source
    link = scratch / uuid.uuid4().hex
    link.symlink_to(source)
    return str(link)


@functools.cache
def _profile_without_namespaces(api: docker.APIClient) -> bytes | None:
    """Tighten Podman's own seccomp profile, which lets a job be root in a user namespace of its own.

    Gives None if the profile is no file on this machine, as when Podman is in a virtual machine.
    """
    security = api.get(f"{api.base_url}/v4.0.0/libpod/info", timeout=api.timeout).json()["host"]["security"]
    with suppress(OSError):
        profile = json.loads(Path(security["seccompProfilePath"]).read_bytes())
        rules = [
            rule | {"names": names}
            for rule in profile["syscalls"]
            if (names := [name for name in rule["names"] if name not in _MAKE_NAMESPACES])
        ]
        no_new_user = {"index": 0, "value": _CLONE_NEWUSER, "valueTwo": 0, "op": "SCMP_CMP_MASKED_EQ"}
        rules.append({"names": ["clone", "unshare"], "action": "SCMP_ACT_ALLOW", "args": [no_new_user]})
        # A filter cannot read clone3's flags. Told that there is no such call, libc uses clone.
        rules.append({"names": ["clone3"], "action": "SCMP_ACT_ERRNO", "errnoRet": _ENOSYS})
        return json.dumps(profile | {"syscalls": rules}).encode()
    return None


class PodmanContainer(Container):
    """Podman's init reports a command that cannot start as exit code 1, and does not name it."""

    def __init__(self, request: Mapping[str, Any], budget: BuildBudget, stdio: Stdio | None = None) -> None:
        super().__init__(request, budget, stdio)
        self._command = (request.get("Entrypoint") or ["of the image"])[0]
        self._log: JobLog | None = None
        self._never_started = False

    def print_to(self, log: JobLog) -> None:
        self._log = log
        log.follow(self._reworded())

    def stop(self) -> int:
        exit_code = super().stop()
        if exit_code == 1 and self._log:
            self._log.finish()
        return NOT_STARTED if exit_code == 1 and self._never_started else exit_code

    def _reworded(self) -> Iterator[bytes]:
        first = next(self._printed, b"")
        if failure := _INIT_COULD_NOT_START.match(first):
            self._never_started = True
            first = f"The command {self._command} could not be started: ".encode() + failure[1] + b"\n"
        yield first
        yield from self._printed
