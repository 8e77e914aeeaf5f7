"""Choose the links whose addresses are worth their room in the text."""

import re
from collections import Counter

from lxml import etree

NAVIGATION = "self::nav or @role='navigation' or @role='menu' or @role='menubar' or @role='search'"

_MIN_ROOM = 4000
_SHARE_OF_TEXT = 0.2
_MAX_ADDRESS_CHARACTERS = 500
_MIN_LINKS_TO_ITSELF = 3
_SITE = re.compile(r"[a-z][a-z\d+.-]*:(?://[^/?#]*)?", re.IGNORECASE)


def shorten_links_to_itself(root: etree._Element) -> None:
    """Leave `#part` of the links within a page, which a browser saves with the page's whole address."""
    links = [(link, *link.get("href").split("#", 1)) for link in root.xpath("//a[contains(@href, '#')]")]
    ids = set(root.xpath("//@id", smart_strings=False)) if links else set()
    pages = Counter(
        page for page, part in {(page, part) for _, page, part in links} if part in ids and "//" in page
    )
    for own_page, count in pages.most_common(1):
        for link, page, part in links:
            if page == own_page and count >= _MIN_LINKS_TO_ITSELF:
                link.set("href", f"#{part}")


def worth_showing(root: etree._Element, has_relative_links: bool = True) -> set[etree._Element]:
    """Take the links outside menus. If they are too many, take those to other sites, first from sentences."""
    in_menus = set(root.xpath(f"//a[ancestor::*[{NAVIGATION}]]"))
    sites = {link: _site(link) for link in root.iter("a") if link not in in_menus and _leads_away(link)}
    links = [link for link, site in sites.items() if site or has_relative_links]
    room = (
        max(_MIN_ROOM, _SHARE_OF_TEXT * root.xpath("string-length(normalize-space(//body))")) if links else 0
    )
    if sum(map(_size, links)) <= room:
        return set(links)
    ((own_site, _),) = Counter(sites.values()).most_common(1)
    chosen = set()
    for link in sorted(links, key=lambda link: not (link.tail or "").strip()):
        if sites[link] not in ("", own_site) and _size(link) <= room:
            room -= _size(link)
            chosen.add(link)
    return chosen


def _size(link: etree._Element) -> int:
    return len(link.get("href")) + len(" [link: ]")


def _site(link: etree._Element) -> str:
    site = _SITE.match(link.get("href").strip())
    return site[0] if site else ""


def _leads_away(link: etree._Element) -> bool:
    address = link.get("href", "").strip().lower()
    return 0 < len(address) <= _MAX_ADDRESS_CHARACTERS and not address.startswith(
        ("#", "javascript:", "data:")
    )
