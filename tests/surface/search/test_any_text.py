"""Whatever text an artifact holds, cutting it never fails and never invents a word."""

import random
import re

from wsb.surface.search.hits import Candidate, Room, best_hits
from wsb.surface.text.finding import find
from wsb.surface.text.paging import read
from wsb.surface.text.passages import Page

PIECES = [
    *("crane ", "Port. ", "2030 2031", " 412 388", "1,207.50", " - ", "$ (7)", "仓库。", "x" * 450, "name: "),
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "\t",
        "\u2028",
        "| ",
        " |",
        "\n| a | b |",
        "\n| crane | 412 |",
        "İ",
        "ß",
    ),
]


def test_any_text_can_be_searched_found_and_read():
    chance = random.Random(12)
    for _ in range(300):
        pieces = chance.sample(PIECES, chance.randint(1, 8))
        text = "".join(chance.choices(pieces, k=chance.choice([1, 5, 60, 400])))
        query = chance.choice(["crane port 2031", "412", "1207.5 仓库", "?", "name ß"])
        page = Page("a.md", None, chance.choice([None, "crane"]), text)
        candidate = Candidate(page.hit(text), 1.0, is_card=chance.random() < 0.2)

        (found,) = best_hits(query, [[candidate]], 1, Room(300, 100, 600), lambda _, page=page: [page])
        snippets = find([[page]], query.split()[0], 3)["snippets"]

        for each in (found, *snippets):
            assert all(word in text for word in re.findall(r"[^\s…]+", each["hit"]["text"]))
        if text.strip():
            assert read([page], None, 1, "")["hit"]["text"] in text
