"""Shorten and paginate the text of tool results."""

import re
from collections.abc import Sequence
from os.path import commonprefix

MAX_RESULT_CHARS = 24_000
LISTING_CHARS = 6_000
NAMED_FILES = 3  # more in one folder are shown as a pattern


def count_fitting(blocks: Sequence[str], chars: int = MAX_RESULT_CHARS) -> int:
    """Count how many of the first blocks fit in `chars`. The first one always does."""
    used = 0
    for count, block in enumerate(blocks):
        used += len(block) + 1
        if count and used > chars:
            return count
    return len(blocks)


def listing_page(blocks: Sequence[str], page: int) -> tuple[slice, str]:
    """Return the slice of blocks on one page of a listing, and that page's text."""
    start = end = 0
    for _ in range(min(page, len(blocks) + 1)):
        start, end = end, end + count_fitting(blocks[end : end + LISTING_CHARS], LISTING_CHARS)
    lines = [*blocks[start:end], *next_page_hint(len(blocks) - end, page)]
    return slice(start, end), "\n".join(lines) or "Nothing more."


def next_page_hint(left: int, page: int) -> list[str]:
    return [f"{left} more: page={page + 1}"] if left else []


def join_first(names: Sequence[str], limit: int) -> str:
    rest = [f"+{len(names) - limit} more"] if len(names) > limit else []
    return ", ".join([*names[:limit], *rest])


def files_or_patterns(files: Sequence[str], limit: int) -> str:
    """Name files, or give a pattern for a folder's many. A Worker can cite the pattern as it stands."""
    by_folder: dict[str, list[str]] = {}
    for file in dict.fromkeys(files):
        by_folder.setdefault(file[: file.rfind("/") + 1], []).append(file)
    names = []
    for folder, held in by_folder.items():
        ending = shared_start([file[::-1] for file in held])[::-1].rpartition("/")[2]
        pattern = f"{folder}*{re.sub(r'^[^._ -]*', '', ending)} ({len(held)} files)"
        names += held if len(held) <= NAMED_FILES else [pattern]
    return join_first(names, limit)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or f'{one}s'}"


def column_names(names: Sequence[str], limit: int = 40) -> str:
    """List names, with quotes only where one could be taken for several."""
    return join_first([f'"{name}"' if "," in name else " ".join(name.split()) for name in names], limit)


def shared_start(texts: Sequence[str]) -> str:
    return commonprefix(texts)  # noqa: RUF071, as characters are meant, not folders
