"""How people spell numbers, dates and missing values."""

import re
import unicodedata

# Compared in lower case.
MISSING = frozenset(["", "?", "na", "n/a", "nan", "null", "<null>", "<na>", "#n/a", "\\n", "#na"])
# These may be real values in a column of words, but not in a column of numbers.
MISSING_AMONG_NUMBERS = MISSING | {
    *("none", "nil", "missing", "unknown", "n.a.", "-", "--", "–", "—", "."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#null!"),
}

_SPACERS = " \u00a0\u202f'\u2019"
_UNIT = "[$€£¥]"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−]?){_UNIT}?\s?(?P<inner_sign>-?)"
    rf"(?P<digits>[.,]?[0-9][0-9.,{_SPACERS}]*?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s?(?P<unit>%|{_UNIT})?(?(open)\))"
)
_SHAPES = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}([{other}{_SPACERS}][0-9]{{3}})+)([{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_INFINITE = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{4}}-\d\d(-\d\d)?|\d{{1,4}}([-/.])\d\d?\3\d{{1,4}}|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?, \d{{4}}|\d\d?:\d\d(:\d\d)?)([T ].*)?",
    re.IGNORECASE,
)


def parse_number(cell: str, decimal: str) -> float | None:
    """The number that `cell` spells with this decimal mark, or None."""
    if _INFINITE.fullmatch(cell):
        return float("inf")
    match = _NUMBER.fullmatch(cell)
    if not match or not _SHAPES[decimal].fullmatch(match["digits"]):
        return None
    digits = re.sub(rf"[^0-9{decimal}]", "", match["digits"]).replace(",", ".")
    power = int((match["exponent"] or "e0")[1:8]) - 2 * (match["unit"] == "%")
    negative = match["open"] or match["inner_sign"] or match["sign"] in ("-", "−")
    return float(f"{'-' if negative else ''}{digits}e{power}")


def tidy_text(text: str) -> str:
    """One spelling for texts that look the same: composed accents, and plain single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def folded_text(text: str) -> str:
    """What is left to tell texts apart that are probably meant to be the same."""
    return unicodedata.normalize("NFKC", text).casefold().strip(" .!'\"")


def looks_numeric(cell: str) -> bool:
    return any(parse_number(cell, mark) is not None for mark in ".,")


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))
