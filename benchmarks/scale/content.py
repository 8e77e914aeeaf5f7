"""Seeded prose and tables."""

import functools
import json
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from random import Random

from wsb.models.weights import DEFAULT_EMBEDDER, ONNX_TOKENIZER, fetch_weights

HEADER = ("order_id", "ordered_on", "region", "customer", "product", "quantity", "amount", "remark")
REGIONS = ("North", "South", "East", "West", "Central")
IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0x5200)))
PARAGRAPH_CHARACTERS = 600

Row = list[str | int | float]


@dataclass(frozen=True)
class Fact:
    """One sentence that a question can ask about."""

    subject: str
    value: int

    def __str__(self) -> str:
        return f"The allowance for {self.subject} is {self.value} credits."


@functools.cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """The embedder's English words, which it lists with the commonest first, and Zipf's weights for them."""
    tokenizer = json.loads((fetch_weights(DEFAULT_EMBEDDER) / ONNX_TOKENIZER).read_bytes())
    known = [word for word in tokenizer["model"]["vocab"] if word.isascii() and word.isalpha() and word[1:]]
    return known, list(accumulate(1 / rank for rank in range(1, len(known) + 1)))


def words(random: Random, count: int) -> str:
    known, weights = _vocabulary()
    return " ".join(random.choices(known, cum_weights=weights, k=count))


def rare_words(random: Random, count: int) -> str:
    return " ".join(random.sample(_vocabulary()[0], count))


def fact(random: Random) -> Fact:
    return Fact(rare_words(random, 2), random.randrange(100_000, 1_000_000))


def paragraphs(random: Random, characters: int, *, chinese: bool = False) -> list[str]:
    count = max(1, characters // PARAGRAPH_CHARACTERS)
    return [_chinese_paragraph(random) if chinese else _paragraph(random) for _ in range(count)]


def _paragraph(random: Random) -> str:
    text = ""
    while len(text) < PARAGRAPH_CHARACTERS - 50:
        text += f"{words(random, random.randint(8, 24)).capitalize()}. "
    return text.rstrip()


def _chinese_paragraph(random: Random) -> str:
    return "".join("".join(random.choices(IDEOGRAPHS, k=19)) + "。" for _ in range(10))


def rows(random: Random, count: int) -> list[Row]:
    customers = [rare_words(random, 2).title() for _ in range(200)]
    products = [rare_words(random, 1) for _ in range(40)]
    first_id = random.randrange(10**7)
    return [
        [
            f"A{first_id + number}",
            str(date(2024, 1, 1) + timedelta(random.randrange(730))),
            random.choice(REGIONS),
            random.choice(customers),
            random.choice(products),
            random.randint(1, 500),
            round(random.uniform(5, 9000), 2),
            words(random, 4),
        ]
        for number in range(count)
    ]
