"""The child process that reads files for `wsb.readers.pool`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsb.children.messages import ChildMessage
from wsb.children.serving import reply_early, serve_requests
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.readers.read import read_file, reason_for, table_batches
from wsb.readers.records import TableSource
from wsb.readers.transfer import document_to_message
from wsb.readers.unpacking import Watch

MESSAGE_BYTES = 10**6  # A message for each small batch would be slower.


def _replies(request: dict[str, Any]) -> Iterator[ChildMessage]:
    if "source" in request:
        yield from _row_messages(TableSource(*request["source"]))
    else:
        deadline = time.monotonic() + request["seconds_in_all"]
        watch = Watch(lambda inner: reply_early(ChildMessage(inner)), request["failed"], deadline)
        yield document_to_message(read_file(Path(request["path"]), request["relative"], watch))


def _row_messages(source: TableSource) -> Iterator[ChildMessage]:
    """Yield a table's rows, then a message with no table that says why they ended early, if they did."""
    import pyarrow as pa

    batches, size, reason = [], 0, None
    try:
        for batch in table_batches(source):
            batches.append(batch)
            size += batch.get_total_buffer_size()
            if size >= MESSAGE_BYTES:
                yield ChildMessage(None, [pa.Table.from_batches(batches)])
                batches, size = [], 0
    except Exception as error:
        raise_if_host_fault(error)
        reason = reason_for(error)
    if batches:
        yield ChildMessage(None, [pa.Table.from_batches(batches)])
    yield ChildMessage(reason)


if __name__ == "__main__":
    serve_requests(_replies)
