"""Tell from a completion's `finish_reason` whether the model ended it, or its server did."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from wsb.models.loose_json import as_object, as_objects, json_object

Ending = Literal["normal", "reply_cut", "filtered", "broken_call", "abnormal"]

# A reason that is not known counts as abnormal: at worst that leaves a result incomplete, never lower.
_REASONS: dict[Ending, str] = {
    "normal": r"stop(ped|_sequence|_word)?|eos(_token)?|eot|end(_?turn|_of_(text|turn))?|(complete|finishe)d?"
    r"|normal|tool(_calls?|_use)?|function_call",
    "reply_cut": r"(model_|max_)?length|max_(output_|completion_)?tokens|(token_)?limit|repetition",
    "broken_call": r".*malformed_(function_call|tool_use)",
    # Gemini adds its reason, as in `content_filter: PROHIBITED_CONTENT`.
    "filtered": r"content_filter.*|safety|recitation|refusal|sensitive|guardrail_intervened",
}


def first_choice(completion: Mapping[str, Any]) -> Mapping[str, Any]:
    return next(iter(as_objects(completion.get("choices"))), {})


def ending_of(completion: Mapping[str, Any]) -> Ending:
    choice = first_choice(completion)
    if not choice:  # embeddings
        return "normal"
    if not (reason := str(choice.get("finish_reason") or "").lower()):
        return "normal" if _looks_whole(as_object(choice.get("message"))) else "abnormal"
    return next((ending for ending, known in _REASONS.items() if re.fullmatch(known, reason)), "abnormal")


def _looks_whole(message: Mapping[str, Any]) -> bool:
    """Some servers never give a reason. A reply of theirs that only thinks, or has half a call, broke off."""
    calls = [as_object(call.get("function")) for call in as_objects(message.get("tool_calls"))]
    written = [each for call in calls if isinstance(each := call.get("arguments"), str) and "{" in each]
    is_said = bool(calls or message.get("content") or message.get("function_call"))
    return is_said and all(json_object(each) is not None for each in written)
