"""Print how wsb's speed compares with its peers', both sides measured in this run.

python -m benchmarks.speed
python -m benchmarks.speed freezing commands
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.builders import line
from benchmarks.measure import machine
from benchmarks.speed.clients import clients
from benchmarks.speed.commands import commands
from benchmarks.speed.comparison import HEADING
from benchmarks.speed.documents import embedding, pdfs
from benchmarks.speed.freezing import freezing
from benchmarks.speed.harness import concurrency, overhead
from benchmarks.speed.live import live
from benchmarks.speed.updating import update
from wsb.models.word_vectors import keep_word_vectors

PARTS = {
    part.__name__: part
    for part in (pdfs, update, embedding, freezing, overhead, clients, concurrency, live, commands)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    names = parser.parse_args().names or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")

    keep_word_vectors()
    print(machine(), end="\n\n")
    print(line(*HEADING), line(*["---"] * len(HEADING)), sep="\n")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            for comparison in PARTS[name](Path(scratch)):
                print(line(*comparison.cells()), flush=True)


if __name__ == "__main__":
    main()
