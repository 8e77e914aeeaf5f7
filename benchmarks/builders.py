"""Print how often the offline Worker answers, and is right, with each Builder, through the real commands.

python -m benchmarks.builders                                  # every set
python -m benchmarks.builders generated --builder adaptive
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from wsb.questions.generated.tables import table_questions
from wsb.readers.read import read_file

SETS = ("generated", "worksurface", "financebench", "kramabench")
BUILDERS = ("raw", "rag", "fixed", "adaptive")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GENERATED_FOR_A_FOLDER = 40


def wsb(home: Path, *arguments: object) -> Any:
    command = [sys.executable, "-m", "wsb", *map(str, arguments), "--home", str(home), "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(f"wsb {arguments[0]} failed:\n{finished.stderr}")
    return json.loads(finished.stdout)


def import_set(name: str, data: Path, home: Path) -> None:
    worksurface = data / "worksurface"
    if name == "worksurface":
        wsb(
            home, "import", "worksurface", "--workspaces", worksurface, "--tasks", worksurface / "tasks.jsonl"
        )
    elif name == "generated":
        folders = [*worksurface.glob("task_lite_clean_en/*/data"), *data.glob("kramabench/*/workspace")]
        for folder in filter(has_tables_to_ask_about, sorted(folders)):
            wsb(home, "import", "folder", folder, "--name", folder.parent.name)
            wsb(home, "questions", folder.parent.name, "--count", GENERATED_FOR_A_FOLDER)
    else:
        for questions in sorted(data.glob(f"{name}/*/questions.jsonl")):
            options = ("--name", questions.parent.name, "--questions", questions)
            wsb(home, "import", "folder", questions.parent / "workspace", *options)


def has_tables_to_ask_about(folder: Path) -> bool:
    documents = [read_file(path, path.name) for path in folder.rglob("*") if path.is_file()]
    return bool(table_questions(documents, count=1, seed=0))


def measure(home: Path, builder: str) -> list[object]:
    """The number of questions, of answers and of right answers, and the utility."""
    (result,) = wsb(home, "run", "all", "--builder", builder)["results"]
    wsb(home, "report", "--run", builder, "--csv", home / "answers.csv")
    with (home / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = [float(row["answer"]) for row in csv.DictReader(file) if row["status"] == "answered"]
    return [result["questions"], len(scores), scores.count(1), f"{result['micro']['utility']:.3f}"]


def line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"default: {', '.join(SETS)}")
    parser.add_argument("--builder", action="append", help=f"default: {', '.join(BUILDERS)}")
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with a folder for each benchmark")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(SETS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")

    heading = ("set", "Builder", "questions", "answered", "right", "utility")
    print(line(*heading), line(*["---"] * len(heading)), sep="\n")
    for name in arguments.sets or SETS:
        with tempfile.TemporaryDirectory() as home:
            import_set(name, arguments.data, Path(home))
            for builder in arguments.builder or BUILDERS:
                print(line(name, builder, *measure(Path(home), builder)), flush=True)


if __name__ == "__main__":
    main()
