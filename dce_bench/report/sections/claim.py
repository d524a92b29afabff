"""A claim that one method is competitive with others, tested across the data sets."""

import numpy as np

from dce_bench.report.comparison import Comparison
from dce_bench.report.model import Section, Table, cells, joined, p_text
from dce_bench.stats.across import TIE_RULE, wilcoxon


def claim_section(c: Comparison) -> Section:
    claim = c.results.config["report"]["claim"]
    if not claim:
        return Section([], [])
    method, rivals = claim["method"], [*claim["against"], *claim["also"]]
    wording = f"The claim that {method} is competitive with {joined(claim['against'])}"
    if not {method, *rivals} <= set(c.ranked):
        return Section([], [f"{wording} cannot be tested, since a method has no scores."])
    if c.wilcoxon is None or c.n_sets < c.sets_for_wilcoxon:
        return Section([], [f"{wording} cannot be tested: there are too few data sets."])

    own, rows, outcomes = c.ranked.index(method), [], {}
    for rival in rivals:
        leads = c.ranked_merit[own] - c.ranked_merit[c.ranked.index(rival)]
        p_value = c.wilcoxon[own, c.ranked.index(rival)]
        # The direction that the signed ranks, on which the test rests, point in.
        ahead = np.sign(leads) @ np.abs(leads).argsort().argsort() > 0
        significant = "significantly better than" if ahead else "significantly worse than"
        different = p_value <= c.options.alpha
        outcomes[rival] = significant if different else "not significantly different from"
        rows.append(
            cells(
                rival,
                c.shown(leads.mean(), 1),
                c.record_text(method, rival),
                p_text(wilcoxon(leads)),
                p_text(p_value),
                outcomes[rival].rpartition(" ")[0],
            )
        )
    fails = any("worse" in outcomes[rival] for rival in claim["against"])
    details = "; ".join(
        f"{outcome} {joined([rival for rival in rivals if outcomes[rival] == outcome])}"
        for outcome in dict.fromkeys(outcomes.values())
    )
    table = Table(
        f"{method} against its rivals, by {c.measure}; pool {c.pool}",
        ["Rival", "Mean lead", "W/T/L", "p, unadjusted", "p, Holm", "Outcome"],
        rows,
        [
            f"By Wilcoxon's signed-rank test with Holm's correction over all pairs of methods, at "
            f"alpha = {c.options.alpha:g}; {TIE_RULE}. Competitive means not significantly worse, "
            "which is no proof of being equal."
        ],
    )
    return Section([table], [f"{wording} {'fails' if fails else 'stands'}: it is {details}."])
