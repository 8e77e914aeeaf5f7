"""Resolve a Builder's Docker image, given by reference or as an archive, to its id."""

import io
import json
import posixpath
import re
import tarfile
import tempfile
from pathlib import Path
from typing import IO

from docker.errors import ImageNotFound

from wsb.protocol.errors import InputError
from wsb.sandbox.daemon import client, explained
from wsb.util.progress import log

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
MAX_MANIFEST_BYTES = 10**6
_MANIFEST = "manifest.json"
_OTHER_LISTS_OF_TAGS = ("repositories", "index.json", "oci-layout")


def image_id(reference: str) -> str:
    """The id of a local image, or of the one in a `docker save` archive. Nothing is pulled."""
    archive = Path(reference).expanduser()
    if archive.is_file():
        reference = _load(archive)
    elif reference.lower().endswith(ARCHIVE_SUFFIXES):
        raise InputError(f"There is no archive {reference}. Make one with `docker save IMAGE -o FILE`.")
    with explained(f"look up the image {reference}", InputError):
        try:
            image = client().inspect_image(reference)
        except ImageNotFound:
            raise InputError(
                f"Docker has no image {reference}. Build or pull it, or name a `docker save` archive."
            ) from None
    config = image["Config"] or {}
    if not (config.get("Entrypoint") or config.get("Cmd")):
        raise InputError(f"The image {reference} has nothing to run. Give it a CMD or an ENTRYPOINT.")
    return str(image["Id"])


def _load(archive: Path) -> str:
    log.info("Loading %s into Docker", archive)
    with tempfile.TemporaryFile() as untagged:
        try:
            _copy_without_tags(archive, untagged)
        except (tarfile.TarError, OSError, EOFError, ValueError, TypeError, RecursionError) as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            raise InputError(f"{archive} is not one image from `docker save`: {cause}.") from None
        untagged.seek(0)
        with explained(f"load {archive}", InputError):
            replies = list(client().load_image(untagged, quiet=True))
    said = " ".join(reply.get("stream") or reply.get("error", "") for reply in replies)
    if loaded := re.search(r"Loaded image(?: ID)?: (sha256:[0-9a-f]{64})", said):
        return loaded[1]
    raise InputError(f"Docker could not load {archive}: {said.strip()}")


def _copy_without_tags(archive: Path, copy: IO[bytes]) -> None:
    """Copy an archive without its tags, which could replace local ones, such as a rival submission's."""
    with tarfile.open(archive) as source, tarfile.open(fileobj=copy, mode="w") as target:
        manifest = None
        for member in source:
            name = posixpath.normpath(f"/{member.name}").lstrip("/")
            content = source.extractfile(member) if member.isfile() else None
            if name == _MANIFEST and content:
                manifest = _untagged(content.read(MAX_MANIFEST_BYTES))
            elif name not in (_MANIFEST, *_OTHER_LISTS_OF_TAGS):
                target.addfile(member, content)
        if manifest is None:
            raise ValueError(f"it has no {_MANIFEST}")
        entry = tarfile.TarInfo(_MANIFEST)
        entry.size = len(manifest)
        target.addfile(entry, io.BytesIO(manifest))


def _untagged(manifest: bytes) -> bytes:
    images = [dict(image) for image in json.loads(manifest)]
    if len(images) != 1:
        raise ValueError(f"it holds {len(images)} images")
    return json.dumps([{key: images[0].get(key) for key in ("Config", "Layers")}]).encode()
