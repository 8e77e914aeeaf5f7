"""A unit's sealed questions and gold, and the key that opens them."""

import os

from wsb.protocol.errors import InputError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.seal import Opening, SealedPart, SealKey
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.util.files import write_atomically


def open_questions(store: Store, unit: Unit) -> tuple[Question, ...]:
    return unseal(store, unit, "questions").questions()


def open_gold(store: Store, unit: Unit) -> tuple[Gold, ...]:
    return unseal(store, unit, "gold").gold()


def unseal(store: Store, unit: Unit, part: SealedPart) -> Opening:
    return load_key(store).unseal(unit, part, store.sealed(unit.id, unit.version, part))


def load_or_create_key(store: Store) -> SealKey:
    require_own_key(store)
    with store.lock("seal"):
        if not store.seal_key.exists():
            write_atomically(store.seal_key, SealKey.new_secret(), mode=0o600)
    return load_key(store)


def require_own_key(store: Store) -> None:
    """Refuse any key but the one that has sealed this store's units. A second would split it in two."""
    if not (any(store.sealed_files()) or store.unit_ids()):
        return
    key = load_key(store)
    # One file is proof enough, and importing again is how a damaged one is mended.
    opened = (key.opens(path.parts[-3], path.stem, path) for path in store.sealed_files())
    if any(store.sealed_files()) and not any(opened):
        raise InputError(
            f"{store.seal_key} is not the key that sealed this store's questions. "
            "Put that one back, or set WSB_SEAL_KEY_FILE to its path."
        )


def has_key(store: Store) -> bool:
    return os.access(store.seal_key, os.R_OK) and store.seal_key.is_file()


def load_key(store: Store) -> SealKey:
    try:
        return SealKey(store.seal_key.read_bytes())
    except PermissionError:
        raise InputError(
            f"The seal's key, {store.seal_key}, is not yours to read, and this needs the questions or gold. "
            "Ask its owner for a copy, and set WSB_SEAL_KEY_FILE to its path."
        ) from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise InputError(
            f"The seal's key is not at {store.seal_key}. Put it back, or set WSB_SEAL_KEY_FILE to its path."
        ) from None
