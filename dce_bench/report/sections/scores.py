"""The main table, in the layout of Štefka and Holeňa's Table 1, and what it shows."""

from collections import Counter

import numpy as np

from dce_bench.base.errors import counted
from dce_bench.report.comparison import TUKEY_TESTS, Comparison
from dce_bench.report.model import Block, Cell, Section, Table, cells, joined, p_text

_LETTERS = {"B": "bagging", "M": "multiple feature subsets", "A": "boosting"}


def scores_section(c: Comparison) -> Section:
    blocks: list[Block] = [_main_table(c)]
    if c.options.test == "bayes":
        blocks += [_chances_table(c, baseline) for baseline in c.marks if c.verdicts]
    return Section(blocks, [*_leader(c), *_significant_gains(c), *_dynamic_against_mean(c)])


def anova_section(c: Comparison) -> Section:
    """The overall test that goes with Tukey's."""
    rows = []
    for dataset in c.datasets if c.options.test in TUKEY_TESTS and c.testable else []:
        names, merit = c.complete(dataset)
        if len(names) > 1:
            test = TUKEY_TESTS[c.options.test](merit)
            degrees = f"{len(names) - 1}, {test.degrees}"
            rows.append(cells(dataset, f"{test.f:.2f}", degrees, p_text(test.anova_p())))
    header = ["Data set", "F", "Degrees of freedom", "p"]
    table = Table(
        f"Do the methods differ at all? Pool {c.pool}",
        header,
        rows,
        [f"By {'two' if 'blocked' in c.options.test else 'one'}-way analysis of variance."],
    )
    return Section([table] if rows else [], [])


def score_cell(c: Comparison, dataset: str, method: str) -> Cell:
    values = c.values[c.datasets.index(dataset), c.methods.index(method)]
    if missing := int(np.isnan(values).sum()):
        return Cell(f"failed ({missing} of {len(values)})")
    spread = f" ± {c.shown(values.std(ddof=1))}" if c.testable else ""
    marks = "".join(mark for base, mark in c.marks.items() if c.beats(dataset, method, base))
    return Cell(c.shown(values.mean()) + spread, marks, bold=bool(marks))


def marks_note(c: Comparison) -> str:
    if not c.testable:
        return "One split is too few for a test, so nothing is marked."
    if len(c.contenders) < 2 or not c.marks:
        return "There is no pair of methods to test."
    meanings = "; ".join(f"{mark} better than {name}" for name, mark in c.marks.items())
    return f"{meanings}: by {c.test_name}."


def _main_table(c: Comparison) -> Table:
    header = ["Data set", *(m if m in c.contenders else f"{m} (bound)" for m in c.methods)]
    rows = [cells(c.row_label(d), *(score_cell(c, d, m) for m in c.methods)) for d in c.datasets]
    notes = [marks_note(c)]
    letters = {c.results.letter(dataset, c.pool) for dataset in c.datasets}
    if legend := [f"({key}) {name}" for key, name in _LETTERS.items() if key in letters]:
        notes.append(f"Pool: {', '.join(legend)}.")
    if np.isnan(c.means).any():
        notes.append("A failed cell counts its missing folds, and is in no mean, rank or test.")

    summary = []
    if c.n_sets > 1:
        label = "Mean" if c.ran.all() else f"Mean ({c.n_sets} of {len(c.datasets)} sets)"
        means = map(c.mean, c.methods)
        summary.append(cells(label, *("n/a" if np.isnan(m) else c.shown(m, 1) for m in means)))
        for baseline in c.marks if len(c.ranked) > 1 else ():
            records = (c.record_text(method, baseline) for method in c.methods)
            summary.append(cells(f"W/T/L vs {baseline}", *records))
        notes.append("W/T/L: data sets won, tied and lost, by the means." if summary[1:] else "")
    over = f"mean ± SD over {c.values.shape[2]} folds" if c.testable else "on one split"
    caption = f"{_capital(c.measure)}, {over}; pool {c.pool}"
    return Table(caption, header, rows + summary, list(filter(None, notes)), len(summary))


def _chances_table(c: Comparison, baseline: str) -> Table:
    def chances(dataset: str, method: str) -> str:
        verdict = c.verdicts.get((dataset, method, baseline))
        return " / ".join(f"{chance:.2f}" for chance in verdict.chances) if verdict else ""

    others = [method for method in c.contenders if method != baseline]
    return Table(
        f"Chances of being better than / practically equal to / worse than {baseline}",
        ["Data set", *others],
        [cells(dataset, *(chances(dataset, m) for m in others)) for dataset in c.datasets],
        [
            "By the Bayesian correlated t-test. Practically equal: within "
            f"{c.shown(c.options.rope, 1)} of {c.measure}."
        ],
    )


def ranking_table(c: Comparison) -> Table:
    """For one data set: the methods from best to worst."""
    dataset = c.datasets[0]

    def against(method: str, baseline: str) -> str:
        verdict = c.verdicts.get((dataset, method, baseline))
        return p_text(verdict.p_value) if verdict and verdict.p_value is not None else ""

    tested = list(c.marks) if c.options.test != "bayes" and c.testable else []
    places = {method: f"{rank:g}" for method, rank in zip(c.ranked, c.mean_ranks, strict=True)}
    rows = [
        cells(m, places.get(m, ""), score_cell(c, dataset, m), *(against(m, b) for b in tested))
        for m in dict.fromkeys([*c.ranked, *c.contenders])
    ]
    header = ["Method", "Rank", _capital(c.measure), *(f"p vs {name}" for name in tested)]
    return Table(f"Ranking on {dataset}; pool {c.pool}", header, rows, [marks_note(c)])


def _leader(c: Comparison) -> list[str]:
    if len(c.ranked) < 2:
        return []
    best = [m for m, rank in zip(c.ranked, c.mean_ranks, strict=True) if rank == c.mean_ranks[0]]
    if len(best) == len(c.ranked):
        return [f"The methods rank alike on {c.metric.title}: no difference."]
    verb = "has" if len(best) == 1 else "share"
    if c.n_sets == 1:
        return [f"{joined(best)} {verb} the best {c.measure}: {c.shown(c.mean(best[0]))}."]
    return [
        f"{joined(best)} {verb} the best mean rank by {c.metric.title} over {c.n_sets} data sets: "
        f"{c.mean_ranks[0]:.2f} among {len(c.ranked)} methods."
    ]


def _significant_gains(c: Comparison) -> list[str]:
    sentences = []
    for baseline in c.marks if c.verdicts else ():
        wins = [(m, d) for m in c.contenders for d in c.datasets if c.beats(d, m, baseline)]
        if not wins:
            sentences.append(f"No method is significantly better than {baseline}.")
            continue
        counts = Counter(method for method, _ in wins)
        method = max(counts, key=lambda m: (counts[m], -[*c.ranked, m].index(m)))
        where = joined([dataset for winner, dataset in wins if winner == method])
        others = f" {counted(len(counts) - 1, 'other method')} also beat it somewhere."
        sentences.append(
            f"{method} is significantly better than {baseline} on {where}."
            + (others if len(counts) > 1 else "")
        )
    return sentences


def _dynamic_against_mean(c: Comparison) -> list[str]:
    plain = next((method for method in ("mv", "sv") if method in c.contenders), None)
    dynamic = {method for method in c.contenders if c.results.role(method) == "dynamic"}
    if plain is None or not dynamic or not c.verdicts:
        return []
    verdicts = c.verdicts if plain in c.marks else c.verdicts_against([plain])
    sets = {d for (d, m, b), v in verdicts.items() if m in dynamic and b == plain and v.sign > 0}
    name = f"the plain {'mean' if plain == 'mv' else 'vote'} ({plain})"
    if not sets:
        return [f"No dynamic method beat {name} significantly on any data set."]
    where = f"{len(sets)} of {counted(len(c.datasets), 'data set')}"
    return [f"A dynamic method beat {name} significantly on {where}."]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
