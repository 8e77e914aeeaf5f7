"""Sphinx's settings for the manual. From the checkout: uv run sphinx-build -W -c docs/site . site"""

import re

project = "wsb"
extensions = ["myst_parser"]

# The source is the whole checkout, so that a link between folders is the same here as in the repository.
root_doc = "docs/index"
include_patterns = ["docs/*.md", "specs/*.md", "examples/README.md"]
exclude_patterns = [".*", "site"]

myst_heading_anchors = 3
smartquotes = False
highlight_language = "text"

html_theme = "furo"
html_title = "wsb"
html_extra_path = ["index.html"]
html_show_copyright = False
html_show_sourcelink = False
html_theme_options = {"top_of_page_buttons": []}


def add_navigation(app, name, source):
    """Make the sidebar from the index page's lists of links, so that pages are listed only once."""
    if name == root_doc:
        for section in source[0].split("\n## ")[1:]:
            caption = section.splitlines()[0]
            pages = "\n".join(re.findall(r"^- \[.*?\]\((.*?)\.md\)", section, re.MULTILINE))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def setup(app):
    from pygments.lexers.special import TextLexer

    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_navigation)
