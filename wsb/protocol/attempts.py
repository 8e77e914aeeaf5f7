"""Count how often one Worker was put to one build's questions, from the build's ledger alone."""

from wsb.protocol.ledger import Ledger

TAKEN_OVER = "taken_over"  # the flag of an answer that was kept from unfinished work at another endpoint


def record_repeat(ledger: Ledger, worker: str, other: str) -> None:
    """Say that two keys are one Worker, and that some question has an answer of its own under each."""
    first, second = sorted((worker, other))
    ledger.record("released", same_worker=[first, second])


def attempts_of(ledger: Ledger, worker: str) -> int:
    """Each of the attempts gets the same count, so it does not matter which of them is shown."""
    listed = (event.data.get("same_worker") for event in ledger.find_all("released"))
    pairs = [set(map(str, keys)) for keys in listed if isinstance(keys, list)]
    found = {worker}
    while more := {key for pair in pairs if pair & found for key in pair} - found:
        found |= more
    return len(found)
