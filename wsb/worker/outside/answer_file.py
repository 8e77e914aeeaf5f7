"""Read the answer that a Worker left in its output folder."""

import json
import stat
from pathlib import Path

from wsb.protocol.outside import MAX_ANSWER_BYTES, MAX_FILES_NAMED, WorkerAnswer
from wsb.worker.answering import named_files
from wsb.worker.outside.values import MAX_DEPTH, why_unstorable

ANSWER_FILE = "answer.json"
_FORM = 'Give {"answer": ..., "files": [...]}.'


class NoAnswerError(Exception):
    """Its message quotes nothing of the Worker's, so that a score may hold it."""


def read_answer(out: Path) -> WorkerAnswer:
    """Call it only when no process of the Worker is left."""
    given = _parsed(_content(out / ANSWER_FILE))
    if not isinstance(given, dict) or "answer" not in given:
        raise NoAnswerError(f"The Worker gave no object with an `answer`. {_FORM}")
    if given["answer"] is None or not str(given["answer"]).strip():
        raise NoAnswerError("The Worker's `answer` is empty. To abstain, give INSUFFICIENT_EVIDENCE.")
    if why := why_unstorable(given["answer"]):
        raise NoAnswerError(f"The Worker's `answer` {why}.")
    if not isinstance(given.get("files"), list | str | None):
        raise NoAnswerError(f"The Worker's `files` is not a list of names. {_FORM}")
    if len(files := named_files(given)) > MAX_FILES_NAMED:
        raise NoAnswerError(f"The Worker named more than {MAX_FILES_NAMED:,} files.")
    return WorkerAnswer(answer=given["answer"], files=files)


def _content(path: Path) -> bytes:
    try:
        status = path.lstat()
    except FileNotFoundError:
        raise NoAnswerError(f"The Worker wrote no /out/{ANSWER_FILE}.") from None
    if not stat.S_ISREG(status.st_mode):  # the host would follow a link to its own files
        raise NoAnswerError(f"The Worker's {ANSWER_FILE} is not a regular file.")
    if status.st_size > MAX_ANSWER_BYTES:
        raise NoAnswerError(f"The Worker's answer is larger than {MAX_ANSWER_BYTES:,} bytes.")
    return path.read_bytes()


def _parsed(content: bytes) -> object:
    try:
        given = json.loads(content, strict=False)  # a shell script leaves line breaks in its strings
        return json.loads(json.dumps(given, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        where = f"at line {error.lineno}, column {error.colno}"
        raise NoAnswerError(f"The Worker's {ANSWER_FILE} is not valid JSON, {where}.") from None
    except UnicodeDecodeError:
        raise NoAnswerError(f"The Worker's {ANSWER_FILE} is not UTF-8.") from None
    except ValueError:
        raise NoAnswerError("The Worker's answer holds a number that is too large.") from None
    except RecursionError:
        raise NoAnswerError(f"The Worker's answer is nested more than {MAX_DEPTH} deep.") from None
