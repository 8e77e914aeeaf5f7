"""Write a statement as a signed file, and open one again. What the statement says is checked elsewhere."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.record import first_problem
from wsb.publish.envelope import (
    Envelope,
    create_private_key,
    fingerprint,
    parse_public_key,
    public_pem,
    read_private_key,
    read_public_key,
)
from wsb.publish.records import InTotoStatement
from wsb.store.paths import Store
from wsb.util.files import write_atomically
from wsb.util.output import Output

LARGEST_BUNDLE = 10**9


@dataclass(frozen=True, repr=False)
class Export(Output):
    bundle: str
    signer: str
    public_key: str
    complete: bool

    def lines(self) -> list[str]:
        return [
            f"Wrote {self.bundle}, signed by {self.signer}.",
            f"Publish the public key too: {self.public_key}",
        ]

    def remarks(self, *, beside_json: bool) -> list[str]:
        return (
            [] if self.complete else ["Warning: the run is incomplete, and a leaderboard will not rank it."]
        )


class Signer:
    """Signs with the key in a file, or else with the store's own, which is made on first use."""

    def __init__(self, store: Store, key_file: Path | None) -> None:
        self._store, self._key = store, read_private_key(key_file or _own_key(store))
        self._pem = public_pem(self._key.public_key())

    @property
    def origin(self) -> dict[str, Any]:
        """The fields of `Signed`."""
        return {"wsb": version("worksurface-build"), "signer": self._pem.decode()}

    def write(self, statement: InTotoStatement, target: Path, *, complete: bool) -> Export:
        # No white space, so that every byte of the file is content.
        envelope = Envelope.sign(statement.model_dump_json().encode(), self._key)
        write_atomically(target, envelope.model_dump_json().encode())
        store = self._store
        public_key = target.with_name(f"{target.name}.pem") if store.is_read_only else store.public_key
        write_atomically(public_key, self._pem)
        return Export(str(target), fingerprint(self._key.public_key()), str(public_key), complete)


def _own_key(store: Store) -> Path:
    if not store.is_read_only:
        with store.lock("signing"):
            if not store.signing_key.exists():
                create_private_key(store.signing_key)
    if not os.access(store.signing_key, os.R_OK):
        raise InputError(
            f"The store's signing key, {store.signing_key}, is missing or not yours to read. "
            "Sign with your own: --key FILE. `openssl genpkey -algorithm ed25519 -out FILE` makes one."
        )
    return store.signing_key


@dataclass(frozen=True)
class SignedFile:
    """A bundle whose signature holds."""

    path: Path
    payload: bytes
    is_research: bool
    signer: str  # the key's fingerprint
    trusted: bool
    is_scores_only: bool = False


class _Origin(BaseModel):
    signer: str


class _Header(BaseModel):
    predicateType: str = ""
    predicate: _Origin


def open_signed(path: Path, trusted_keys: Sequence[Path] = ()) -> SignedFile:
    """Check a bundle's signature. If any keys are given, the signer must be one of them."""
    trusted = {fingerprint(read_public_key(key)) for key in trusted_keys}
    if not path.is_file():
        raise InputError(f"There is no bundle at {path}.")
    if path.stat().st_size > LARGEST_BUNDLE:
        raise InputError(f"{path} is larger than a bundle may be ({LARGEST_BUNDLE:,} bytes).")
    with checking(path):
        envelope = Envelope.model_validate_json(path.read_bytes())
        payload = envelope.unchecked_payload()
        header = _Header.model_validate_json(payload)
        if (key := parse_public_key(header.predicate.signer.encode())) is None:
            raise IntegrityError("its signer is not an Ed25519 key")
        envelope.check(key)
        signer = fingerprint(key)
        expect(
            not trusted or signer in trusted, f"it was signed by {signer}, which is not a key that you gave"
        )
    kind = header.predicateType
    return SignedFile(path, payload, ":research:" in kind, signer, bool(trusted), ":scores:" in kind)


@contextmanager
def checking(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in the block as a bad bundle, since anyone can sign anything."""
    try:
        yield
    except ValidationError as error:
        raise IntegrityError(f"{path} is not a valid bundle: {first_problem(error)}.") from None
    except (IntegrityError, ValueError, TypeError) as error:
        raise IntegrityError(f"{path} does not verify: {str(error).rstrip('.')}.") from None


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise IntegrityError(otherwise)
