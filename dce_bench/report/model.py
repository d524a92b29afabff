"""The one model of a report that every format renders, so that formats cannot disagree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Cell:
    text: str
    marks: str = ""
    bold: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.marks}".rstrip()


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    """The first column names the rows. The last `summary_rows` are set off from the others."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    summary_rows: int = 0

    def widths(self) -> list[int]:
        columns = zip(self.header, *self.rows, strict=True)
        return [max(len(str(cell)) for cell in column) for column in columns]

    def panels(self, width: int, widths: list[int] | None = None) -> list["Table"]:
        """Split the columns over tables no wider than `width`; each repeats the first column."""
        widths = widths or self.widths()
        groups, used = [[0]], widths[0]
        for column in range(1, len(widths)):
            if used + 2 + widths[column] > width and len(groups[-1]) > 1:
                groups.append([0])
                used = widths[0]
            groups[-1].append(column)
            used += 2 + widths[column]
        return [
            replace(
                self,
                header=[self.header[i] for i in group],
                rows=[[row[i] for i in group] for row in self.rows],
            )
            for group in groups
        ]


@dataclass(frozen=True)
class Figure:
    """`draw` fills a matplotlib figure of `size` inches; only formats that show it call it."""

    name: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Any], None]


Block = Heading | Paragraph | Code | Table | Figure


@dataclass
class Section:
    """Part of a report, with the sentences that it adds to the findings at the top."""

    blocks: list[Block]
    findings: list[str]


def cells(*texts: object) -> list[Cell]:
    return [text if isinstance(text, Cell) else Cell(str(text)) for text in texts]


def number(value: float, decimals: int) -> str:
    """With a true minus sign, which also keeps a spreadsheet from reading a formula."""
    return f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−")


def p_text(p_value: float) -> str:
    return f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.1e}" if p_value else "< 1e-300"


def joined(names: Sequence[str], most: int = 8) -> str:
    """Write 'a', 'a and b' or 'a, b and c'."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
