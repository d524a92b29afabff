"""`auto`, the default method: it learns from the validation rows how much locality to use."""

from dce_bench.fusion.auto.blend import Auto

__all__ = ["Auto"]
