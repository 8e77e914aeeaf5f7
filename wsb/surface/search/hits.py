"""Choose the hits of a search from an index's candidates, by how closely together they hold the query."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from wsb.surface.search.excerpts import Passage
from wsb.surface.search.relevance import Relevance
from wsb.surface.search.words import files_named_in
from wsb.surface.text.paging import page_to_read
from wsb.surface.text.passages import Hit, Page, Snippet

CANDIDATES = 30
MAX_READ_CHARS = 100_000  # of one passage
CLOSENESS_WEIGHT = 1.1  # beside the index's own score, in which matching words have the weight 1
NAMED_FILE_WEIGHT = 0.5
ROW_LABEL_WEIGHT = 1.0  # a page that has the figure beats one that speaks of it
SOME_ROWS_DISCOUNT = 0.85  # a few rows of a long table repeat its words, and seldom answer
SCRAP_WORDS, SCRAP_CHARS = 7, 60
SCRAP_DISCOUNT = 0.5  # an index favours a very short passage, such as a sign-off, for one word

PagesOf = Callable[[str], Sequence[Page]]


class Room(NamedTuple):
    """The characters that a hit may take."""

    best: int
    other: int
    whole_table: int  # the best, if it holds all of its table


class Candidate(NamedTuple):
    hit: Hit
    score: float
    is_card: bool


class Found(Snippet):
    share: float  # of the query that the excerpt and its file's name hold, from 0 to 1
    score: float
    is_table: bool
    is_named: bool  # the query has its file's name


class _Read(NamedTuple):
    candidate: Candidate
    passage: Passage
    share: float
    score: float
    is_whole_table: bool
    is_named: bool


def best_hits(
    query: str,
    rankings: Sequence[Sequence[Candidate]],
    k: int,
    room: Room,
    pages_of: PagesOf,
) -> list[Found]:
    """Pick `k` hits from the rankings of one index or several."""
    # Scores from two indexes cannot be compared, so their hits are interleaved.
    turns = zip_longest(*(_reranked(query, ranking, pages_of) for ranking in rankings))
    hits: list[Found] = []
    seen: set[tuple[object, ...]] = set()
    repeats: list[Found] = []
    for each in (each for turn in turns for each in turn if each):
        if len(hits) < k and (place := tuple(each.candidate.hit.values())) not in seen:
            pages = pages_of(each.candidate.hit["file"])
            chars = room.other if hits else room.whole_table if each.is_whole_table else room.best
            found = _found(each, chars, pages)
            # The same footnote or boilerplate in many files is shown again only if nothing else is left.
            gist = (each.passage.excerpt(room.other)[1],)
            (repeats if gist in seen else hits).append(found)
            seen |= {place, gist}
    return (hits + repeats)[:k]


def _reranked(query: str, ranking: Sequence[Candidate], pages_of: PagesOf) -> list[_Read]:
    texts = [candidate.hit["text"][:MAX_READ_CHARS] for candidate in ranking]
    relevance = Relevance(query, texts)
    named = files_named_in({candidate.hit["file"] for candidate in ranking}, query)
    read = []
    for candidate, text, found in zip(ranking, texts, relevance.in_texts, strict=True):
        passage = Passage(
            text, found, relevance, is_card=candidate.is_card, is_page=bool(candidate.hit["page"])
        )
        in_name = relevance.occurrences(f"{candidate.hit['file']} {candidate.hit['sheet'] or ''}")
        share = relevance.share([*passage.matched, *in_name])
        closeness = passage.score + share - relevance.share(passage.matched)
        is_named = candidate.hit["file"] in named
        score = candidate.score + CLOSENESS_WEIGHT * closeness + NAMED_FILE_WEIGHT * is_named
        if candidate.hit["page"]:
            score += ROW_LABEL_WEIGHT * passage.label_score()
        are_rows = passage.is_table and not candidate.is_card
        is_whole = are_rows and any(_is_block_of(page.text, text) for page in pages_of(candidate.hit["file"]))
        if are_rows and not is_whole:
            score *= SOME_ROWS_DISCOUNT
        if len(text.split()) < SCRAP_WORDS and len(text) < SCRAP_CHARS and share < 0.5:
            score *= SCRAP_DISCOUNT
        read.append(_Read(candidate, passage, share, score, is_whole, is_named))
    return sorted(read, key=lambda each: -each.score)


def _is_block_of(page: str, text: str) -> bool:
    """Whether the text starts and ends at a blank line, or at an end of the page."""
    start = page.find(text)
    ends_there = text.endswith("\n\n") or start + len(text) == len(page)
    return ends_there and (start == 0 or (start > 1 and page[start - 2 : start] == "\n\n"))


def _found(read: _Read, chars: int, pages: Sequence[Page]) -> Found:
    hit, passage = read.candidate.hit, read.passage
    at, text = passage.excerpt(chars)
    header, read_page = "", str(hit["page"] or "")
    for page in () if read.candidate.is_card else pages:
        if (page.number, page.sheet) == (hit["page"], hit["sheet"]) and (
            start := page.text.find(passage.text.rstrip())
        ) >= 0:
            header = page.lines_above(start + at, text)
            read_page = page_to_read(pages, page, start + at)
            break
    return Found(
        hit=hit | {"text": text},
        header=header,
        read_page=read_page,
        share=read.share,
        score=read.score,
        is_table=passage.is_mostly_rows,
        is_named=read.is_named,
    )
