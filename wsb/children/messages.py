"""Messages between a parent and its child: a line of JSON, then any tables as Arrow streams.

They are never pickles, because the child has parsed untrusted bytes.
"""

import json
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

HOST_FAULT = "host_fault"  # the only key of a reply which says that the machine failed the child


class ChildMessage(NamedTuple):
    value: Any
    tables: Sequence["pa.Table"] = ()


def write_message(stream: IO[bytes], message: ChildMessage) -> None:
    line = json.dumps([message.value, len(message.tables)], ensure_ascii=False)
    stream.write(line.encode(errors="surrogatepass"))  # A file name that is not UTF-8 holds surrogates.
    stream.write(b"\n")
    for table in message.tables:
        from pyarrow import ipc  # Arrow is slow to import, and most messages have no table.

        with ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
    stream.flush()


def read_message(stream: IO[bytes]) -> ChildMessage:
    value, table_count = json.loads(stream.readline())
    if not table_count:
        return ChildMessage(value)
    from pyarrow import ipc

    return ChildMessage(value, [ipc.open_stream(stream).read_all() for _ in range(table_count)])
