"""Our methods against DESlib's, with the same fitted pool and validation rows.

Agreement is counted on the test rows where the members disagree.
"""

import numpy as np
from tabulate import tabulate

from checks.peers import DESLIB, bagged, deslib_method, three_parts
from checks.tools import Checklist
from dce_bench import DynamicEnsembleClassifier, make_method

DATASETS = ("phoneme", "pima", "vehicle", "waveform", "satimage", "clouds", "segment", "bupa")
# Our settings under which a method is DESlib's, where they are not our defaults.
AS_DESLIB = {"lca": {"measure": "recall"}}


def main():
    checks, agreement = Checklist(), {name: [] for name in DESLIB}
    for dataset in DATASETS:
        train, validation, (X, y) = three_parts(dataset, jitter=True)
        pool = bagged(*train, size=30, min_samples_leaf=5)
        votes = np.array([member.predict(X) for member in pool.estimators_])
        disputed = (votes != votes[0]).any(axis=0)
        for name in DESLIB:
            method = make_method(name, **AS_DESLIB.get(name, {}))
            ours = DynamicEnsembleClassifier(pool, method, cv="prefit", random_state=0)
            theirs = deslib_method(name, pool).fit(*validation)
            same = ours.fit(*validation).predict(X[disputed]) == theirs.predict(X[disputed])
            agreement[name].append((same.sum(), len(same)))

    rows = [[name, *(100 * a / n for a, n in found)] for name, found in agreement.items()]
    print(tabulate(rows, ["% agreeing", *DATASETS], tablefmt="github", floatfmt=".1f"))
    for name, found in agreement.items():
        same, total = np.sum(found, axis=0)
        good = sum(a >= 0.995 * n for a, n in found)
        checks.expect(
            same >= 0.995 * total and good >= 5,
            f"{name}: {same / total:.2%} of {total:,} rows; 99.5% or more on {good} sets",
        )
    checks.finish()


if __name__ == "__main__":
    main()
