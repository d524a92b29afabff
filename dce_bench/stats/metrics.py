"""Scores of one fold's predictions."""

import numpy as np

from dce_bench.base.arrays import Array, ratio


def score(probabilities: Array, truth: Array) -> dict[str, float]:
    """Classes absent from both the truth and the predictions stay out of the class means."""
    n_rows, n_classes = probabilities.shape
    predicted = probabilities.argmax(axis=1)
    actual = np.bincount(truth, minlength=n_classes)
    claimed = np.bincount(predicted, minlength=n_classes)
    hits = np.bincount(truth[predicted == truth], minlength=n_classes)
    accuracy, chance = hits.sum() / n_rows, actual @ claimed / n_rows**2
    for_truth = probabilities[np.arange(n_rows), truth]
    return {
        "error": (n_rows - hits.sum()) / n_rows,
        "accuracy": accuracy,
        "balanced_accuracy": ratio(hits, actual).sum() / np.count_nonzero(actual),
        "macro_f1": ratio(2 * hits, actual + claimed).sum() / np.count_nonzero(actual + claimed),
        "kappa": (accuracy - chance) / (1 - chance) if chance < 1 else 0.0,
        "log_loss": abs(np.log(np.maximum(for_truth, 1e-15)).mean()),
        "brier": ((probabilities - (truth[:, None] == range(n_classes))) ** 2).sum() / n_rows,
    }


def auroc(positives: Array, negatives: Array) -> float | None:
    """The chance that a positive outranks a negative, ties counting half."""
    if not len(positives) or not len(negatives):
        return None
    ordered = np.sort(negatives)
    beaten = np.searchsorted(ordered, positives) + np.searchsorted(ordered, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))
