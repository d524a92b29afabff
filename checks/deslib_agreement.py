"""Our methods against DESlib's, with the same fitted pool and validation rows.

Agreement is counted on the test rows where the members disagree.
"""

import numpy as np

from checks.peers import AS_DESLIB, DESLIB, bagged_linear, bagged_trees, deslib_method, three_parts
from checks.tools import Checklist
from dce_bench import DynamicEnsembleClassifier, make_method

DATASETS = ("phoneme", "pima", "vehicle", "waveform", "satimage", "clouds", "segment", "bupa")
# Trees give many rows one decision profile. We take the earliest of those; DESlib takes any.
SEARCH_PROFILES = ("knop", "meta-des")


def agreement(make_pool):
    """For each method and data set: the rows on which the two agree, and the rows judged."""
    counts = {name: [] for name in DESLIB}
    for dataset in DATASETS:
        train, validation, (X, _) = three_parts(dataset)
        pool = make_pool(*train, size=30)
        votes = np.array([member.predict(X) for member in pool.estimators_])
        disputed = X[(votes != votes[0]).any(axis=0)]
        for name in DESLIB:
            method = make_method(name, **AS_DESLIB.get(name, {}))
            ours = DynamicEnsembleClassifier(pool, method, cv="prefit", random_state=0)
            theirs = deslib_method(name, pool).fit(*validation)
            same = ours.fit(*validation).predict(disputed) == theirs.predict(disputed)
            counts[name].append((same.sum(), len(same)))
    return counts


def main():
    checks = Checklist()
    for make_pool in (bagged_linear, bagged_trees):
        print(make_pool.__name__)
        for name, counts in agreement(make_pool).items():
            same, total = np.sum(counts, axis=0)
            good = sum(agreeing >= 0.995 * judged for agreeing, judged in counts)
            text = f"{name}: {same / total:.2%} of {total:,} rows; 99.5% or more on {good} sets"
            if make_pool is bagged_trees and name in SEARCH_PROFILES:
                print(f"ties {text}")
            else:
                checks.expect(same >= 0.995 * total and good >= 5, text)
    checks.finish()


if __name__ == "__main__":
    main()
