"""A Builder that has a model sum up each text file, and starts each of its passages with that line."""

import json
import os
from pathlib import Path

from openai import OpenAI

TEXT_SUFFIXES = {".md", ".txt", ".csv", ".json"}
PASSAGE_CHARACTERS = 1000


def build(workspace, out, unit=None):
    if "OPENAI_BASE_URL" not in os.environ:
        raise SystemExit("This Builder needs a model. Name one with --builder-model.")
    client = OpenAI()  # the sandbox sets OPENAI_BASE_URL, and the real key stays on the host
    with (out / "passages.jsonl").open("w") as passages:
        for path in sorted(workspace.rglob("*")):
            if path.is_file() and path.suffix.lower() in TEXT_SUFFIXES:
                file = path.relative_to(workspace).as_posix()
                text = path.read_text(encoding="utf-8-sig", errors="replace")
                summary = summarise(client, file, text)
                for start in range(0, len(text), PASSAGE_CHARACTERS):
                    passage = f"{summary}\n{text[start : start + PASSAGE_CHARACTERS]}"
                    print(json.dumps({"file": file, "text": passage}), file=passages)


def summarise(client, file, text):
    prompt = f"Say in one sentence what the file {file} holds. It starts:\n\n{text[:2000]}"
    reply = client.chat.completions.create(
        model=os.environ["WSB_MODEL"], messages=[{"role": "user", "content": prompt}], max_tokens=60
    )
    return reply.choices[0].message.content or ""


if __name__ == "__main__":
    build(Path(os.environ["WSB_WORKSPACE"]), Path(os.environ["WSB_OUT"]))
