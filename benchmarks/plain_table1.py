"""Table 1 as a competent user would script it with scikit-learn and statsmodels alone.

python benchmarks/plain_table1.py INPUTS.npz OUTPUT.json

The inputs hold each data set with its folds and bootstraps, so that the answers can be compared.
The pool's outputs and the neighbours are computed once for each fold, on all cores.
"""

import json
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NearestNeighbors
from statsmodels.stats.multicomp import pairwise_tukeyhsd

METHODS = ["nc", "mv", "wm", "lwm-la", "fm-la", "lwm-lm", "fm-lm"]
SUBSET_SIZES = {"clouds": [1, 2], "balance": [2], "breast": [1], "phoneme": [3], "pima": [4]}


def fold_errors(name, X, y, test, bootstraps):
    imputer = SimpleImputer(strategy="median").fit(X[~test])
    X_train, X_test, y_train = imputer.transform(X[~test]), imputer.transform(X[test]), y[~test]
    n_classes, everything = y.max() + 1, slice(None)

    def qda(X, y):
        return QuadraticDiscriminantAnalysis(priors=np.full(n_classes, 1 / n_classes)).fit(X, y)

    plans = [(rows, everything) for rows in bootstraps] or [
        (everything, list(subset))
        for size in SUBSET_SIZES[name]
        for subset in combinations(range(X.shape[1]), size)
    ]
    pool = [(qda(X_train[rows][:, cols], y_train[rows]), cols) for rows, cols in plans]
    right = np.column_stack([m.predict(X_train[:, cols]) == y_train for m, cols in pool])
    supports = np.stack([m.predict_proba(X_test[:, cols]) for m, cols in pool], axis=1)
    near = NearestNeighbors(n_neighbors=20).fit(X_train).kneighbors(X_test, return_distance=False)

    weights = [np.ones(supports.shape[:2]), np.tile(right.mean(axis=0), (len(X_test), 1))]
    match = y_train[near][:, :, None] == supports.argmax(axis=2)[:, None, :]
    for confidence in (right[near].mean(axis=1), match.mean(axis=1)):
        best = confidence.max(axis=1, keepdims=True)
        weights += [confidence + (best == 0), confidence >= np.minimum(0.8, best) - 1e-9]
    predictions = [qda(X_train, y_train).predict(X_test)]
    predictions += [np.einsum("qm,qmc->qc", w, supports).argmax(axis=1) for w in weights]
    return [np.mean(predicted != y[test]) for predicted in predictions]


def main(inputs, output):
    data, table = np.load(inputs), {}
    with Parallel(n_jobs=-1) as parallel:
        for name in data["names"]:
            X, y, folds = data[f"{name}/X"], data[f"{name}/y"], data[f"{name}/folds"]
            errors = np.array(
                parallel(
                    delayed(fold_errors)(name, X, y, folds == f, data[f"{name}/bootstraps{f}"])
                    for f in range(10)
                )
            )
            tukey = pairwise_tukeyhsd(errors.ravel(), np.tile(range(7), 10))
            differs = dict(zip(combinations(range(7), 2), tukey.reject, strict=True))
            means, deviations = errors.mean(axis=0), errors.std(axis=0, ddof=1)
            marks = [
                "".join(
                    mark
                    for base, mark in enumerate("*†")
                    if means[m] < means[base] and differs[min(m, base), max(m, base)]
                )
                for m in range(7)
            ]
            cells = zip(100 * means, 100 * deviations, marks, strict=True)
            print(f"{name:12}", *(f"{mean:5.1f} ± {sd:3.1f} {mark:2}" for mean, sd, mark in cells))
            table[name] = dict(zip(METHODS, zip(means, marks, strict=True), strict=True))
    Path(output).write_text(json.dumps(table))


if __name__ == "__main__":
    main(*sys.argv[1:])
