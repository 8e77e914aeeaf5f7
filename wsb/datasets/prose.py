"""Tell a short answer that is prose, which has many right wordings, from a name or a value, which has one."""

import re

from wsb.datasets.asked import what_is_asked
from wsb.scoring.written.terms import terms_of
from wsb.scoring.written.text import folded, plain

MIN_CLAUSE_WORDS = 3
MIN_PHRASE_WORDS = 5  # in lower case, and not counting joining words

_JOINS = "a|an|the|of|in|on|at|to|for|from|by|with|within|under|over|after|before|per|via|and|or|as|than|into"
_TELLING_WORD = re.compile(rf"(?!(?:{_JOINS})$)[^\W\d_]+[,;]?")
_ASKS_WHY = re.compile(
    r"\b(?:why|explain|describe|warum|pourquoi|por que)\b|\bwhat\b.* (?:reason|purpose)s?\b"
)
_ASKS_HOW = re.compile(
    r"\bhow (?:do|does|did|can|should|must|to|is|are|was|were)\b|\bwhat (?:happen|went wrong|caused)"
    r"|\bwhat\b.* (?:do|done|mean)(?: (?:if|when|after|before|about|with|in)\b|\W*$)"
    r"|\bwhat(?:'s| is| was| are| were) (?:the|our) (?:\w+ ){0,2}(?:procedure|process|step|cause|rule|policy"
    r"|decision|action|action item|risk|problem|issue|goal|recommendation|advice|outcome|conclusion)s?"
    r"(?: (?:for|of|on|in|if|when|with|from|about|at|to)\b|\W*$)"
)
_ASKS_NAME = re.compile(r"\b(?:called|named|titled|spelt|spelled)\W*$")
# These look for lower case, as a title has capitals: "Who Moved the Cheese".
_CLAUSE = re.compile(
    r"\b(?:is|are|was|were|be|been|has|have|had|do|does|did|must|should|shall|will|can|cannot|may|\w+n't) \w"
    r"|\b(?:because|unless|if|when|it|they|them|we|you|your)\b"
    r"|^(?:Because|Unless|If|When|It|They|We|You|To|Do|Never|Always|By(?= \w+ing )) [a-z]"
    rf"|^(?!(?i:{_JOINS}|all|half|once|twice) )[A-Za-z]+ (?:the|an?|all|any|our|their) "  # verb and object
    rf"|\w (?!limited|incorporated|united)[a-z]{{2,}}[a-df-z]ed(?:$| (?:{_JOINS})\b)"  # a verb in the past
)


def is_prose(question: str, answer: str) -> bool:
    """Go by the answer's words and by what is asked. Where neither tells, it is a name."""
    text, asks = plain(answer), folded(question)
    if sum(isinstance(term, str) for term in terms_of(text, "")) < 2:
        return False
    words = text.split()
    in_lower_case = [word for word in words if word.islower() and _TELLING_WORD.fullmatch(word)]
    if in_lower_case and _ASKS_WHY.search(asks):
        return True
    if len(words) < MIN_CLAUSE_WORDS:
        return False
    if _ASKS_HOW.search(asks) and not _ASKS_NAME.search(asks):
        return any(word.islower() for word in words)
    is_long = len(in_lower_case) >= MIN_PHRASE_WORDS and ";" not in text and not what_is_asked(question)
    return is_long or bool(in_lower_case and _CLAUSE.search(text))
