"""Cut a passage to what answers a query: whole sentences and rows, or their whole paragraph or table."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, takewhile

from wsb.surface.search.relevance import Occurrence, Relevance
from wsb.surface.search.words import STOP_WORDS, split_words
from wsb.surface.text.blocks import TABLE_ROWS, Block, Span, blocks_of, lines_of, table_block
from wsb.surface.text.passages import compact
from wsb.surface.text.rows import header_above, is_figures, is_row, is_year

CLOSE_ROW, CLOSE_SENTENCE = 0.4, 0.65  # of the best one's score, for another to be shown too
TABLE_STRETCH = 1.5  # a table may take this much of the room, as a part of one may mislead
EXPLANATION = 0.4  # of a table's score, for a sentence to be shown with it
ROWS_BELOW = 4  # a heading in a table has no figures of its own
CAPTION_LINES = 2
PRINTED_TABLE_DISCOUNT = 0.9  # a whole table holds more of any query than a sentence can

_LABEL_OF_FIGURES = re.compile(r"(?m)^\|([^|\n]*)\|[^\d\n]*\d")
_CELLS_OR_FIELD = re.compile(r"\|[^|]*\|.*\||[^|(][^|:]{0,80}: ")


class Passage:
    """A passage, and the sentence or table in it that matches the query best."""

    def __init__(
        self,
        text: str,
        found: list[Occurrence],
        relevance: Relevance,
        *,
        is_card: bool,
        is_page: bool = False,
    ) -> None:
        self.text, self._found, self._relevance = text, found, relevance
        self._starts = [each.start for each in found]
        lines = lines_of(text)
        self.is_mostly_rows = is_card or 2 * sum(is_row(self._cut(line)) for line in lines) > len(lines)
        # However many rows a page has, they may be of several tables, each under its own caption.
        self.is_table = bool(lines) and (is_card or (self.is_mostly_rows and not is_page))
        self._blocks = [table_block(text, lines)] if self.is_table else blocks_of(text)
        places = [
            (
                self._score(span) * (PRINTED_TABLE_DISCOUNT if block.is_table and not self.is_table else 1),
                span,
                block,
            )
            for block in self._blocks
            for span in ([block.span] if block.is_table else block.pieces)
        ]
        self.score, self._best, self._block = max(
            places, key=lambda place: place[0], default=(0.0, (0, 0), Block([(0, 0)], False))
        )
        self.matched = self._within(self._best)

    def label_score(self) -> float:
        """How well the query names a row of figures. Words of the label that it lacks count against that."""
        scores = [0.0]
        for label in _LABEL_OF_FIGURES.finditer(self.text):
            if found := self._within(label.span(1)):
                words = sum(word not in STOP_WORDS for word in split_words(label[1]))
                scores.append(self._relevance.score(found) * len(found) / max(words, len(found)))
        return max(scores)

    def excerpt(self, chars: int) -> tuple[int, str]:
        """Return the place that decides the header, and about `chars` characters with `…` for each gap."""
        if len(self.text) <= chars:
            return len(self.text) - len(self.text.lstrip()), compact(self.text)
        chosen = self._rows(chars) if self._block.is_table else self._sentences(chars)
        at = min(chosen)[0]
        spans = sorted(self._with_explanations(chosen, chars) if self._block.is_table else chosen)
        pieces = [self._gap_mark(spans[0]) * bool(self.text[: spans[0][0]].strip()), self._cut(spans[0])]
        for (_, end), span in pairwise(spans):
            between = self.text[end : span[0]]
            gap = "\n" if self.is_table else "\n" + (self._gap_mark(span) or "…\n")
            pieces += [gap if between.strip() else between, self._cut(span)]
        is_cut = len(spans) < len(self._block.pieces) if self.is_table else self.text[spans[-1][1] :].strip()
        return at, compact("".join(pieces) + (self._gap_mark(spans[-1]) or "\n…") * bool(is_cut))

    def _gap_mark(self, beside: Span) -> str:
        """A row keeps its line to itself."""
        return "" if self.is_table or is_row(self._cut(beside)) else "…"

    def _rows(self, chars: int) -> set[Span]:
        """Choose all of the table, or else its title, its header and the rows that match best."""
        title, *others = pieces = self._block.pieces
        if _size(pieces) <= chars * (1 if self.is_table else TABLE_STRETCH):
            return set(pieces)
        if self.is_table and (one := self._best_of_several()) and _size(one) <= chars * TABLE_STRETCH:
            return {title, *one}
        # A footnote has many of a query's words and none of its data.
        data = [row for row in others if _CELLS_OR_FIELD.match(self._cut(row))] if self.is_table else pieces
        if not self.is_table:  # a printed table has its years in the header, so they choose no row
            data = [
                row for row in data if not all(is_year(self._cut(each[:2])) for each in self._within(row))
            ]
        best = self._close_ones(data or others, CLOSE_ROW)
        best = [*self._covering(data or others), *best]
        rows = [row for row in best if self._is_row(row)]
        header = header_above(self.text, (rows or best or [title])[0][0])
        heads = [row for row in pieces if self._cut(row) in header.splitlines()]
        chosen = {*([title] if self.is_table else best[:1]), *heads[:2], *rows[:1]}
        chosen = _fitting(chosen | self._caption(), best, chars)
        if not rows:  # only the title or the header matches, so the first rows show what the table holds
            return _fitting(chosen or {title}, others, chars)
        headings = [] if self.is_table else [row for row in best if row in chosen and row not in rows]
        below = (pieces[at : at + ROWS_BELOW] for row in headings if (at := pieces.index(row) + 1))
        return _fitting(chosen, chain.from_iterable(below), chars)

    def _caption(self) -> set[Span]:
        """The lines just above a page's table, which give its subject and the unit of its figures."""
        above = (
            []
            if self.is_table
            else list(takewhile(lambda line: not is_row(self._cut(line)), self._block.pieces))
        )
        return set() if above == self._block.pieces else set(above[-CAPTION_LINES:])

    def _best_of_several(self) -> list[Span]:
        """Choose among the tables that blank lines divide. There is none to choose if there is only one."""
        tables: list[list[Span]] = [[]]
        for row in self._block.pieces:
            tables[-1].append(row)
            if self.text.startswith("\n\n", row[1]):
                tables.append([])
        tables = [rows for rows in tables if len(rows) >= TABLE_ROWS]
        return max(tables, key=lambda rows: self._score((rows[0][0], rows[-1][1]))) if tables[1:] else []

    def _covering(self, spans: list[Span]) -> Iterator[Span]:
        """Yield a span for each part of the query, so that rows for one word do not crowd out another."""
        left = {span: found for span in spans if (found := self._within(span))}
        while left:
            best = max(left, key=lambda span: (self._relevance.score(left[span]), span[0] - span[1]))
            yield best
            covered = {each.term for each in left[best]}
            fresh = (
                (span, [each for each in found if each.term not in covered]) for span, found in left.items()
            )
            left = {span: found for span, found in fresh if found}

    def _with_explanations(self, rows: set[Span], chars: int) -> set[Span]:
        """Add the sentences around a table that hold a part of the query which its rows do not."""
        shown = {each.term for row in rows for each in self._within(row)}
        telling = [span for span in self._prose if any(each.term not in shown for each in self._within(span))]
        least = EXPLANATION * self.score
        return _fitting(
            rows, [s for s in self._close_ones(telling, CLOSE_SENTENCE) if self._score(s) >= least], chars
        )

    @property
    def _prose(self) -> list[Span]:
        return [piece for block in self._blocks if not block.is_table for piece in block.pieces]

    def _is_row(self, span: Span) -> bool:
        line = self._cut(span)
        if is_row(line):
            return bool(header_above(self.text, span[0]))
        return self.is_table or is_figures(line)

    def _sentences(self, chars: int) -> set[Span]:
        """Choose the best sentence and those nearly as good, and then what follows it and comes before it."""
        chosen = _fitting({self._best}, self._close_ones(self._prose, CLOSE_SENTENCE), chars)
        paragraph = self._block.pieces
        after = [piece for piece in paragraph if piece > self._best]
        # A paragraph often only announces the next one, or a table.
        following = [block for block in self._blocks if block.span > self._block.span][:2]
        announced = [block for block in following if block.is_table] or ([] if after else following)
        after += announced[0].pieces if announced else []
        before = [piece for piece in reversed(paragraph) if piece < self._best]
        return _fitting(_fitting(chosen, after, chars), before, chars)

    def _close_ones(self, spans: list[Span], closeness: float) -> list[Span]:
        scores = {span: score for span in spans if (score := self._score(span))}
        least = closeness * max(scores.values(), default=0)
        return sorted((span for span in scores if scores[span] >= least), key=lambda span: -scores[span])

    def _cut(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def _within(self, span: Span) -> list[Occurrence]:
        return self._found[bisect_left(self._starts, span[0]) : bisect_left(self._starts, span[1])]

    def _score(self, span: Span) -> float:
        found = self._within(span)
        return self._relevance.score(found) if found else 0.0


def _size(spans: Iterable[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)


def _fitting(chosen: set[Span], more: Iterable[Span], chars: int) -> set[Span]:
    """Add spans in their order, up to the first that does not fit."""
    chosen, room = set(chosen), chars - _size(chosen)
    for span in (span for span in more if span not in chosen):
        if (room := room - _size([span])) < 0:
            break
        chosen.add(span)
    return chosen
