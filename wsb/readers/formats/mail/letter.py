"""Lay out one message, whatever format it was saved in: its headers, its body, then its attachments."""

import mimetypes
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from wsb.readers.formats.outline import Outline
from wsb.readers.inner import inner_parts, read_inner
from wsb.readers.read import gathered
from wsb.readers.records import Part, Problem, Table
from wsb.util.text import some_of

HEADERS = ("Subject", "From", "To", "Cc", "Bcc", "Date")
MAX_LOGO_BYTES = 50_000
ENCRYPTED = Problem(
    "cut", "its body is encrypted or sealed; open it in a mail program, and save it decrypted"
)

_MAX_SUBJECT_IN_A_NAME = 60
_PICTURES_NAMED = 3
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature")
_SEALED = re.compile(r"application/((x-)?pkcs7-mime|x-microsoft-rpmsg-message)")
_TYPES = mimetypes.MimeTypes()  # without the machine's own list, so that names are the same everywhere


@dataclass
class Letter:
    headers: Mapping[str, str]
    """Those of `HEADERS` that it has, decoded."""
    _inner: list[tuple[str, Callable[[], list[Part]]]] = field(default_factory=list)
    _pictures: list[str] = field(default_factory=list)
    _is_sealed: bool = False

    def attach(self, name: str, media_type: str, data: bytes, *, is_in_body: bool = False) -> None:
        name = _file_name(name, media_type)
        is_picture = media_type.startswith("image/") or (_TYPES.guess_type(name)[0] or "").startswith(
            "image/"
        )
        if _SEALED.fullmatch(media_type):
            self._is_sealed = True
        elif is_in_body and is_picture and len(data) <= MAX_LOGO_BYTES:
            self._pictures.append(name)
        elif not _SIGNATURE.fullmatch(media_type):
            self._inner.append((name, lambda: read_inner(name, data)))

    def attach_reading(self, name: str, reading: Iterable[Part]) -> None:
        """Attach something that has no bytes of its own, such as a forwarded message."""
        self._inner.append((name, lambda: inner_parts(name, reading)))

    def parts(self, add_body: Callable[[Outline], Iterable[Part]]) -> Iterator[Part]:
        listed = {
            "Attachments": ", ".join(name for name, _ in self._inner),
            "Small pictures, not read": some_of(dict.fromkeys(self._pictures), _PICTURES_NAMED),
        }
        top = "\n".join(f"{name}: {value}" for name, value in {**self.headers, **listed}.items() if value)
        outline = Outline()
        if subject := self.headers.get("Subject"):
            outline.heading(0, subject, top)
        else:
            outline.text(top)
        later = gathered(add_body(outline))  # A bad body does not cost the attachments.
        # Mail is laid out with tables, and one of a single column is hardly ever data.
        yield from (
            part for part in outline.finish() if not isinstance(part, Table) or part.data.num_columns > 1
        )
        yield from later + [ENCRYPTED] * self._is_sealed
        for _, read in self._inner:
            yield from read()


def forwarded_name(subject: str, suffix: str) -> str:
    return (
        re.sub(r"[/\\]", "-", subject)[:_MAX_SUBJECT_IN_A_NAME].strip() + suffix
        if subject
        else f"message{suffix}"
    )


def _file_name(name: str, media_type: str) -> str:
    """Drop the sender's folders. The suffix chooses the reader, so give one to a name that has none."""
    name = re.split(r"[/\\]", name)[-1].strip() or "attachment"
    if (
        re.fullmatch(r"\.\w*[A-Za-z]\w*", PurePosixPath(name).suffix)
        or media_type == "application/octet-stream"
    ):
        return name
    return name + (_TYPES.guess_extension(media_type) or "")
