"""The manual's pages, and the commands and links in them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.needs import CHECKOUT

_COMMAND = re.compile(r"^(?:\$ )?(?:uv run |\w+=\S+ )*(wsb(?: .*)?)$", re.MULTILINE)


@dataclass
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(CHECKOUT).as_posix()

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def _inline(self, *kinds):
        return [child for token in self._tokens for child in token.children or [] if child.type in kinds]

    def blocks(self, language=None):
        fences = [token for token in self._tokens if token.type == "fence"]
        return [fence.content for fence in fences if language in (None, fence.info)]

    def commands(self, language=None):
        return _COMMAND.findall("".join(self.blocks(language)))

    @property
    def quoted(self):
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self):
        return [token.attrGet("href") or token.attrGet("src") for token in self._inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub spells them."""
        pairs = zip(self._tokens, self._tokens[1:], strict=False)
        headings = [text.content for opening, text in pairs if opening.type == "heading_open"]
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = [
    Page(path)
    for pattern in ("README.md", "docs/*.md", "specs/*.md", "examples/README.md")
    for path in sorted(CHECKOUT.glob(pattern))
]
