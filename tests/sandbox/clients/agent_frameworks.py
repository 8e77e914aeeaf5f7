# /// script
# dependencies = ["openai-agents", "pydantic-ai-slim[openai,anthropic]"]
# ///
"""A Builder that makes a tool call with each framework. None is told where the gateway is."""

import asyncio
import json

import agents
import pydantic_ai
from sdks import QUESTION, SYSTEM, count


async def ask_each():
    agent = agents.Agent("counter", instructions=SYSTEM, tools=[agents.function_tool(count)])
    streamed = agents.Runner.run_streamed(agent, QUESTION)
    async for _ in streamed.stream_events():
        pass
    said = {
        "Agents SDK": (await agents.Runner.run(agent, QUESTION)).final_output,
        "Agents SDK, streamed": streamed.final_output,
    }
    for model in ("openai-chat:gpt-5", "openai-responses:gpt-5", "anthropic:claude-sonnet-4-6"):
        result = await pydantic_ai.Agent(model, instructions=SYSTEM, tools=[count]).run(QUESTION)
        said[f"pydantic-ai, {model}"] = result.output
    return said


def build(workspace, out, unit):
    (out / "said.json").write_text(json.dumps(asyncio.run(ask_each())))
