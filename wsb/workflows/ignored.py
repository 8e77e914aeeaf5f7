"""The keys of a workflow that are accepted and change nothing, and what happens instead of each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from wsb.util.text import some_of

LINES_NAMED = 8

# Spacedock's keys for a stage.
INSTEAD_OF = {
    "fresh": "every stage starts from an empty conversation",
    "gate": "no person is asked to approve. To have the work checked, add a stage with feedback-to",
    "agent": "wsb's own agent runs the stage. Put the instructions in the stage's section",
    "worktree": "stages hand each other files, and use no git",
    "concurrency": "--concurrency sets how many questions are worked on at once",
    "parked": "no question waits: each goes through all the stages",
}
# The names that Claude Code, on which Spacedock runs, takes for whichever model of a family is newest.
MODEL_FAMILIES = ("sonnet", "opus", "haiku", "opusplan")

NO_EXACT_MODEL = (
    "{name} names no exact model, so --model runs the stage (in the Builder, --builder-model). "
    "To use another, write its full name, as for --model"
)
NOT_A_STAGE = "it counts only for a stage, or under stages.defaults"
DESCRIBES = "wsb reads only `stages`, and takes each question through them on its own"
TERMINAL = "a terminal state does no work"
NO_REVIEWER = "only a stage with feedback-to rejects work"
LABEL = "the order of the stages and feedback-to decide what runs next"

_NO = ("false", "no")
_AS_WSB_DOES = {
    "fresh": ("true", "yes"),
    "gate": _NO,
    "worktree": _NO,
    "parked": _NO,
    "entity-type": ("question",),
}


@dataclass(frozen=True, order=True)
class IgnoredKey:
    line: int
    key: str
    message: str

    @classmethod
    def at(cls, line: int, key: str, instead: str) -> "IgnoredKey":
        return cls(line, key, f"{key} is ignored: {instead}.")


def is_kept_anyway(key: str, value: str) -> bool:
    """Whether a key asks for what wsb always does, as `fresh: true` does."""
    return value in _AS_WSB_DOES.get(key, ())


def warning_lines(origin: str, ignored: Iterable[IgnoredKey]) -> list[str]:
    """Word each warning once, with all the lines that it is about."""
    numbers = defaultdict(list)
    for each in ignored:
        numbers[each.message].append(str(each.line))
    return [
        f"{origin}, line{'s' * (len(lines) > 1)} {some_of(lines, LINES_NAMED)}: {message}"
        for message, lines in numbers.items()
    ]
