"""A unit's sealed questions and gold, and the key that opens them."""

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
    with store.lock("seal"):
        # A second key would split the store in two, so one is made only for a store with no units.
        if not store.seal_key.exists() and not store.unit_ids():
            write_atomically(store.seal_key, SealKey.new_secret(), mode=0o600)
    return load_key(store)


def load_key(store: Store) -> SealKey:
    if not store.seal_key.is_file():
        raise InputError(
            f"The seal's key is not at {store.seal_key}. Put it back, or set WSB_SEAL_KEY_FILE to its path."
        )
    return SealKey(store.seal_key.read_bytes())
