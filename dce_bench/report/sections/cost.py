"""What the methods cost: members used, and time."""

from functools import partial

import numpy as np

from dce_bench.base.arrays import Array
from dce_bench.report.comparison import Comparison
from dce_bench.report.figures.cost import draw_cost
from dce_bench.report.model import Block, Figure, Section, Table, cells


def cost_section(c: Comparison) -> Section:
    chosen = [c.methods.index(method) for method in c.ranked]
    members = c.results.scores(c.pool, "members").mean(axis=2)[c.ran][:, chosen]
    if not members.size or np.isnan(members).any():
        return Section([], [])
    order = np.argsort(chosen)
    names = [dataset for dataset, ran in zip(c.datasets, c.ran, strict=True) if ran]
    rows = [
        cells(label, *(f"{count:.1f}" for count in counts[order]))
        for label, counts in zip([*names, "Mean"], [*members, members.mean(axis=0)], strict=True)
    ]
    blocks: list[Block] = [
        Table(
            f"Members used for a prediction, on average; pool {c.pool}",
            ["Data set", *(c.ranked[i] for i in order)],
            rows if len(names) > 1 else rows[:1],
            summary_rows=int(len(names) > 1),
        )
    ]
    return Section([*blocks, *_figure(c, chosen, members.mean(axis=0))], [])


def _figure(c: Comparison, chosen: list[int], members: Array) -> list[Figure]:
    def typical(metric: str) -> Array:
        """By the median over folds, since a worker's first fold also pays for imports."""
        return np.median(c.results.scores(c.pool, metric), axis=2)[c.ran][:, chosen].mean(axis=0)

    combining = np.array([c.results.role(method) != "single" for method in c.ranked])
    seconds = np.where(combining, typical("method_seconds"), np.nan)
    if len(chosen) < 2 or np.isnan(seconds).all():
        return []
    accuracy = 100 * (1 - c.results.scores(c.pool, "error")[c.ran][:, chosen].mean(axis=(0, 2)))
    caption = (
        "Accuracy against cost, averaged over the data sets; the line joins the methods that no "
        "cheaper one beats. On the right is the time to combine one fold's outputs, on top of the "
        f"{typical('pool_seconds')[combining][0]:.2g} s that the shared pool takes."
    )
    draw = partial(draw_cost, names=c.ranked, accuracy=accuracy, members=members, seconds=seconds)
    return [Figure("cost", caption, (8, 3.6 + 0.16 * np.ceil(len(chosen) / 4)), draw)]
