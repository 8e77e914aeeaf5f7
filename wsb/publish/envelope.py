"""Ed25519 signatures in a DSSE envelope."""

import base64
from pathlib import Path
from typing import Literal

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.record import Record
from wsb.util.files import write_atomically

PayloadType = Literal["application/vnd.in-toto+json"]
PAYLOAD_TYPE: PayloadType = "application/vnd.in-toto+json"


class Signature(Record):
    keyid: str
    sig: str


class Envelope(Record):
    """The fields are named as DSSE names them."""

    payloadType: PayloadType
    payload: str
    signatures: tuple[Signature]

    @classmethod
    def sign(cls, payload: bytes, key: Ed25519PrivateKey) -> "Envelope":
        signature = Signature(
            keyid=fingerprint(key.public_key()), sig=_encode(key.sign(_signed_bytes(payload)))
        )
        return cls(payloadType=PAYLOAD_TYPE, payload=_encode(payload), signatures=(signature,))

    def unchecked_payload(self) -> bytes:
        return _decode(self.payload)

    def check(self, key: Ed25519PublicKey) -> None:
        (signature,) = self.signatures
        try:
            key.verify(_decode(signature.sig), _signed_bytes(self.unchecked_payload()))
        except InvalidSignature:
            raise IntegrityError("its signature does not match its content") from None
        if signature.keyid != fingerprint(key):
            raise IntegrityError("its key id is not the signer's fingerprint")


def fingerprint(key: Ed25519PublicKey) -> str:
    """Hash the key's DER form, as `openssl pkey -pubin -outform DER | sha256sum` does."""
    return sha256(
        key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    )


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def create_private_key(path: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_atomically(path, pem, mode=0o600)


def read_private_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            f"{path} is not an unencrypted Ed25519 private key in PEM form. "
            "`openssl genpkey -algorithm ed25519` makes one."
        )
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    key = parse_public_key(path.read_bytes()) if path.is_file() else None
    if key is None:
        raise InputError(f"{path} is not an Ed25519 public key in PEM form, such as `wsb export` writes.")
    return key


def parse_public_key(pem: bytes) -> Ed25519PublicKey | None:
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, Ed25519PublicKey) else None


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decode(text: str) -> bytes:
    """Base64 has spare bits at its end, so only the one spelling that we write is accepted."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = b""
    if _encode(data) != text:
        raise IntegrityError("its base64 text is damaged")
    return data
