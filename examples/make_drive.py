"""Write the tutorial's made-up team drive: six folders, each with a note and a few tables.

Usage: python examples/make_drive.py FOLDER
"""

import csv
import random
import sys
from pathlib import Path

# Each team's kind of record, the column that sorts its records into categories, and those categories.
TEAMS = {
    "sales": ("order", "Region", ["North", "South", "East", "West"]),
    "finance": ("invoice", "Supplier", ["Brightwell", "Corvid", "Halden", "Oakmere"]),
    "support": ("refund", "Channel", ["Chat", "Email", "Phone", "Shop"]),
    "logistics": ("delivery", "Depot", ["Bergen", "Lyon", "Porto", "Turin"]),
    "facilities": ("repair", "Building", ["Annex", "Mill", "Tower", "Wharf"]),
    "marketing": ("campaign", "Medium", ["Podcast", "Poster", "Radio", "Video"]),
}
MONTHS = ["january", "february", "march"]


def make_rows(draw: random.Random, prefix: str, categories: list[str], count: int) -> list[list]:
    statuses = ["Open", "Closed", "Disputed"]
    return [
        [f"{prefix}-{number}", draw.choice(categories), draw.choice(statuses), draw.randint(20, 9000)]
        for number in draw.sample(range(10_000, 100_000), count)
    ]


def write_csv(path: Path, rows: list[list]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_team(folder: Path, record: str, column: str, categories: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "notes.md").write_text(f"# {folder.name.title()}\n\nEach {record} is logged in dollars.\n")
    draw, header = random.Random(folder.name), [record.title(), column, "Status", "Amount"]
    for month in MONTHS[: draw.randint(1, len(MONTHS))]:
        write_csv(folder / f"{month}.csv", [header, *make_rows(draw, record[0].upper(), categories, 40)])
    # As a spreadsheet exports it, with currency signs and thousands separators.
    exported = [[*row[:-1], f"${row[-1]:,}"] for row in make_rows(draw, record[0].upper(), categories, 200)]
    write_csv(folder / "last_year.csv", [header, *exported])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for team, description in TEAMS.items():
        write_team(Path(sys.argv[1], team), *description)
