"""One row of the speed table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """Two times for the same work, in seconds."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float
    """How many times faster we aim to be. Below 1, the peer is a floor that we aim to stay near."""
    note: str = ""
    holds: bool = True
    """False if a condition beside the ratio is broken."""

    def cells(self) -> tuple[str, ...]:
        speedup = self.theirs / self.ours
        if self.target >= 1:
            ratio, target = f"{speedup:.1f} × faster", f"{self.target:g}"
        else:
            ratio, target = f"{1 / speedup:.2f} × as long", f"{1 / self.target:g}"
        met = "yes" if speedup >= self.target and self.holds else "no"
        return self.work, duration(self.ours), self.peer, duration(self.theirs), ratio, target, met, self.note


HEADING = ("work", "wsb", "peer", "its time", "ratio", "target", "met", "note")


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
