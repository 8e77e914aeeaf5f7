"""Changes to a workflow's text. Each raises `InputError` if it cannot be applied, and says why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import islice, product
from typing import NamedTuple

from wsb.protocol.errors import InputError
from wsb.workflows.prose import Section, read_prose
from wsb.workflows.workflow import Workflow


@dataclass(frozen=True)
class Addition:
    """Adds a paragraph to the end of a stage's section or, with no stage, of the shared rules."""

    stage: str
    text: str

    def applied_to(self, workflow: Workflow) -> str:
        before, part, after = split_at_section(workflow, self.stage)
        if not self.stage:
            first = min((section.line for section in _sections(workflow).values()), default=None)
            lines = part.split("\n")
            cut = first - 1 if first else len(lines)
            part, after = "\n".join(lines[:cut]), "\n".join(lines[cut:])
        return f"{before}{part.rstrip()}\n\n{self.text}\n" + (f"\n{after}" if after else "")


@dataclass(frozen=True)
class Replacement:
    """Replaces words in a stage's section or, with no stage, anywhere. Line breaks are ignored."""

    stage: str
    old: str
    new: str

    def applied_to(self, workflow: Workflow) -> str:
        before, part, after = split_at_section(workflow, self.stage)
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        changed, count = re.subn(pattern, lambda _: self.new, part)
        if count != 1:
            place = f"the stage {self.stage}" if self.stage else "the workflow"
            raise InputError(f"The text to replace must stand once in {place}, and stands {count} times.")
        return before + changed + after


@dataclass(frozen=True)
class Rewrite:
    """An edited copy of the baseline. Its edits are merged, word by word, with the changes kept so far."""

    baseline: str
    copy: str

    def applied_to(self, workflow: Workflow) -> str:
        words = _words(self.baseline)
        kept, own = _splices(words, _words(workflow.text)), _splices(words, _words(self.copy))
        own = [splice for splice in own if splice not in kept]
        if any(a.start < b.end and b.start < a.end for a, b in product(kept, own)):
            raise InputError("It edits words that a kept hypothesis has changed too.")
        # Work from the end, so that positions stay valid. At one place, the kept words go first.
        for splice in sorted([*own, *kept], key=lambda splice: (splice.start, splice.end), reverse=True):
            words[splice.start : splice.end] = splice.words
        return "".join(words)


def diff_of(before: str, after: str) -> str:
    """A unified diff, without the two lines that would name files."""
    lines = unified_diff(before.splitlines(), after.splitlines(), n=2, lineterm="")
    return "\n".join(islice(lines, 2, None))


def added_text(diff: str) -> str:
    return "\n".join(line[1:] for line in diff.split("\n") if line.startswith("+"))


class _Splice(NamedTuple):
    start: int
    end: int
    words: list[str]


def _words(text: str) -> list[str]:
    """Split text into words, each with the white space before it, so that appending changes no old word."""
    return re.findall(r"\s*\S+|\s+", text)


def _splices(old: Sequence[str], new: Sequence[str]) -> list[_Splice]:
    """List the edits that turn `old` into `new`, ignoring spaces at the ends of lines."""
    a, b = ([re.sub(r"[^\S\n]+\n", "\n", word) for word in words] for words in (old, new))
    opcodes = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    return [_Splice(start, end, b[low:high]) for tag, start, end, low, high in opcodes if tag != "equal"]


def _sections(workflow: Workflow) -> dict[str, Section]:
    lines = list(enumerate(workflow.text.split("\n"), 1))
    return read_prose(lines, [stage.name for stage in workflow.stages]).sections


def split_at_section(workflow: Workflow, name: str) -> tuple[str, str, str]:
    """Split a workflow's text into what is before a stage's section, the section, and what is after."""
    if not name:
        return "", workflow.text, ""
    stages = {stage.name: stage for stage in workflow.stages}
    if name not in stages:
        raise InputError(f"The workflow has no stage {name}. Its stages: {', '.join(stages)}.")
    section = _sections(workflow).get(name)
    if section is None:  # the stage uses the shipped section, which must be written out to be edited
        return f"{workflow.text.rstrip()}\n\n### `{name}`\n\n", f"{stages[name].text}\n", ""
    lines = re.split(r"(?<=\n)", workflow.text)
    start, end = section.line, section.line + len(section.lines)
    return "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])
