"""Metrics, and tests of difference within one data set and across many."""
