"""The geometry of line and dot charts. The `chart` macro in `parts.html` draws it as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

TICKS = 5
LABEL_HEIGHT = 15
LETTER_WIDTH = 7.5
MAX_LABEL_CHARS = 22


@dataclass(frozen=True)
class Axis:
    """A chart's axis, which runs from its first tick to its last."""

    label: str
    ticks: tuple[float, ...]
    logarithmic: bool = False

    @classmethod
    def linear(cls, label: str, values: Iterable[float]) -> "Axis":
        """Make an axis with round ticks that cover the values and zero."""
        values = [0, *values]
        low, high = min(values), max(values)
        rough = (high - low or 1) / TICKS
        magnitude = 10 ** math.floor(math.log10(rough))
        step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls(label, tuple(step * index for index in range(first, last + 1)))

    @classmethod
    def log(cls, label: str, values: Iterable[float]) -> "Axis":
        """Make an axis with powers of ten that cover the positive values."""
        exponents = [math.log10(value) for value in values if value > 0] or [0]
        first = math.floor(min(exponents))
        last = max(math.ceil(max(exponents)), first + 1)
        return cls(label, tuple(10.0**exponent for exponent in range(first, last + 1)), logarithmic=True)

    @classmethod
    def tight_log(cls, label: str, values: Iterable[float]) -> "Axis":
        """Make a logarithmic axis that, over a short range, has ticks at 1, 2 and 5 and fits the values."""
        values = [value for value in values if value > 0] or [1]
        wide = cls.log(label, values)
        ticks = [power * factor for power in wide.ticks for factor in (1, 2, 5)]
        first = max((tick for tick in ticks if tick < min(values)), default=ticks[0] / 2)
        last = min(tick for tick in ticks if tick >= max(values))
        fitted = (first, *(tick for tick in ticks if first < tick <= last))
        return replace(wide, ticks=fitted) if len(fitted) <= 2 * TICKS else wide

    def holds(self, value: float) -> bool:
        return value > 0 or not self.logarithmic

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        scale = math.log10 if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return (scale(value) - low) / (high - low)


@dataclass(frozen=True)
class Line:
    name: str
    colour: int
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Dot:
    name: str
    colour: int
    x: float
    y: float
    whisker: tuple[float, float] | None = None
    hint: str = ""


@dataclass(frozen=True)
class Label:
    text: str
    colour: int
    left: float
    y: float

    @property
    def right(self) -> float:
        return self.left + LETTER_WIDTH * len(self.text)

    def overlaps(self, other: "Label") -> bool:
        return self.left < other.right and other.left < self.right and abs(self.y - other.y) < LABEL_HEIGHT


@dataclass(frozen=True)
class Chart:
    description: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    dots: Sequence[Dot] = ()

    width: ClassVar = 480
    height: ClassVar = 320
    left: ClassVar = 62
    right: ClassVar = 460
    top: ClassVar = 14
    bottom: ClassVar = 272

    def across(self, value: float) -> float:
        return round(self.left + (self.right - self.left) * self.x.share(value), 1)

    def down(self, value: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * self.y.share(value), 1)

    def path(self, line: Line) -> str:
        points = ((x, y) for x, y in line.points if self.x.holds(x) and self.y.holds(y))
        return " ".join(f"{self.across(x)},{self.down(y)}" for x, y in points)

    def labels(self) -> list[Label]:
        """Place each dot's name beside it, moved up where it would cover another."""
        placed: list[Label] = []
        for dot in sorted(self.dots, key=lambda dot: dot.y):
            text = dot.name if len(dot.name) <= MAX_LABEL_CHARS else f"{dot.name[: MAX_LABEL_CHARS - 1]}…"
            label = Label(text, dot.colour, self.across(dot.x) + 10, self.down(dot.y))
            if label.right > self.width:
                label = replace(label, left=label.left - 20 - LETTER_WIDTH * len(text))
            while any(map(label.overlaps, placed)):
                label = replace(label, y=label.y - 1)
            placed.append(label)
        return placed
