"""Other readings of the paper, tried on the rows that we cannot match: Phoneme and Satimage."""

from copy import deepcopy

from tabulate import tabulate

from checks.tools import run_config, shipped_config
from dce_bench.report.sections.published import pairings

VARIANTS = {
    "phoneme": {
        "as shipped: subsets of 3": {},
        "subsets of 1": {"features": 1},
        "subsets of 2": {"features": 2},
        "subsets of 4": {"features": 4},
        "subsets of every size": {"features": "all"},
        "priors by frequency": {"base_params": {"priors": "frequency"}},
        "half held out": {"validation": "holdout", "validation_share": 0.5},
    },
    "satimage": {
        "as shipped": {},
        "priors by frequency": {"base_params": {"priors": "frequency"}},
        "standardised": {"scale": "standard"},
        "bootstraps of 30%": {"sample": 0.3},
        "half held out": {"validation": "holdout", "validation_share": 0.5},
        "90% held out": {"validation": "holdout", "validation_share": 0.9},
    },
}


def main():
    config = shipped_config("stefka")
    for dataset, variants in VARIANTS.items():
        entry = next(e for e in config["datasets"] if e == dataset or dataset in str(e))
        pool = (config if entry == dataset else entry)["pools"][0]
        pools = [deepcopy(pool) | changes | {"name": name} for name, changes in variants.items()]
        runs = run_config(config | {"datasets": [dataset], "pools": pools, "analyses": []})
        rows = [[name, *(cell.ours for cell in pairings(run))] for name, run in runs.items()]
        cells = pairings(runs[pools[0]["name"]])
        rows.insert(0, ["paper", *(cell.theirs for cell in cells)])
        header = [dataset, *(cell.method for cell in cells)]
        print(tabulate(rows, header, tablefmt="github", floatfmt=".1f"), end="\n\n")


if __name__ == "__main__":
    main()
