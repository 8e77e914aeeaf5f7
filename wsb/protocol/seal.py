"""Questions and gold, encrypted apart from each other and bound to a public commitment."""

import hmac
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.errors import IntegrityError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import Record
from wsb.protocol.units import Unit

SealedPart = Literal["questions", "gold"]

VERSION = b"\x01"
KEY_BYTES = SALT_BYTES = 32
NONCE_BYTES = 12
TAG_BYTES = 16


class Opening(Record):
    """What a commitment hides. Whoever is given it can check the commitment with no key."""

    salt: str
    text: str

    @property
    def commitment(self) -> str:
        return sha256(bytes.fromhex(self.salt) + self.text.encode())

    def questions(self) -> tuple[Question, ...]:
        return tuple(Question.model_validate(item) for item in json.loads(self.text))

    def gold(self) -> tuple[Gold, ...]:
        return tuple(Gold.model_validate(item) for item in json.loads(self.text))


class SealKey:
    """The secret that encrypts a store's questions and gold."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @staticmethod
    def new_secret() -> bytes:
        return os.urandom(KEY_BYTES).hex().encode() + b"\n"

    def salted(self, records: Sequence[Record]) -> Opening:
        """Salt the records. The salt comes from the key, so importing them again changes nothing."""
        text = canonical([record.as_json() for record in records])
        salt = hmac.digest(self._subkey("salt"), text, "sha256")
        return Opening(salt=salt.hex(), text=text.decode())

    def tag(self, text: str) -> str:
        """Hash a text so that only a holder of the key can test a guess at it."""
        return hmac.digest(self._subkey("tag"), text.encode(), "sha256")[:TAG_BYTES].hex()

    def seal(self, unit: Unit, part: SealedPart, opening: Opening) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        plain = bytes.fromhex(opening.salt) + opening.text.encode()
        return VERSION + nonce + AESGCM(self._subkey(part)).encrypt(nonce, plain, VERSION + unit.id.encode())

    def unseal(self, unit: Unit, part: SealedPart, path: Path) -> Opening:
        """Decrypt a sealed file, and check it against the unit's public commitment."""
        try:
            plain = self._decrypt(unit.id, part, path.read_bytes())
        except (FileNotFoundError, InvalidTag, ValueError):
            raise IntegrityError(
                f"Cannot unseal the {part} of {unit.id}: {path} is changed or missing, or has another key."
            ) from None
        opening = Opening(salt=plain[:SALT_BYTES].hex(), text=plain[SALT_BYTES:].decode())
        if opening.commitment != getattr(unit.commitment, part):
            raise IntegrityError(f"The commitment of {unit.id} does not match its sealed {part}.")
        return opening

    def opens(self, unit_id: str, part: str, path: Path) -> bool:
        try:
            self._decrypt(unit_id, part, path.read_bytes())
        except (InvalidTag, ValueError):
            return False
        return True

    def _decrypt(self, unit_id: str, part: str, sealed: bytes) -> bytes:
        version, nonce, secret = sealed[:1], sealed[1 : 1 + NONCE_BYTES], sealed[1 + NONCE_BYTES :]
        return AESGCM(self._subkey(part)).decrypt(nonce, secret, version + unit_id.encode())

    def _subkey(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")


def question_set(unit: Unit, questions: Opening, gold: Opening) -> str:
    """Identify a unit's files, questions and gold. It is unsalted, so that two stores agree on it."""
    return sha256(canonical([unit.digest, questions.text, gold.text]))
