"""ARFF, dense and sparse, and KEEL's dialect of it.

The parser is ours because SciPy's and liac-arff each refuse or misread common files.
"""

import re
from dataclasses import dataclass

from dce_bench.base.errors import InputError, LimitError, counted
from dce_bench.data.formats.sheet import MOST_CELLS, Kind, RawColumn, Sheet

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}},%]|[^\s{{}},%]+")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("numeric", "real", "integer"), "numeric"),
    "string": "text",
    "date": "date",
}
_MISSING = ("?", "<null>")


@dataclass
class _Attribute:
    column: RawColumn
    cells: list[str]
    values: dict[str, None]  # those declared, in order

    def add(self, token: str | None) -> None:
        """None is a cell that a sparse row leaves out."""
        if token is None:
            value = "0" if self.column.kind == "numeric" else next(iter(self.values), "")
        elif token in _MISSING:
            value = ""
        elif (value := _unquoted(token)) not in self.values and self.column.kind == "declared":
            raise InputError(f"'{value}' is not a declared value of '{self.column.name}'")
        self.cells.append(value)


def read_arff(text: str) -> Sheet:
    attributes, lines, weighted = list[_Attribute](), list[int](), 0
    target, in_data, all_lines = None, False, text.split("\n")
    for number, line in enumerate(all_lines, 1):
        tokens = _TOKEN.findall(line)
        tokens = tokens[: tokens.index("%")] if "%" in tokens else tokens
        if not tokens:
            continue
        keyword = tokens[0].lower()
        try:
            if in_data:
                weighted += _add_row(tokens, attributes)
                lines.append(number)
            elif keyword == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif keyword in ("@output", "@outputs"):
                if len(names := _fields(tokens[1:])) != 1:
                    raise InputError("there must be one output")
                target = _unquoted(names[0])
            elif keyword == "@data":
                in_data = True
                if len(attributes) * len(all_lines) > MOST_CELLS:
                    raise LimitError(f"the table passes the limit of {MOST_CELLS:,} cells")
            elif keyword not in ("@relation", "@input", "@inputs"):
                raise InputError(f"'{tokens[0][:40]}' is not @relation, @attribute or @data")
        except InputError as error:
            raise type(error)(f"line {number}: {error}. Mend the file.") from None
    if not lines or not attributes:
        raise InputError("it has no rows under @data. Give a file with one row for each example.")
    sheet = Sheet([attribute.column for attribute in attributes], lines, target)
    if weighted:
        sheet.warnings.append(f"the weights of {counted(weighted, 'row')} are not used")
    return sheet


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2:
        raise InputError("an attribute needs a name and a type")
    name, cells = _unquoted(tokens[0]), list[str]()
    if tokens[1] == "{" and tokens[-1] == "}":
        values = dict.fromkeys(_unquoted(v) for v in _fields(tokens[2:-1]) if v not in _MISSING)
        return _Attribute(RawColumn(name, cells, "declared"), cells, values)
    kind = tokens[1].lower().partition("[")[0]
    if kind not in _KINDS:
        raise InputError(f"the type of '{name}' must be numeric, {{values}}, string or date")
    return _Attribute(RawColumn(name, cells, _KINDS[kind]), cells, {})


def _add_row(tokens: list[str], attributes: list[_Attribute]) -> bool:
    """Says whether the row had a weight other than 1."""
    weight = "1"
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight, tokens = tokens[-2], tokens[: -4 if tokens[-4] == "," else -3]
    row: list[str | None]
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        row = [None] * len(attributes)
        pairs = [token for token in tokens[1:-1] if token != ","]
        places = [int(p) if p.isdecimal() and len(p) < 10 else len(row) for p in pairs[::2]]
        if len(pairs) % 2 or len(set(places)) < len(places) or max(places, default=-1) >= len(row):
            raise InputError(f"a sparse row is pairs of a new index below {len(row)} and a value")
        for place, token in zip(places, pairs[1::2], strict=True):
            row[place] = token
    else:
        row = list(_fields(tokens))
        if len(row) != len(attributes):
            raise InputError(f"{counted(len(row), 'value')} for {len(attributes)} attributes")
    for attribute, cell in zip(attributes, row, strict=True):
        attribute.add(cell)
    return weight not in ("1", "1.0")


def _fields(tokens: list[str]) -> list[str]:
    """Commas separate values; where a line has none, spaces do."""
    if "{" in tokens or "}" in tokens:
        raise InputError("a brace is out of place")
    if "," not in tokens:
        return tokens
    fields: list[list[str]] = [[]]
    for token in tokens[:-1] if tokens[-1] == "," else tokens:
        if token == ",":
            fields.append([])
        else:
            fields[-1].append(token)
    return [" ".join(field) or "?" for field in fields]


def _unquoted(token: str) -> str:
    if re.fullmatch(_QUOTED, token):
        return re.sub(r"\\(['\"\\%])", r"\1", token[1:-1]).strip()
    if token[0] in "'\"":
        raise InputError(f"the quote in {token[:40]} is not closed")
    return token
