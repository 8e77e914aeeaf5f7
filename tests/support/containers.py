"""Make archives and mail."""

import io
import struct
import tarfile
import zipfile
from email.message import EmailMessage
from itertools import accumulate

_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tar_of(files, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def mail(subject, body, attachments=()):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "ines@example.org"
    message.set_content(body)
    for name, content in dict(attachments).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def outlook_item(properties, header_bytes=8, **storages):
    """Give the streams of a message, recipient or attachment. `properties` are by tag: id, then type."""
    streams, listed = {}, b"\0" * header_bytes
    for tag, value in properties.items():
        listed += struct.pack("<IIQ", tag, 0, value if isinstance(value, int) else 0)
        if not isinstance(value, int):
            streams[f"__substg1.0_{tag:08X}"] = value.encode("utf-16-le") if isinstance(value, str) else value
    return {"__properties_version1.0": listed, **streams, **storages}


def compound_file(tree):
    """Write nested dictionaries as storages. A stream must be under 4,096 bytes, and all under 40 kB."""
    entries, small, small_chain = [], bytearray(), []

    def add(name, content):
        entry = {"name": name, "kind": 2, "next": _NONE, "child": _NONE, "start": _END, "size": 0}
        entries.append(entry)
        number = len(entries) - 1
        if isinstance(content, dict):
            entry["kind"] = 1 if number else 5
            for child in [add(*each) for each in content.items()]:
                entries[child]["next"], entry["child"] = entry["child"], child
        elif content:
            entry |= {"start": len(small_chain), "size": len(content)}
            small.extend(_padded(content, 64))
            small_chain.extend([*range(len(small_chain) + 1, len(small) // 64), _END])
        return number

    add("Root Entry", tree)
    entries[0] |= {"start": 1, "size": len(small)}
    areas = [_padded(each, 512) for each in (small, _numbers(small_chain), b"".join(map(_entry, entries)))]
    starts = list(accumulate((len(area) // 512 for area in areas), initial=1))
    chain = [0xFFFFFFFD, *(_END if at + 1 in starts else at + 1 for at in range(1, starts[-1]))]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += _numbers([1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0, 0])
    return header.ljust(512, b"\xff") + _numbers(chain).ljust(512, b"\xff") + b"".join(areas)


def _entry(entry):
    name = entry["name"].encode("utf-16-le")
    links = (_NONE, entry["next"], entry["child"])
    return struct.pack(
        "<64sHBB3I36xIQ", name, len(name) + 2, entry["kind"], 1, *links, entry["start"], entry["size"]
    )


def _numbers(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def _padded(data, size):
    return bytes(data) + b"\0" * (-len(data) % size)
