"""How far a piece of work has come, and how long its present stage may still take."""

import time
from typing import NamedTuple

SECONDS_BEFORE_AN_ESTIMATE = 1
MOST_UNTOLD_STAGES = 3


class _Stage(NamedTuple):
    name: str
    done: int
    total: int
    started: float
    done_at_start: int

    @property
    def text(self) -> str:
        return f"{self.name} {self.done:,} of {self.total:,}".lstrip()


class Activity:
    """One thread may report while another describes."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.started = time.monotonic()
        self._stage = _Stage("", 0, 0, self.started, 0)
        self._untold: list[str] = []

    def report(self, stage: str, done: int, total: int) -> None:
        last = self._stage
        if last.total and stage != last.name and len(self._untold) < MOST_UNTOLD_STAGES:
            self._untold.append(last.text)
        if stage == last.name and done >= last.done and last.done < last.total:
            self._stage = last._replace(done=done, total=total)
        else:
            self._stage = _Stage(stage, done, total, time.monotonic(), done)

    def advance(self) -> None:
        self._stage = self._stage._replace(done=self._stage.done + 1)

    @property
    def share(self) -> float | None:
        """The part of the stage that is done; None if no stage is under way."""
        stage = self._stage
        return stage.done / stage.total if stage.done < stage.total else None

    def news(self, now: float) -> str:
        """Describe it for a log, after the stages that have ended since the last time."""
        ended, self._untold = self._untold, []
        return "; ".join([*ended, self.describe(now)])

    def describe(self, now: float) -> str:
        stage = self._stage
        so_far = f"{duration_text(now - self.started)} so far"
        if not stage.total:
            return f"working, {so_far}"
        count = stage.text
        if stage.done >= stage.total:
            return f"{count}, still working, {so_far}"
        seconds, timed = now - stage.started, stage.done - stage.done_at_start
        if not timed or seconds < SECONDS_BEFORE_AN_ESTIMATE:
            return f"{count}, {so_far}"
        return f"{count}, about {duration_text(seconds / timed * (stage.total - stage.done))} left"


def duration_text(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 100 * 60 else f"{seconds / 3600:,.1f} h"
