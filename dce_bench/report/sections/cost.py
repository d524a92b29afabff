"""What the methods cost: members used, and time."""

from functools import partial

import numpy as np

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
    # The median over folds, since a worker's first fold also pays for imports.
    seconds = np.median(c.results.scores(c.pool, "time"), axis=2)[c.ran][:, chosen].mean(axis=0)
    accuracy = 100 * (1 - c.results.scores(c.pool, "error")[c.ran][:, chosen].mean(axis=(0, 2)))
    if len(chosen) > 1 and not np.isnan(seconds).any():
        blocks.append(
            Figure(
                "cost",
                "Accuracy against cost, averaged over the data sets. Time is that of one fold, "
                "pool training included. The line joins the methods that no cheaper one beats.",
                (8, 3.6 + 0.16 * np.ceil(len(chosen) / 4)),
                partial(
                    draw_cost,
                    names=c.ranked,
                    accuracy=accuracy,
                    costs={"members used": members.mean(axis=0), "seconds per fold": seconds},
                ),
            )
        )
    return Section(blocks, [])
