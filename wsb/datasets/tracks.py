"""What a track changes in how its questions are put to a model. Most tracks change nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.units import Track


@dataclass(frozen=True)
class TrackRules:
    has_python: bool = False  # the Worker gets the `python` tool too
    question_text: Callable[[str, Path], str] = lambda text, workspace: text


def rules_of(track: Track) -> TrackRules:
    if track == "dab":
        from wsb.datasets.dab.units import with_description

        return TrackRules(has_python=True, question_text=with_description)
    return TrackRules()
