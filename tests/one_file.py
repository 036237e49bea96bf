"""A small file in which some households were counted twice."""

import csv


def with_copies(census):
    """A simulated census's rows, with `person`, and every tenth household again with slips."""
    with census.open(newline="") as file:
        rows = [row | {"person": row["id"]} for row in csv.DictReader(file)]
    home = next(name for name in rows[0] if "household" in name)
    twice = set(sorted({row[home] for row in rows})[::10])
    copies = [
        row | {"id": f"{row['id']}b", home: f"{row[home]}b"} for row in rows if row[home] in twice
    ]
    for row in copies[::2]:
        row["first_name"] = row["first_name"][:-1]
    for row in copies[::3]:
        row["last_name"] += "e"
    return rows + copies


def write_people(path, rows):
    with path.open("w", newline="") as file:
        names = [name for name in rows[0] if name != "person"]
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
