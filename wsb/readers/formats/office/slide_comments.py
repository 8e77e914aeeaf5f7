"""Read the comments on a slide, in PowerPoint's older form and its newer one."""

from collections.abc import Iterator

from wsb.readers.asides import comment
from wsb.readers.formats.office.package import A, Element, Member, P, attribute, whole_number


def comment_authors(deck: Member) -> dict[str, str]:
    listed = (author for kind in ("commentAuthors", "authors") for author in deck.related_root(kind))
    return {author.get("id", ""): author.get("name", "") for author in listed}


def slide_comments(slide: Member, authors: dict[str, str]) -> Iterator[str]:
    shapes = {attribute(shape, f"*/{P}cNvPr", "id"): shape for shape in slide.root.iter(f"{P}sp")}
    for link_id in [name for name, link in slide.links.items() if link.kind == "comments"]:
        with slide.package.reporting_damage("a slide's comments"):
            for thread in slide.linked(link_id).root.iterfind("{*}cm"):
                author = authors.get(thread.get("authorId", ""), "")
                answered = authors.get(attribute(thread, ".//{*}parentCm", "authorId"))
                who = f"{author} in reply to {answered}" if answered else author
                who += " (resolved)" if thread.get("status") == "resolved" else ""
                yield comment(_text(thread), who, _quoted(thread, shapes))
                for reply in thread.iterfind("{*}replyLst/{*}reply"):
                    yield comment(
                        _text(reply), f"{authors.get(reply.get('authorId', ''), '')} in reply to {author}"
                    )


def _text(holder: Element) -> str:
    lines = holder.iterfind(f"{{*}}txBody/{A}p")
    return holder.findtext(f"{P}text") or "\n".join(
        "".join(each.text or "" for each in line.iter(f"{A}t")) for line in lines
    )


def _quoted(thread: Element, shapes: dict[str, Element]) -> str:
    if (shape := shapes.get(attribute(thread, "*/{*}spMk", "id"))) is None:
        return ""
    start = whole_number(attribute(thread, "*/{*}txMk", "cp"))
    return _text(shape)[start:][: whole_number(attribute(thread, "*/{*}txMk", "len")) or None]
