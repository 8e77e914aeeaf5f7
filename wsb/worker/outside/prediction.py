"""Make a prediction from what the host saw of a Worker. Only the answer and the files' names are its own."""

import json

from wsb.protocol.answers import Prediction, Step
from wsb.protocol.outside import WORKER_FAILED, failure_step
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.usage import TokenSplit, Usage, estimate_tokens
from wsb.sandbox.job import Job, Outcome
from wsb.sandbox.logs import last_lines
from wsb.util.text import size_text
from wsb.worker.answering import status_of_answer
from wsb.worker.citations import cite
from wsb.worker.outside.account import Account
from wsb.worker.outside.answer_file import NoAnswerError, read_answer
from wsb.worker.outside.gateway import WorkerGateway


def predict(question: Question, job: Job, outcome: Outcome, gateway: WorkerGateway) -> Prediction:
    account, steps = gateway.account, tuple(gateway.account.steps)
    own_seconds = max(0.0, outcome.seconds - account.seconds_waited())
    # The sandbox calls each of the gateway's limits "tokens".
    limit = (account.passed or "max_tokens") if outcome.limit == "tokens" else outcome.limit
    seen = Prediction(
        question=question.id,
        status="out_of_steps" if outcome.limit == "tokens" else "no_answer",
        fallback=any(step.fallback for step in steps),
        seconds=own_seconds + sum(step.seconds for step in steps),
        models=tuple(sorted({step.model for step in steps} - {""})),
        replayed=sum(step.replayed for step in steps),
        flags=tuple(sorted(gateway.reply_flags)),
        trace=steps,
    )
    try:
        if not outcome.ok:
            how = _how_it_passed(limit, job, account) if limit else f"exited with code {outcome.exit_code}"
            raise NoAnswerError(f"The Worker {how}.")
        given = read_answer(job.out)
    except NoAnswerError as error:
        failure = failure_step(str(error), last_lines(job.log))
        capped = ("token_cap",) if limit == "max_tokens" else ()
        charged = _by_the_model(seen, outcome) if account.limits.steps else _by_estimate(seen, gateway)
        return charged.but(flags=(*seen.flags, *capped, WORKER_FAILED), trace=(*charged.trace, failure))
    status = status_of_answer(given.answer)
    answered = seen.but(
        status=status,
        answer=ABSTAIN if status == "abstained" else given.answer,
        named=given.files,
        cited=cite(given.files, steps, gateway.tools.toolbox),
    )
    return _by_the_model(answered, outcome) if outcome.usage.calls else _by_estimate(answered, gateway)


def _by_the_model(prediction: Prediction, outcome: Outcome) -> Prediction:
    """Charge the model's tokens. Whatever it read of the tools' results is among them."""
    trace = tuple(step if step.tool is None else step.but(usage=Usage()) for step in prediction.trace)
    return prediction.but(usage=outcome.usage, trace=trace)


def _by_estimate(prediction: Prediction, gateway: WorkerGateway) -> Prediction:
    """Charge a Worker that called no model for all that it read and wrote, so that it is not free."""
    notes = gateway.tools.toolbox.notes
    answer = "" if prediction.answer is None else json.dumps(prediction.answer, ensure_ascii=False)
    ends = gateway.tools.opening + Usage(completion_tokens=estimate_tokens(answer))
    results = sum(step.usage.prompt_tokens for step in prediction.trace)
    trace = (*prediction.trace, Step(said="The question, the notes and the answer.", usage=ends))
    return prediction.but(
        usage=sum((step.usage for step in trace), Usage()),
        token_split=TokenSplit(notes=estimate_tokens(notes), results=results),
        trace=trace,
    )


def _how_it_passed(limit: str, job: Job, account: Account) -> str:
    limits, budget = account.limits, job.budget
    return {
        "steps": f"asked for more than {limits.steps:,} model calls (--steps)",
        "calls": f"made more than {limits.calls:,} tool calls (--worker-calls)",
        "max_tokens": f"needed more than {limits.max_tokens:,} tokens (--max-tokens)",
        "time": f"ran for more than {limits.seconds:g} s (--worker-seconds)",
        "memory": f"used more than {size_text(limits.memory)} of memory (--worker-memory)",
        "processes": f"ran more than {budget.processes:,} processes and threads",
        "bytes": f"wrote more than {size_text(budget.bytes)} to /out",
        "files": f"wrote more than {budget.files:,} files to /out",
        "log": f"printed more than {size_text(budget.log_bytes)}",
    }[limit]
