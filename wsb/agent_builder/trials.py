"""Try questions on the draft with the real Worker, which knows nothing of the agent's conversation."""

from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from statistics import fmean

from wsb.agent_builder.allowance import Allowance
from wsb.agents.conversation import ToolCallMode
from wsb.models.loose_json import compact
from wsb.protocol.answers import Prediction, Step
from wsb.protocol.questions import Question
from wsb.protocol.tools import ToolResult
from wsb.protocol.usage import estimate_tokens
from wsb.surface.errors import CallError
from wsb.surface.formatting import counted
from wsb.surface.surface import Surface
from wsb.worker.model import ModelWorker

MAX_QUESTIONS = 12
TOKENS_FOR_A_QUESTION = 12_000
LEAST_TOKENS_FOR_A_QUESTION = 3_000
SHOWN_CHARACTERS = 300


class Trials:
    def __init__(self, chat: Allowance, tokens: int, workspace: str, tool_calls: ToolCallMode) -> None:
        self._chat, self._tokens, self._workspace, self._tool_calls = chat, tokens, workspace, tool_calls
        self.predictions: list[Prediction] = []

    def run(self, surface: Surface, texts: Sequence[str]) -> ToolResult:
        texts = texts[:MAX_QUESTIONS]
        left = self._tokens - sum(each.usage.tokens for each in self.predictions)
        if left < LEAST_TOKENS_FOR_A_QUESTION * len(texts):
            raise CallError(
                f"There are tokens for {max(0, left // LEAST_TOKENS_FOR_A_QUESTION)} more. Use look."
            )
        cap = min(TOKENS_FOR_A_QUESTION, left // len(texts))
        worker = ModelWorker(self._chat, max_tokens=cap, tool_calls=self._tool_calls)
        questions = [Question(id=text, text=text, workspace=self._workspace) for text in texts]
        with ThreadPool(len(questions)) as pool:
            predictions = pool.map(lambda question: worker.answer(question, surface, ""), questions)
        self.predictions += predictions
        mean = fmean(each.usage.tokens for each in predictions)
        return ToolResult("\n\n".join([*map(_account, predictions), f"Mean: {mean:,.0f} tokens."]))


def first_looks(surface: Surface, texts: Sequence[str]) -> ToolResult:
    looks = [(text, surface.first_look(text).text) for text in texts[:MAX_QUESTIONS]]
    blocks = [f"# {text} ({estimate_tokens(look)} tokens)\n{look or '(nothing)'}" for text, look in looks]
    return ToolResult("\n\n".join([*blocks, f"The map adds {estimate_tokens(surface.notes)} tokens a turn."]))


def _account(prediction: Prediction) -> str:
    usage = prediction.usage
    steps = [_line(step) for step in prediction.trace if step.tool not in (None, "answer")]
    ending = f"{prediction.status}: {_cut(compact(prediction.answer))}, citing {len(prediction.cited)}"
    return "\n".join(
        [f"# {prediction.question} ({counted(usage.calls, 'turn')}, {usage.tokens} tokens)", *steps, ending]
    )


def _line(step: Step) -> str:
    call = f"{step.tool} {_cut(compact(step.args))}" if step.args else "first look"
    return f"{call} -> ({estimate_tokens(step.result)} tokens) {_cut(step.result)}"


def _cut(text: str) -> str:
    text = text.replace("\n", " / ")
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
