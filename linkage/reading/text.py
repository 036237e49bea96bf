"""Turning a text file's bytes into characters."""

import codecs
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path

import charset_normalizer
import numpy as np

from linkage import limits
from linkage.errors import InputError

BLOCK = 1 << 20
SAMPLE = 1 << 14
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


@dataclass(frozen=True)
class Contents:
    """What one quick pass over a file's bytes shows."""

    sample: bytes
    """The opening, and the first stretch of accented text, which may lie far down a file."""
    ascii: bool
    quotes: bool


def scan(path: Path, name: str) -> Contents:
    opening, accented, quotes = b"", b"", False
    lines, may_pass_limit = 0, path.stat().st_size > limits.ROWS
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            opening = opening or block[:SAMPLE]
            quotes = quotes or b'"' in block
            if not accented and not block.isascii():
                accented = b"\n".join(islice(filterfalse(bytes.isascii, block.splitlines()), 200))
            if may_pass_limit:
                lines += np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
                limits.check_shape(name, rows=lines - 1)
    # UTF-16, with its zero bytes, cannot be cut into lines byte by byte.
    sample = opening if b"\0" in opening or not accented else accented
    return Contents(sample, not accented, quotes)


def encoding_of(name: str, contents: Contents, chosen: str | None) -> str:
    """Python's name for the chosen encoding, or for the one that the file is in."""
    if chosen is None:
        best = charset_normalizer.from_bytes(
            contents.sample, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
        ).best()
        if best is None:
            raise InputError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor another kind of file "
                "that can be read. Name its encoding, or save it as CSV in UTF-8."
            )
        chosen = best.encoding
    try:
        "".encode(chosen)
        return codecs.lookup(chosen).name.removesuffix("-sig")
    except (LookupError, ValueError) as error:
        raise InputError(f'"{chosen}" is not the name of a text encoding.') from error


def undecodable(name: str, path: Path, encoding: str) -> InputError:
    with path.open(encoding=encoding, errors="replace") as file:
        line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
    return InputError(
        f"{name}: line {line} is not valid {encoding} text. The file may mix encodings or be "
        "cut short. Name its encoding, or save it again as UTF-8."
    )
