"""Seconds to read each kind of file, beside pandas, and to refuse a file past each limit.

    python tests/benchmarks/formats.py [--rows 12000 200000] [--formats csv xlsx ...]

pandas reads the same file with its default reader, and with calamine for Excel.
"""

import argparse
import gzip
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat

from linkage.errors import InputError
from linkage.reading import limits, read_table
from linkage.simulate import simulate


def text(**options):
    return (
        lambda frame, path: frame.to_csv(path, index=False, **options),
        partial(pd.read_csv, dtype=str, keep_default_na=False, **options),
    )


FORMATS = {
    "csv": text(),
    "cp1252.csv": text(encoding="cp1252", sep=";"),
    "utf-16.txt": text(encoding="utf-16", sep="\t"),
    "csv.gz": text(compression={"method": "gzip", "compresslevel": 1}),
    "csv.zip": text(),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
        partial(pd.read_excel, engine="calamine"),
    ),
    "sav": (pyreadstat.write_sav, pd.read_spss),
    "dta": (pyreadstat.write_dta, pd.read_stata),
    "xpt": (
        partial(pyreadstat.write_xport, file_format_version=8),
        lambda path: pyreadstat.read_xport(path),
    ),
}


def seconds(work, path):
    start = time.perf_counter()
    work(path)
    return time.perf_counter() - start


def formats(folder, sizes, endings):
    print("| Format | Rows | MB | Hearthlink (s) | pandas (s) | pandas / Hearthlink |")
    print("|---|--:|--:|--:|--:|--:|")
    for rows in sizes:
        simulate(folder, people=rows)
        frame = pd.read_csv(folder / "survey.csv", dtype=str, keep_default_na=False)
        frame = frame.replace("Torres", "Muñoz").assign(age=pd.to_numeric(frame["age"]))
        for ending in endings:
            (write, peer), path = FORMATS[ending], folder / f"people.{ending}"
            write(frame, path)
            assert read_table(path).data.shape == frame.shape
            ours, theirs = seconds(read_table, path), seconds(peer, path)
            print(
                f"| {ending} | {rows:,} | {path.stat().st_size / 1e6:.1f} | {ours:.2f} "
                f"| {theirs:.2f} | {theirs / ours:.1f} |",
                flush=True,
            )


def too_large(path):
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


def too_many_rows(path):
    rows = pa.table({"a": pa.nulls(limits.ROWS // 100 + 1)})
    with pyarrow.parquet.ParquetWriter(path, rows.schema) as writer:
        for _ in range(100):
            writer.write_table(rows)


PAST_LIMITS = {
    "File size": too_large,
    "Size once unpacked (2 GB in gzip)": lambda path: path.write_bytes(
        gzip.compress(b"1\n" * 10**7) * 100
    ),
    "Rows (Parquet)": too_many_rows,
    "Columns": lambda path: path.write_text(("x," * limits.COLUMNS + "x\n") * 10_000),
    "Field length": lambda path: path.write_text(f"id,name\n1,Ann\n2,{'x' * 10**8}\n"),
}


def refuse(path):
    try:
        read_table(path)
    except InputError as error:
        assert "limit" in str(error), error
    else:
        raise AssertionError("It was read.")


def refusals(folder):
    print("\n| Past the limit on | Refused in (s) |\n|---|--:|")
    for limit, write in PAST_LIMITS.items():
        write(folder / "past")
        print(f"| {limit} | {seconds(refuse, folder / 'past'):.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[12_000, 200_000])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        formats(Path(scratch), arguments.rows, arguments.formats)
        refusals(Path(scratch))
