"""CLIENT FORMAT URL KEY REQUEST.json: print the seconds to the first reply, import included, and for a call.

CLIENT is wsb, sdk or litellm. The SDKs are given a request in FORMAT, and the others one to translate.
"""

import json
import statistics
import sys
import time
import timeit
from pathlib import Path

CALLS = 300

client, format, url, key, request_file = sys.argv[1:]
request = json.loads(Path(request_file).read_bytes())
anthropic_url = url.removesuffix("/v1")


def wsb():
    from wsb.models.chat import COMPLETIONS, Chat
    from wsb.models.endpoint import Endpoint

    chat = Chat(request["model"], endpoint=Endpoint(url, key, format=format))
    return lambda: chat.post(COMPLETIONS, request).text


def sdk():
    if format == "messages":
        from anthropic import Anthropic

        messages = Anthropic(base_url=anthropic_url, api_key=key).messages
        return lambda: messages.create(**request).content[0].text

    from openai import OpenAI

    openai = OpenAI(base_url=url, api_key=key)
    if format == "responses":
        return lambda: openai.responses.create(**request).output_text
    return lambda: openai.chat.completions.create(**request).choices[0].message.content


def litellm():
    from litellm import completion

    route = {"chat": "openai", "responses": "openai/responses", "messages": "anthropic"}[format]
    routed = request | {"model": f"{route}/{request['model']}"}
    base = anthropic_url if format == "messages" else url
    return lambda: completion(**routed, api_base=base, api_key=key).choices[0].message.content


started = time.perf_counter()
call = {"wsb": wsb, "sdk": sdk, "litellm": litellm}[client]()
text = call()
first = time.perf_counter() - started
each = statistics.median(timeit.repeat(call, repeat=CALLS, number=1))
print(json.dumps({"text": text, "first": first, "each": each}))
