"""SHA-256 for everything published, BLAKE3 for internal keys."""

import hashlib
import json
from pathlib import Path

from blake3 import blake3


def canonical(value: object) -> bytes:
    """Spell a value as the JSON that is hashed: sorted keys, no spaces, ASCII."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sha256_file(path: Path) -> str:
    with path.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def key_of(*inputs: object) -> str:
    """Make a short key for work that depends on exactly these JSON values."""
    return blake3(canonical(inputs)).hexdigest(length=12)
