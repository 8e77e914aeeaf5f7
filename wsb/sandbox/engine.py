"""What kind of container engine answers at the Docker API: Docker or Podman, and how it is set up."""

import functools
import platform
import sys
from dataclasses import dataclass

import docker

from wsb.protocol.errors import HostError
from wsb.sandbox.daemon import client, explained

MEMORY_REMEDY = (
    "A rootless engine needs cgroup v2, with the memory controller delegated to your user; "
    "one that runs as root needs the kernel options cgroup_enable=memory and swapaccount=1."
)

_SETUP = ("KernelVersion", "CgroupDriver", "CgroupVersion", "MemoryLimit", "SwapLimit", "DefaultRuntime")


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    is_rootless: bool
    shares_our_kernel: bool  # if not, it is in a virtual machine, where our Python cannot be mounted
    setup: str  # what decides whether limits hold

    @property
    def is_podman(self) -> bool:
        return self.name == "Podman"

    def __str__(self) -> str:
        return f"{self.name} {self.version}{', rootless' if self.is_rootless else ''}"


def engine() -> Engine:
    with explained("describe itself", HostError):
        return _engine_of(client())


@functools.cache
def _engine_of(api: docker.APIClient) -> Engine:
    info = api.info()
    return Engine(
        name="Podman" if "BuildahVersion" in info else "Docker",
        version=info["ServerVersion"],
        is_rootless=any("rootless" in option for option in info.get("SecurityOptions") or ()),
        shares_our_kernel=sys.platform == "linux" and info["KernelVersion"] == platform.release(),
        setup=repr([info.get(name) for name in _SETUP]),
    )
