"""Find which of many texts another one holds nearly whole, in time that grows about as their size does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NEARLY_ALL = 0.9
RUN = 12  # texts are compared by their runs of this many characters
SAMPLE = 256  # of a text's runs stand for it: those with the smallest hashes
MAX_TEXTS_PER_RUN = 8  # or files from one template would each be compared with all the others
CHUNK = 10**6

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Sketch(NamedTuple):
    length: int
    runs: NDArray[np.uint64]


def sketch_of(text: str) -> Sketch:
    runs = np.empty(0, np.uint64)
    for hashes in _hashed_runs(text):
        if len(runs) == SAMPLE:
            hashes = hashes[hashes < runs[-1]]
        runs = np.union1d(runs, hashes)[:SAMPLE].copy()
    return Sketch(len(text), runs)


class TextIndex:
    def __init__(self, sketches: Mapping[str, Sketch]) -> None:
        self._sketches = {name: sketch for name, sketch in sketches.items() if len(sketch.runs)}
        every_run = [np.empty(0, np.uint64), *(sketch.runs for sketch in self._sketches.values())]
        self._runs, counts = np.unique(np.concatenate(every_run), return_counts=True)
        # A text that is held has one of its rarest runs held, so only those need to lead to it.
        self._led_to: dict[int, list[str]] = defaultdict(list)
        for name, sketch in self._sketches.items():
            rarest = np.argsort(counts[np.searchsorted(self._runs, sketch.runs)], kind="stable")
            for run in sketch.runs[rarest[: _may_lack(sketch) + 1]].tolist():
                if len(self._led_to[run]) < MAX_TEXTS_PER_RUN:
                    self._led_to[run].append(name)

    def length(self, name: str) -> int:
        return self._sketches[name].length

    def held_by(self, text: str, likely: Iterable[str]) -> dict[str, float]:
        """Map the texts that this one holds nearly whole to the share held. The `likely` are always tried."""
        if not self._sketches:
            return {}
        known: set[int] = set()
        for hashes in _hashed_runs(text):
            places = np.searchsorted(self._runs, hashes).clip(max=len(self._runs) - 1)
            known.update(hashes[self._runs[places] == hashes].tolist())
        leads = {name for run in known for name in self._led_to.get(run, ())}
        shares = {}
        for name in sorted({*leads, *(name for name in likely if name in self._sketches)}):
            sketch = self._sketches[name]
            if len(text) + RUN >= NEARLY_ALL * sketch.length:
                lacking = len(set(sketch.runs.tolist()) - known)
                if lacking <= _may_lack(sketch):
                    shares[name] = 1 - lacking / len(sketch.runs)
        return shares


def _may_lack(sketch: Sketch) -> int:
    """A tenth of its runs or, in a short text, those that one changed character breaks."""
    return max(int((1 - NEARLY_ALL) * len(sketch.runs)), min(RUN, len(sketch.runs) // 2))


def _hashed_runs(text: str) -> Iterator[NDArray[np.uint64]]:
    for start in range(0, len(text) - RUN + 1, CHUNK):
        piece = text[start : start + CHUNK + RUN - 1].encode("utf-32-le", errors="replace")
        codes = np.frombuffer(piece, np.uint32).astype(np.uint64)
        hashes = np.zeros(len(codes) - RUN + 1, np.uint64)
        for offset in range(RUN):
            hashes = (hashes + codes[offset : offset + len(hashes)]) * _MIXER
        yield hashes
