"""A script that relays a port on the job's loopback to the gateway's unix socket, outside containers.

It runs the job's command with the clients' variables set.
"""

import asyncio
import functools
import os
import sys
from contextlib import closing, suppress

from wsb.sandbox.client_variables import gateway_variables


async def main(socket: str, command: list[str]) -> int:
    server = await asyncio.start_server(functools.partial(_relay, socket), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    env = {**os.environ, **gateway_variables(url, os.environ)}
    child = await asyncio.create_subprocess_exec(*command, env=env)
    code = await child.wait()
    return code if code >= 0 else 128 - code


async def _relay(socket: str, from_job: asyncio.StreamReader, to_job: asyncio.StreamWriter) -> None:
    with closing(to_job), suppress(OSError, asyncio.CancelledError):
        from_gateway, to_gateway = await asyncio.open_unix_connection(socket)
        with closing(to_gateway):
            await asyncio.gather(_copy(from_job, to_gateway), _copy(from_gateway, to_job))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1], sys.argv[2:])))
