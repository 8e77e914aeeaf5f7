"""Connect to the Docker daemon, and provide the images in which Python jobs run."""

import functools
import io
import os
import sys
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException, ImageNotFound

from wsb.protocol.errors import InputError, WsbError

EMPTY_IMAGE = "wsb-empty"
RUNTIME_IMAGE = "worksurface-build"
_making_empty_image = threading.Lock()


def client() -> docker.APIClient:
    """Return a client for the daemon at DOCKER_HOST, or else for that of the active context."""
    return _connect(*(os.environ.get(name) for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG")))


@functools.cache
def _connect(*_settings: str | None) -> docker.APIClient:
    try:
        return docker.from_env(timeout=120, max_pool_size=64).api
    except DockerException as error:
        raise InputError(
            f"Docker did not answer at {address()} ({_cause(error)}). "
            "Start it, make sure that you may use its socket, or set DOCKER_HOST."
        ) from None


def address() -> str:
    """Describe where the daemon is looked for, and which setting chose that place."""
    if host := os.environ.get("DOCKER_HOST"):
        return f"DOCKER_HOST={host}"
    try:
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except DockerException:
        context = None
    return f"{context.Host}, from the context {context.Name}" if context else "its default socket"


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
        raise kind(f"Docker could not {what}: {_cause(error)}") from None


@functools.cache
def is_rootless() -> bool:
    return any("rootless" in option for option in client().info().get("SecurityOptions") or ())


def runtime_image() -> str | None:
    """Name the image built from wsb's Dockerfile; None where the host's own Python can be mounted."""
    return os.environ.get("WSB_RUNTIME_IMAGE") or (None if sys.platform == "linux" else RUNTIME_IMAGE)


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
