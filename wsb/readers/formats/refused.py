"""Containers that are recognised but not read."""

from collections.abc import Iterator
from pathlib import Path

from wsb.readers.records import Part, Problem


def archive(path: Path) -> Iterator[Part]:
    yield Problem("unread", "it is a kind of archive that cannot be read; unpack it, or pack it as a zip")


def outlook_store(path: Path) -> Iterator[Part]:
    yield Problem("unread", "it is an Outlook data file; export its messages as msg, eml or mbox")


def winmail(path: Path) -> Iterator[Part]:
    yield Problem(
        "unread", "it is Outlook's own packing of text and attachments; save the message from Outlook as msg"
    )
