"""Fill a blank from a file's text. The blank is written out, or is the number that `how many` asks for."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from wsb.surface.text.passages import Hit
from wsb.worker.offline.request import Request
from wsb.worker.offline.solution import Solution, agreed
from wsb.worker.offline.tools import TracedTools
from wsb.worker.offline.vocabulary import FILE, FILLING, MENTIONS, OPERATORS, TEXT
from wsb.worker.offline.words import NUMBER, Word, stems_of, words_of

PASSAGES = 4
MAX_FILLING_CHARACTERS = 80
MAX_SENTENCE_CHARACTERS = 400
FEWEST_LETTERS = 4  # round a blank; fewer would line up by chance

_BLANK = re.compile(r"_{3,}")
_MARKUP = " \t\r\n*|`\"'“”"
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n(?=\s*[-*#|\n])|\|")
_MONEY = re.compile(rf"[$€£¥] ?{NUMBER}(?: ?(?:thousand|[mb]illion|bn|[km])\b)?", re.IGNORECASE)


def fill_blank(request: Request, tools: TracedTools) -> Solution | None:
    """Complete a quotation: `Fill in "Visits rose to ___ a year".` All its other words must line up."""
    sides = _BLANK.split(_statement(request))
    if len(sides) != 2 or sum(map(str.isalnum, "".join(sides))) < FEWEST_LETTERS:
        return None
    before, after = sides

    def fillings(hit: Hit, text: str) -> list[Solution]:
        how = "Lined the sentence up with the file's text."
        return [Solution(filling, [hit["file"]], how) for filling in _fillings(before, after, text)]

    # Markup and punctuation are often quoted loosely, so only a run of plain words is looked for.
    anchor = max(re.findall(r"[^\W_]+(?: [^\W_]+){0,7}", f"{before}\n{after}"), key=len)
    hits = tools.find(anchor, request.file, PASSAGES)
    found = [solution for hit in hits for solution in fillings(hit, hit["text"])]
    return agreed(found or [solution for hit in hits for solution in fillings(hit, tools.text_around(hit))])


def fill_quantity(request: Request, tools: TracedTools) -> Solution | None:
    """Read `How many days ...?` as `___ days`, and `How much ...?` as a sum of money.

    One sentence, with its file's name, must hold every content word.
    """
    content = request.content(FILE, MENTIONS, ["within"])
    unit: Word | None
    match [word.plain for word in content]:
        case ["how", "many", noun, _, *_] if noun not in OPERATORS["rows"] | OPERATORS["columns"]:
            unit, subject = content[2], content[3:]
        case ["how", "much", _, *_]:
            unit, subject = None, content[2:]
        case _:
            return None
    wanted = {stem for word in subject for stem in stems_of(word.text)}
    solutions = [
        Solution(quantity, [file], f"Read it in: {sentence}")
        for file, sentence in _sentences_about([unit, *subject] if unit else subject, request, tools)
        if wanted <= set(stems_of(f"{file} {sentence}")) and wanted & set(stems_of(sentence))
        for quantity in _quantities(sentence, unit)
    ]
    return agreed(solutions)


def _statement(request: Request) -> str:
    """The text that holds the blank; empty if the rest of the question asks for more than to fill it."""
    if not (blank := _BLANK.search(request.text)):
        return ""
    quotation = next((word for word in request.words if word.start < blank.start() < word.end), None)
    content = request.content(FILE, FILLING, MENTIONS, TEXT)
    if quotation:
        return quotation.text if content == [quotation] else ""
    start = request.text.find(": ", 0, blank.start()) + 1
    opens_with_an_instruction = all(word.start >= start for word in content)
    return request.text[start:] if opens_with_an_instruction else request.text


def _fillings(before: str, after: str, text: str) -> Iterator[str]:
    """Compare letters and digits only. A blank with no words on one side runs to its clause's border."""
    left, right = (r"[\W_]*".join(filter(str.isalnum, side)) for side in (before, after))
    inside = r"[^…]" if left and right else r"(?:(?![.,;:!?]\s)[^…\n|。]|(?<=\d),(?= \d{4}))"
    left = rf"(?<![a-z0-9]){left}(?![a-z])[\s:*|\"]*" if left else r"(?:^|(?<=[.,;:!?]\s)|(?<=[\n|。]))"
    right = rf"(?<![a-z]){right}(?![a-z0-9])" if right else r"(?=[.,;:!?](?:\s(?!\d{4})|$)|[\n|。]|$)"
    for match in re.finditer(rf"{left}({inside}{{1,{MAX_FILLING_CHARACTERS}}}?){right}", text, re.IGNORECASE):
        filling = _without_shown_marks(match[1], before, after)
        if any(map(str.isalnum, filling)):
            yield filling


def _without_shown_marks(filling: str, before: str, after: str) -> str:
    """Drop markup, and the punctuation that the question already shows round the blank."""
    for mark in re.split(r"[^\W_]", before)[-1]:
        filling = filling.lstrip().removeprefix(mark)
    for mark in reversed(re.split(r"[^\W_]", after)[0]):
        filling = filling.rstrip().removesuffix(mark)
    return " ".join(filling.strip(_MARKUP + ":,;").split())


def _sentences_about(
    words: Sequence[Word], request: Request, tools: TracedTools
) -> Iterator[tuple[str, str]]:
    """Each with its file. With no `search`, they come from the pages that hold the longest word."""
    if tools.has("search"):
        hits = tools.search(" ".join(word.text for word in words), request.file, PASSAGES)
        passages = [(hit["file"], hit["text"]) for hit in hits]
    else:
        hits = tools.find(max((word.root for word in words), key=len), request.file, PASSAGES)
        passages = [(hit["file"], tools.text_around(hit)) for hit in hits]
    for file, text in passages:
        sentences = (" ".join(sentence.split()) for sentence in _SENTENCE_END.split(text))
        yield from ((file, sentence) for sentence in sentences if len(sentence) <= MAX_SENTENCE_CHARACTERS)


def _quantities(sentence: str, unit: Word | None) -> list[str]:
    if not unit:
        return _MONEY.findall(sentence)
    return [
        word.text
        for word, following in pairwise(words_of(sentence))
        if word.number is not None and following.stem == unit.stem
    ]
