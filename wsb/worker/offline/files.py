"""Answers that are files: list them, or locate the one that says something."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import JsonValue

from wsb.worker.offline.request import Request
from wsb.worker.offline.solution import Solution
from wsb.worker.offline.tools import TracedTools
from wsb.worker.offline.vocabulary import APPEARS, FILE, FILES, LISTING, MENTIONS, OPERATORS, TEXT, WORKSPACE
from wsb.worker.offline.words import Word, stems_of

MAX_LOCATED_FILES = 30
HITS_TO_RULE_OUT_A_SECOND_FILE = 3

_COUNTING = ("how", "many", "number", "count")


def list_files(request: Request, tools: TracedTools) -> Solution | None:
    """List or count files: `How many PDF files are in the contracts folder?`

    Each content word must be a folder or an extension.
    """
    if request.files or not request.says(FILES | {"file names"}) or request.says(MENTIONS):
        return None
    if request.says({f"{word} {files}" for word in ("in", "in the", "from the") for files in FILES}):
        return None  # it asks what is inside them
    counts = request.says(OPERATORS["count"])
    content = request.content(FILE, FILES, WORKSPACE, LISTING, _COUNTING if counts else ())
    files = [file for file in tools.files() if {word.stem for word in content} <= _folders_and_type(file)]
    if not files:
        return None
    return Solution(len(files) if counts else _names(files), files, "Listed the files.")


def locate(request: Request, tools: TracedTools) -> Solution | None:
    """Name the file that holds a text: `Which file mentions the roof grant?`

    All the content words must stand in the file as one phrase.
    """
    if not (phrase := _sought_phrase(request)):
        return None
    wants_several = request.says(FILES)
    hits = tools.find(phrase, None, MAX_LOCATED_FILES if wants_several else HITS_TO_RULE_OUT_A_SECOND_FILE)
    if len({hit["file"] for hit in hits}) == MAX_LOCATED_FILES:
        return None
    files = list(dict.fromkeys(hit["file"] for hit in hits if _holds_whole(hit["text"], phrase)))
    files = [file for file in files if file not in request.files]
    if not files or (len(files) > 1 and not wants_several):
        return None
    return Solution(_names(files) if wants_several else _names(files)[0], files, f"Found {phrase!r}.")


def _sought_phrase(request: Request) -> str | None:
    asks_where = request.words[0].plain == "where" and request.says(APPEARS)
    content = request.content(FILE, FILES, WORKSPACE, LISTING, MENTIONS, APPEARS, TEXT)
    content = sorted([*content, *request.files.values()], key=lambda word: word.start)
    if not content or not (asks_where or request.says(FILE | FILES)) or _is_the_speaker(content[0], request):
        return None
    if len(content) == 1 and content[0].is_quoted:
        return content[0].text
    if not request.says(MENTIONS | APPEARS):
        return None
    return request.text[content[0].start : content[-1].end]


def _is_the_speaker(subject: Word, request: Request) -> bool:
    """Whether the question is what the subject mentions, rather than what mentions the subject."""
    before = [word.plain for word in request.words if word.end <= subject.start and word.plain != "the"]
    after = [word.plain for word in request.words if word.start >= subject.end]
    is_an_object = not MENTIONS.isdisjoint(before)
    return before[-1:] in (["in"], ["by"]) or (not is_an_object and not MENTIONS.isdisjoint(after))


def _holds_whole(text: str, phrase: str) -> bool:
    """Whether the phrase is there other than as part of a longer word or number."""
    body = r"\s*".join(map(re.escape, "".join(phrase.split())))
    before = r"(?<![a-z0-9])" * _is_latin(phrase[0]) + r"(?<!\d[.,])" * phrase[0].isdigit()
    after = r"(?![a-z0-9])" * _is_latin(phrase[-1]) + r"(?![.,]\d)" * phrase[-1].isdigit()
    return bool(re.search(before + body + after, text, re.IGNORECASE))


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _folders_and_type(file: str) -> set[str]:
    path = PurePosixPath(file)
    return set(stems_of(f"{path.parent} {path.suffix}"))


def _names(files: Sequence[str]) -> list[JsonValue]:
    """Bare names, but whole paths for files that share one."""
    names = [PurePosixPath(file).name for file in files]
    uses = Counter(names)
    return [name if uses[name] == 1 else file for name, file in zip(names, files, strict=True)]
