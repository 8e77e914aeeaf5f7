"""Parse a page into its elements."""

import re

from lxml import etree

from wsb.protocol.errors import InputError
from wsb.readers.formats.html.links import shorten_links_to_itself


def parsed(source: str) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser drops what follows these end tags, where a browser reads on.
    whole = re.sub(r"</(?:body|html)\s*>", "", source, flags=re.IGNORECASE)
    root = etree.fromstring(whole.encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise InputError("it is nested too deeply; flatten it")
    if root is None:
        return etree.Element("html")
    shorten_links_to_itself(root)
    return root
