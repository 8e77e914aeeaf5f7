"""The offline Worker."""

import re
import time
from functools import cache
from pathlib import Path

from wsb.protocol.answers import Prediction, WorkerSpec
from wsb.protocol.digests import sha256
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.tools import Fallback, Toolbox
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.surface.catalogue import catalogue_digest
from wsb.worker.citations import cite
from wsb.worker.offline.desk import Desk


class OfflineWorker:
    def __init__(self, fallback: Fallback = "allow") -> None:
        self._fallback = fallback

    @property
    def spec(self) -> WorkerSpec:
        return WorkerSpec(
            kind="offline", prompt=rules_digest(), tools=catalogue_digest(), fallback=self._fallback
        )

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        started = time.perf_counter()
        desk = Desk(toolbox)
        quoted = re.search(r'["“](.+?)["”]', question.text)
        if quoted:
            files = desk.first("find", "raw_find", text=quoted[1])[:1]
        else:
            files = desk.first("read", "raw_list") if "files" in question.text else []
        names = [file.rpartition("/")[2] for file in files]
        asked = Usage(prompt_tokens=estimate_tokens(question.text), estimated=True)
        return Prediction(
            question=question.id,
            status="answered" if files else "abstained",
            answer=(names[0] if quoted else list(names)) if files else ABSTAIN,
            named=tuple(files),
            cited=tuple(cite(files, desk.steps, toolbox)),
            fallback=any(step.fallback for step in desk.steps),
            usage=sum((step.usage for step in desk.steps), asked),
            seconds=time.perf_counter() - started,
            trace=tuple(desk.steps),
        )


@cache
def rules_digest() -> str:
    """Of this folder's source, so that answers made under other rules are never reused."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode())
