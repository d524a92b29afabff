"""The answer of `dce-bench compare`: a ranking, whether the lead is real, and code to deploy."""

from typing import Any

from dce_bench.report.comparison import Comparison, Options
from dce_bench.report.model import Block, Code, Paragraph, joined, p_text
from dce_bench.report.results import Results
from dce_bench.report.sections.scores import ranking_table

_BASELINES = {"mv": "the plain mean (mv)", "single-best": "the single best member (single-best)"}


def verdict(results: Results, files: tuple[str, ...], keys: dict[str, Any]) -> list[Block]:
    c = Comparison(results, results.pools[0], Options.of(results))
    if not c.ranked:
        return [ranking_table(c)]
    tied = [m for m, rank in zip(c.ranked, c.mean_ranks, strict=True) if rank == c.mean_ranks[0]]
    winner = min(tied, key=c.methods.index)
    others = [method for method in tied if method != winner]
    sentences = [
        f"The winner is {winner}, with {c.shown(c.mean(winner))}% error"
        + (f", level with {joined(others)}." if others else ".")
    ]
    for baseline, words in _BASELINES.items():
        if winner == baseline:
            sentences.append(f"That is {words} itself.")
        elif test := c.verdicts.get((c.datasets[0], winner, baseline)):
            sentences.append(
                f"Its lead of {c.shown(c.mean(baseline) - c.mean(winner))} points over {words} is "
                f"{'' if test.sign > 0 else 'not '}significant (p = {p_text(test.p_value or 0)})."
            )
    sentences.append("The best of several scores is a little optimistic. To build the winner:")

    source = [repr(files[0] if len(files) == 1 else list(files))]
    source += [f"{key}={value!r}" for key, value in keys.items()]
    seed = results.config["seed"]
    code = (
        "from dce_bench import DynamicEnsembleClassifier, read_table\n"
        f"X, y = read_table({', '.join(source)})\n"
        f"model = DynamicEnsembleClassifier(method={winner!r}, random_state={seed}).fit(X, y)"
    )
    return [ranking_table(c), Paragraph(" ".join(sentences)), Code(code)]
