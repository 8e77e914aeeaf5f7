"""The passages that a question is about."""

import re

from wsb.worker.offline.desk import Desk, Hit
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import BLANK, Request
from wsb.worker.offline.language.words import operands, shared_length, without

PASSAGES = 4
MAX_KEYWORDS = 4


def passages_about(request: Request, desk: Desk, file: str | None = None, k: int = PASSAGES) -> list[Hit]:
    """By search where it is lit; else from round the question's longest words."""
    text = without(request.text, BLANK)
    if desk.has("search"):
        return desk.search(" ".join(text.split()), file, k)
    return [hit for keyword in _keywords(text)[:MAX_KEYWORDS] for hit in desk.find(keyword, file, k)]


def _keywords(text: str) -> list[str]:
    """Words without their endings, and pairs of Chinese characters."""
    roots = [
        word.stem[: shared_length(word.stem, text[word.start : word.end].casefold())]
        for word in operands(text)
    ]
    pairs = re.findall(r"[\u3400-\u9fff]{2}", without(text, cues.STOP, cues.ASKING, cues.FILE))
    return sorted(dict.fromkeys(root for root in roots + pairs if len(root) > 1), key=len, reverse=True)
