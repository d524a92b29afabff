"""What a format's reader hands on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from dce_bench.base.arrays import Array

MOST_CELLS = 200_000_000  # tables are held dense, so a small sparse file can be too large

# "declared" is nominal by the file's own word: its values are never taken for missing.
Kind = Literal["unknown", "numeric", "declared", "text", "date"]


@dataclass
class RawColumn:
    name: str
    cells: list[str] | Array  # stripped text, "" where missing; or floats, NaN where missing
    kind: Kind = "unknown"


@dataclass
class Sheet:
    columns: list[RawColumn]
    lines: Sequence[int | str]  # where each row is in its file, for messages
    target: str | None = None  # if the file names it
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
