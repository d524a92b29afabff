"""Our figures beside published ones, cell by cell."""

from dataclasses import dataclass

import numpy as np

from dce_bench.report.comparison import Comparison
from dce_bench.report.model import Cell, Section, Table, cells, number
from dce_bench.report.sections.scores import marks_note, score_cell


@dataclass(frozen=True)
class Pairing:
    dataset: str
    method: str
    ours: float  # errors in %; NaN if our cell failed
    theirs: float
    their_sd: float
    their_marks: dict[str, bool]

    @property
    def matches(self) -> bool:
        return abs(self.ours - self.theirs) <= self.their_sd


def pairings(c: Comparison) -> list[Pairing]:
    """A published row counts for this pool unless it names another of the run's pools."""
    return [
        Pairing(
            row["dataset"],
            row["method"],
            100 * c.means[c.datasets.index(row["dataset"]), c.methods.index(row["method"])],
            row["error"],
            row["sd"],
            row["better_than"],
        )
        for row in c.results.manifest["published"]
        if row["dataset"] in c.datasets and row["method"] in c.methods
        if row["pool"] == c.pool or row["pool"] not in c.results.pools
    ]


def published_section(c: Comparison) -> Section:
    if c.options.metric != "error" or not c.results.manifest["published"]:
        return Section([], [])
    if not (pairs := pairings(c)):
        return Section([], ["No published figure has a data set and a method of this run."])
    by_cell = {(pair.dataset, pair.method): pair for pair in pairs}
    methods = [m for m in c.methods if any(pair.method == m for pair in pairs)]
    rows = []
    for dataset in (d for d in c.datasets if any(pair.dataset == d for pair in pairs)):
        found = [by_cell.get((dataset, method)) for method in methods]
        rows += [
            cells(f"{dataset}, ours", *(score_cell(c, dataset, method) for method in methods)),
            cells("paper", *(_theirs(c, pair) if pair else "" for pair in found)),
            cells("difference", *(_difference(pair) if pair else "" for pair in found)),
        ]

    marks = [
        (theirs, c.beats(pair.dataset, pair.method, baseline))
        for pair in pairs
        for baseline, theirs in pair.their_marks.items()
        if baseline in c.marks
    ]
    gaps = [abs(pair.ours - pair.theirs) for pair in pairs]
    finding = f"{sum(p.matches for p in pairs)} of {len(pairs)} cells are within the paper's SD"
    finding += (
        "."
        if np.isnan(gaps).any()
        else f"; the mean absolute difference is {np.mean(gaps):.2f} points."
    )
    if marks:
        finding += (
            f" We have {marks.count((True, True))} of the paper's "
            f"{sum(theirs for theirs, _ in marks)} significance marks, and "
            f"{marks.count((False, True))} that it does not have."
        )
    notes = [f"Our marks: {marks_note(c)}", "A difference in brackets is outside the paper's SD."]
    table = Table("Error in %: ours beside the paper's", ["Data set", *methods], rows, notes)
    return Section([table], [finding])


def _theirs(c: Comparison, pair: Pairing) -> Cell:
    marks = "".join(mark for base, mark in c.marks.items() if pair.their_marks.get(base))
    return Cell(f"{pair.theirs:.1f} ± {pair.their_sd:.1f}", marks, bold=bool(marks))


def _difference(pair: Pairing) -> Cell:
    if np.isnan(pair.ours):
        return Cell("n/a")
    gap = number(pair.ours - pair.theirs, 1)
    return Cell(gap if pair.matches else f"[{gap}]")
