# /// script
# dependencies = ["litellm", "llama-index-llms-openai", "langchain-openai"]
# ///
"""A Builder that makes a tool call with each library. None is told where the gateway is."""

import asyncio
import json

import litellm
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI, OpenAIResponses
from sdks import COUNT, PARAMETERS, QUESTION, count


def with_litellm(model):
    messages = [{"role": "user", "content": QUESTION}]
    tools = [{"type": "function", "function": COUNT | {"parameters": PARAMETERS}}]
    while (message := litellm.completion(model, messages, tools=tools).choices[0].message).tool_calls:
        messages.append(message.model_dump())
        for call in message.tool_calls:
            result = count(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return message.content


async def with_llamaindex(llm):
    return (await FunctionAgent(tools=[count], llm=llm).run(QUESTION)).response.content


def with_langchain(llm):
    messages, llm = [("user", QUESTION)], llm.bind_tools([count])
    while (message := llm.invoke(messages)).tool_calls:
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": count(**call["args"])}
            for call in message.tool_calls
        ]
        messages += [message, *results]
    return message.text


def build(workspace, out, unit):
    said = {
        "LiteLLM, chat": with_litellm("openai/any"),
        "LiteLLM, Responses": with_litellm("openai/responses/any"),
        "LiteLLM, Messages": with_litellm("anthropic/claude-sonnet-4-6"),
        "LlamaIndex, chat": asyncio.run(with_llamaindex(OpenAI())),
        "LlamaIndex, Responses": asyncio.run(with_llamaindex(OpenAIResponses())),
        "LangChain, chat": with_langchain(ChatOpenAI()),
        "LangChain, Responses": with_langchain(ChatOpenAI(use_responses_api=True)),
    }
    if "embedding_model" in unit.options:
        assert OpenAIEmbeddings(check_embedding_ctx_length=False).embed_query(QUESTION)
    (out / "said.json").write_text(json.dumps(said))
