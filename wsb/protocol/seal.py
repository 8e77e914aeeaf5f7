"""Questions and gold, encrypted apart from each other and bound to a public commitment."""

import hmac
import json
import os
from collections.abc import Sequence
from typing import Any, Literal

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.files import write_atomically
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import Record
from wsb.protocol.store import Store
from wsb.protocol.units import Commitment, Unit

Part = Literal["questions", "gold"]

VERSION = b"\x01"
KEY_BYTES = SALT_BYTES = 32
NONCE_BYTES = 12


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


class Envelopes:
    """One unit's questions and gold on their way into the store."""

    def __init__(self, store: Store, questions: Sequence[Question], gold: Sequence[Gold]) -> None:
        self._store = store
        self._key = _load_or_create_key(store)
        self._questions, self._gold = self._salted(questions), self._salted(gold)
        self.commitment = Commitment(questions=self._questions.commitment, gold=self._gold.commitment)

    def _salted(self, records: Sequence[Record]) -> Opening:
        text = canonical([record.as_json() for record in records])
        # Derived from the key, so that importing the same questions again changes nothing.
        salt = hmac.digest(_subkey(self._key, "salt"), text, "sha256")
        return Opening(salt=salt.hex(), text=text.decode())

    def seal(self, unit: Unit) -> None:
        for part, opening in (("questions", self._questions), ("gold", self._gold)):
            nonce = os.urandom(NONCE_BYTES)
            plain = bytes.fromhex(opening.salt) + opening.text.encode()
            secret = _cipher(self._key, part).encrypt(nonce, plain, VERSION + unit.id.encode())
            write_atomically(self._store.sealed(unit.id, unit.version, part), VERSION + nonce + secret)


def open_questions(store: Store, unit: Unit) -> tuple[Question, ...]:
    return unseal(store, unit, "questions").questions()


def open_gold(store: Store, unit: Unit) -> tuple[Gold, ...]:
    return unseal(store, unit, "gold").gold()


def question_set(unit: Unit, questions: Opening, gold: Opening) -> str:
    """Unsalted, so that two stores with the same files, questions and gold agree on it."""
    return sha256(canonical([unit.digest, questions.text, gold.text]))


def unseal(store: Store, unit: Unit, part: Part) -> Opening:
    from cryptography.exceptions import InvalidTag

    path = store.sealed(unit.id, unit.version, part)
    cipher = _cipher(_load_key(store), part)
    try:
        sealed = path.read_bytes()
        version, nonce, secret = sealed[:1], sealed[1 : 1 + NONCE_BYTES], sealed[1 + NONCE_BYTES :]
        plain = cipher.decrypt(nonce, secret, version + unit.id.encode())
    except (FileNotFoundError, InvalidTag, ValueError):
        raise IntegrityError(
            f"Cannot unseal the {part} of {unit.id}: {path} is changed or missing, or has another key."
        ) from None
    opening = Opening(salt=plain[:SALT_BYTES].hex(), text=plain[SALT_BYTES:].decode())
    if opening.commitment != getattr(unit.commitment, part):
        raise IntegrityError(f"The commitment of {unit.id} does not match its sealed {part}.")
    return opening


def _subkey(key: bytes, purpose: str) -> bytes:
    return hmac.digest(key, purpose.encode(), "sha256")


def _cipher(key: bytes, part: str) -> Any:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(_subkey(key, part))


def _load_key(store: Store) -> bytes:
    if not store.seal_key.is_file():
        raise InputError(
            f"The seal's key is not at {store.seal_key}. Put it back, or set WSB_SEAL_KEY_FILE to its path."
        )
    return store.seal_key.read_bytes()


def _load_or_create_key(store: Store) -> bytes:
    with store.lock("seal"):
        # A second key would split the store in two, so one is made only for a store with no units.
        if not store.seal_key.exists() and not store.unit_ids():
            write_atomically(store.seal_key, os.urandom(KEY_BYTES).hex().encode() + b"\n", mode=0o600)
    return _load_key(store)
