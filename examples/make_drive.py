"""Write the tutorial's made-up team drive: six folders, each with a note and two tables.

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
# One table is short enough to read as text, and the other is not.
ROWS = {"this_week": 15, "last_year": 1500}


def write_team(folder: Path, record: str, column: str, categories: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "notes.md").write_text(f"# {folder.name.title()}\n\nEach {record} is logged in euros.\n")
    draw = random.Random(folder.name)
    for period, rows in ROWS.items():
        with (folder / f"{record}_{period}.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow([record.title(), column, "Status", "Amount"])
            for number in draw.sample(range(10_000, 100_000), rows):
                name = f"{record[0].upper()}-{number}"
                status = draw.choice(["Open", "Closed", "Disputed"])
                table.writerow([name, draw.choice(categories), status, draw.randint(20, 9000)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for team, description in TEAMS.items():
        write_team(Path(sys.argv[1], team), *description)
