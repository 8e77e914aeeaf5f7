"""Make one attempt at a request, over HTTP, in one wire format.

The makers' SDKs are not used, because of their time to import and for each call: see docs/performance.md.
"""

from typing import Any

import httpx2

from wsb.models.endpoint import Endpoint
from wsb.models.errors import RequestFailure, read_failure
from wsb.models.loose_json import json_object
from wsb.models.wire.base import WireFormat
from wsb.protocol.errors import InputError

SECONDS_TO_CONNECT = 10.0


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        try:
            self._client = httpx2.Client(
                headers={"Content-Type": "application/json", "User-Agent": "wsb"},
                timeout=httpx2.Timeout(endpoint.timeout, connect=SECONDS_TO_CONNECT),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            )
        except (ImportError, ValueError, OSError) as error:
            raise InputError(f"The proxy or certificate variables cannot be used: {error}") from None

    def post(self, wire: WireFormat, content: bytes) -> dict[str, Any] | RequestFailure:
        """Return the reply as a chat completion, or why there is none."""
        endpoint = self._endpoint
        pairs = (*wire.headers(endpoint).items(), *endpoint.headers.items())
        headers = {name.lower(): value for name, value in pairs}  # so that the user's replace ours
        try:
            response = self._client.post(endpoint.url(wire.path), content=content, headers=headers)
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            return RequestFailure("timeout", f"no reply within {endpoint.timeout:g} s")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            return RequestFailure("unreachable", str(error))
        except httpx2.RequestError as error:
            return RequestFailure("server", str(error) or type(error).__name__)
        body = json_object(endpoint.hide_key(response.text)) if response.status_code == 200 else None
        if body and (completion := wire.completion(body)):
            return completion
        text = endpoint.hide_key(response.text, in_error=True)
        return read_failure(response.status_code, text, response.headers.get("retry-after"))
