"""CSV, TSV, and the .data and .dat files of UCI and ELENA."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from dce_bench.base.errors import InputError
from dce_bench.data.formats.grid import Row, table_in
from dce_bench.data.formats.sheet import Sheet
from dce_bench.data.source import Source

# In order of preference: commas also occur within numbers, and spaces within anything.
_DELIMITERS = ("\t", ";", "|", ",", " ")


def read_delimited(text: str, source: Source) -> Sheet:
    lines = re.findall(r".*\n|.+", text)
    skipped = source.skip_rows or 0
    lines[:skipped] = ["\n"] * min(skipped, len(lines))
    delimiter = {"tab": "\t", "space": " "}.get(source.delimiter or "", source.delimiter)
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\n', lines[0])):  # Excel's own note
        delimiter, lines[0] = delimiter or hint[1], "\n"
    delimiter = delimiter or _likeliest_delimiter(lines)

    rows, spanning = [], []
    try:
        for line, cells in _rows(lines, delimiter):
            rows.append((line, cells))
            if '"' in lines[line - 1] and any("\n" in cell for cell in cells):
                spanning.append(line)
    except csv.Error as error:
        line = rows[-1][0] + 1 if rows else 1
        raise InputError(f"line {line}: {error}. Is a quote left open there?") from None
    if spanning and text.count('"') % 2:
        raise InputError(f"line {spanning[0]} opens a quote that is never closed. Mend that line.")

    sheet = table_in(rows, source)
    sheet.delimiter = delimiter
    if spanning:
        sheet.warnings.append(f"a quoted cell on line {spanning[0]} runs on over the next line")
    return sheet


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    for cells in reader:
        yield start, [cell.strip() for cell in cells]
        start = reader.line_num + 1


def _likeliest_delimiter(lines: list[str]) -> str:
    """The first that cuts nearly as many lines to one width as any does.

    csv.Sniffer is thrown by titles and by decimal commas, the very cases that matter here.
    """
    sample = list(islice((line for line in lines if line.strip()), 300))
    agreeing = dict.fromkeys(_DELIMITERS, 0)
    for delimiter in _DELIMITERS:
        try:
            widths = Counter(len(cells) for _, cells in _rows(sample, delimiter) if len(cells) > 1)
        except csv.Error:
            continue
        agreeing[delimiter] = max(widths.values(), default=0)
    return next(one for one in _DELIMITERS if agreeing[one] >= 0.7 * max(agreeing.values()))
