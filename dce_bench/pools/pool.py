"""A trained pool, and its outputs with columns aligned by class."""

from functools import cached_property
from typing import Any

import numpy as np

from dce_bench.base.arrays import BLOCK_CELLS, Array, blocks, label_type
from dce_bench.fusion.evidence import Outputs
from dce_bench.learners.gaussian import Gaussians, QDABank
from dce_bench.pools.encoding import Encoder
from dce_bench.pools.members import Fitted
from dce_bench.pools.rows import Rows


class Pool:
    def __init__(
        self, members: list[Fitted], n_classes: int, encoder: Encoder, precision: type = np.float64
    ) -> None:
        self.members, self.n_classes, self.encoder = members, n_classes, encoder
        self.precision = precision

    def blank_outputs(self, features: Array) -> Outputs:
        shape = (len(features), len(self.members))
        confident = any(hasattr(member.model, "predict_confidence") for member in self.members)
        return Outputs(
            features,
            np.zeros((*shape, self.n_classes), self.precision),
            np.zeros(shape, label_type(self.n_classes)),
            np.zeros(shape, self.precision) if confident else None,
        )

    def outputs(self, rows: Rows, are_training_rows: bool = False) -> Outputs:
        result = self.blank_outputs(rows.encoded)
        for block in blocks(len(rows), len(self.members) * self.n_classes, 2 * BLOCK_CELLS):
            some = rows if block == slice(0, len(rows)) else rows[block]
            self._fill(result[block], some, block if are_training_rows else None)
        return result

    def _fill(self, result: Outputs, rows: Rows, own_rows: slice | None) -> None:
        if self._bank is not None:
            supports = self._bank.posteriors(rows.encoded)
            result.supports[:], result.labels[:] = supports, supports.argmax(axis=2)
            return
        for i, member in enumerate(self.members):
            supports, confidence = self._judge(member, rows, own_rows)
            result.supports[:, i, member.columns] = supports
            result.labels[:, i] = member.columns[supports.argmax(axis=1)]
            if result.own_confidence is not None:
                own = supports.max(axis=1) if confidence is None else confidence
                result.own_confidence[:, i] = own

    def _judge(
        self, member: Fitted, rows: Rows, own_rows: slice | None
    ) -> tuple[Array, Array | None]:
        """One member's supports, in its own columns, and its own confidence if it has one."""
        model: Any = member.model
        X = rows.view(member.form, member.features)
        if member.stored_rows is not None and own_rows is not None:
            wanted = np.arange(own_rows.start, own_rows.stop)
            places = np.searchsorted(member.stored_rows, wanted)
            return model.judge(X, np.where(np.isin(wanted, member.stored_rows), places, -1))
        if hasattr(model, "judge"):
            return model.judge(X)
        if not hasattr(model, "predict_proba"):
            return np.asarray(model.predict(X))[:, None] == model.classes_, None
        supports = model.predict_proba(X)
        # Naive Bayes on constant columns gives NaN; such a member has no opinion on the row.
        supports = np.where(np.isfinite(supports), supports, 1 / supports.shape[1])
        return supports, model.predict_confidence(X) if hasattr(
            model, "predict_confidence"
        ) else None

    @cached_property
    def _bank(self) -> QDABank | None:
        if not all(isinstance(member.model, Gaussians) for member in self.members):
            return None
        width, n_scores = len(self.encoder.sources), len(self.members) * self.n_classes
        if len(self.members) == 1 or width**2 * n_scores > 8 * BLOCK_CELLS:
            return None  # too few members to share the terms, or too many terms to hold
        columns = [self.encoder.columns_of(member.features) for member in self.members]
        return QDABank([member.model for member in self.members], columns, width)
