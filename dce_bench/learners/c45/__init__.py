"""Quinlan's C4.5, release 8."""

from dce_bench.learners.c45.classifier import C45Classifier

__all__ = ["C45Classifier"]
