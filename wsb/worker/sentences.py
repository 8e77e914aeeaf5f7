"""Have a model put its answer in sentences too, for a person. No Worker that is scored does this."""

from dataclasses import replace

from wsb.agents.loop import Agent
from wsb.protocol.answers import Prediction

ARGUMENT = "sentences"
INSTRUCTION = f"""\
A person will read only `{ARGUMENT}`, so always fill it in: give the whole answer there in a few plain \
sentences, in the language of the question, with units and with how any figure was worked out. \
State only what the files show. If they do not hold the answer, say what is missing."""


def with_sentences(agent: Agent) -> Agent:
    """Add an argument to the `answer` tool, which costs no further call. Other agents stay as they are."""
    tool = agent.finish.tool
    if tool.name != "answer":
        return agent
    parameters = {
        **tool.parameters,
        "properties": {**tool.parameters["properties"], ARGUMENT: {"type": "string"}},
        "required": [*tool.parameters["required"], ARGUMENT],
    }
    finish = replace(agent.finish, tool=replace(tool, parameters=parameters))
    return replace(agent, instructions=f"{agent.instructions}\n{INSTRUCTION}", finish=finish)


def sentences_of(prediction: Prediction) -> str | None:
    """Find the sentences that came with the answer that stands. None if the model wrote none."""
    calls = [step.args for step in prediction.trace if step.tool == "answer" and not step.error]
    if prediction.status != "abstained":  # a workflow may have given other answers on the way
        calls = [call for call in calls if call.get("answer") == prediction.answer]
    written = next((call[ARGUMENT] for call in reversed(calls) if ARGUMENT in call), None)
    parts = written if isinstance(written, list) else [written]
    return " ".join(part.strip() for part in parts if isinstance(part, str)).strip() or None
