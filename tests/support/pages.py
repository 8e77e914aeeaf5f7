"""The manual's pages, and the code, commands and links in them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.needs import CHECKOUT

_COMMAND = re.compile(r"^ *(?:\$ )?(?:uv run |\w+=\S+ )*(wsb(?: .*)?)$", re.MULTILINE)


@dataclass
class Block:
    language: str
    code: str
    output: str  # the `text` block directly below it, if there is one

    @property
    def commands(self):
        return _COMMAND.findall(self.code)

    @property
    def runs(self):
        return self.language in ("python", "pycon") or (self.language == "sh" and bool(self.commands))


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

    @property
    def blocks(self):
        return [
            Block(token.info, token.content, below.content if below and below.info == "text" else "")
            for token, below in pairwise([*self._tokens, None])
            if token.type == "fence"
        ]

    @property
    def quoted(self):
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self):
        return [token.attrGet("href") or token.attrGet("src") for token in self._inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub spells them."""
        headings = [
            text.content for opening, text in pairwise(self._tokens) if opening.type == "heading_open"
        ]
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = [
    Page(path)
    for pattern in ("README.md", "docs/*.md", "specs/*.md", "examples/README.md")
    for path in sorted(CHECKOUT.glob(pattern))
]
