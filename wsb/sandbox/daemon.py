"""Connect to Docker, or to Podman, which speaks the same API."""

import functools
import io
import os
import shutil
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
from docker.errors import APIError, DockerException, ImageNotFound

from wsb.protocol.errors import InputError, WsbError

EMPTY_IMAGE = "wsb-empty"
_SETTINGS = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "XDG_RUNTIME_DIR")
_CLIENT = {"timeout": 120, "max_pool_size": 64}
_making_empty_image = threading.Lock()


def client() -> docker.APIClient:
    """Return a client for the engine at DOCKER_HOST, or else that of the active context, or else Podman."""
    return _connect(*map(os.environ.get, _SETTINGS))


@functools.cache
def _connect(*_settings: str | None) -> docker.APIClient:
    try:
        return docker.from_env(**_CLIENT).api
    except DockerException as error:
        problem = f"Docker did not answer at {_address()} ({_cause(error)})."
    if not (os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT")):
        for socket in _podman_sockets():
            with suppress(DockerException):
                return docker.APIClient(f"unix://{socket}", **_CLIENT)
    remedy = "Start it, make sure that you may use its socket, or set DOCKER_HOST."
    if shutil.which("podman"):
        start = "podman machine start" if sys.platform == "darwin" else "systemctl --user start podman.socket"
        remedy += f" For Podman, run `{start}`."
    raise InputError(f"{problem} {remedy}")


def _podman_sockets() -> list[Path]:
    """List the sockets that exist among those of this user's Podman, on Linux and on macOS."""
    if (host := os.environ.get("CONTAINER_HOST", "")).startswith("unix://"):
        return [Path(host.removeprefix("unix://"))]
    runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    places = [Path(runtime, "podman/podman.sock")]
    places += [Path("/run/podman/podman.sock")] if os.getuid() == 0 else []
    if sys.platform == "darwin":
        places += sorted(Path(tempfile.gettempdir()).glob("podman/*-api.sock"))
    return [place for place in places if os.access(place, os.W_OK)]


def _address() -> str:
    """Describe where Docker is looked for, and which setting chose that place."""
    if host := os.environ.get("DOCKER_HOST"):
        return f"DOCKER_HOST={host}"
    try:
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except DockerException:
        context = None
    return f"{context.Host}, from the context {context.Name}" if context else "its default socket"


def connected_address() -> str:
    api = client()
    return str(getattr(api.get_adapter(api.base_url), "socket_path", api.base_url))


def _cause(error: BaseException) -> str:
    if isinstance(error, APIError):
        return str(error.explanation)
    while error.__context__:
        error = error.__context__
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def explained(what: str, kind: type[WsbError] = WsbError) -> Iterator[None]:
    """Turn Docker's errors into a `WsbError` that says what could not be done."""
    try:
        yield
    except (DockerException, OSError) as error:
        raise kind(f"The container engine could not {what}: {_cause(error)}") from None


def empty_image() -> str:
    """An image with no files, made on the spot so that nothing has to be pulled."""
    with _making_empty_image:
        try:
            client().inspect_image(EMPTY_IMAGE)
        except ImageNotFound:
            archive = io.BytesIO()
            tarfile.open(fileobj=archive, mode="w").close()
            client().import_image_from_data(archive.getvalue(), repository=EMPTY_IMAGE)
    return EMPTY_IMAGE
