"""A result folder, read into arrays."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dce_bench.base import results as layout
from dce_bench.base.arrays import Array
from dce_bench.base.errors import InputError

Key = tuple[str, str, str]  # data set, pool, method


@dataclass(frozen=True)
class Results:
    folder: Path
    manifest: dict[str, Any]
    values: dict[Key, dict[str, Array]]  # each metric by split; NaN where a fold failed
    analyses: list[dict[str, Any]]

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @property
    def pools(self) -> list[str]:
        listed = [pool for own in self.manifest["datasets"].values() for pool in own["pools"]]
        return _in_order({pool for _, pool, _ in self.values}, listed)

    def datasets(self, pool: str) -> list[str]:
        found = {dataset for dataset, its_pool, _ in self.values if its_pool == pool}
        return _in_order(found, list(self.manifest["datasets"]))

    def methods(self, pool: str) -> list[str]:
        """In the config's order, with a bound last."""
        found = {method for _, its_pool, method in self.values if its_pool == pool}
        ordered = _in_order(found, list(self.manifest["methods"]))
        return sorted(ordered, key=lambda method: self.role(method) == "bound")

    def role(self, method: str) -> str:
        return self.manifest["methods"].get(method, {}).get("role", "static")

    def letter(self, dataset: str, pool: str) -> str:
        return self.manifest["datasets"].get(dataset, {}).get("pools", {}).get(pool, "")

    def scores(self, pool: str, metric: str) -> Array:
        """Data sets x methods x splits."""
        absent = np.full(len(next(iter(self.values.values()))["error"]), np.nan)
        methods = self.methods(pool)
        return np.array(
            [
                [self.values.get((dataset, pool, m), {}).get(metric, absent) for m in methods]
                for dataset in self.datasets(pool)
            ]
        )

    def analysis(self, kind: str, pool: str) -> dict[str, Any]:
        """What a run recorded of this kind, by data set."""
        found = {
            entry["dataset"]: entry["data"]
            for entry in self.analyses
            if (entry["kind"], entry["pool"]) == (kind, pool)
        }
        return {dataset: found[dataset] for dataset in self.datasets(pool) if dataset in found}


def find_results(folder: Path) -> list[Path]:
    """The folder itself if it holds results, or else those within it that do."""
    if (folder / layout.MANIFEST).is_file():
        return [folder]
    if found := sorted(path.parent for path in folder.glob(f"*/{layout.MANIFEST}")):
        return found
    raise InputError(f"there are no results in {folder}. Make some with `dce-bench run CONFIG`.")


def load_results(folder: Path) -> Results:
    manifest = layout.read_manifest(folder)
    if not manifest.get("finished"):
        raise InputError(f"the run in {folder} has not finished. Run it again: it will resume.")
    found: dict[Key, dict[str, dict[tuple[int, int], float]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    try:
        for key, split, cells in _rows(folder / layout.SCORES):
            for metric, value in cells.items():
                found[key][metric][split] = value
        if (folder / layout.TIMINGS).exists():
            for key, split, cells in _rows(folder / layout.TIMINGS):
                if key in found:
                    for part, seconds in (cells | {"time": sum(cells.values())}).items():
                        found[key][part][split] = seconds
        recorded = folder / layout.ANALYSES
        analyses = json.loads(recorded.read_bytes()) if recorded.exists() else []
        splits = sorted({split for metrics in found.values() for split in metrics["error"]})
        if not splits:
            raise ValueError("it has no scores")
    except (OSError, ValueError, KeyError, csv.Error) as error:
        raise InputError(f"{folder} is damaged ({error}). Run it again to rewrite it.") from None
    values = {
        key: {m: np.array([by.get(s, np.nan) for s in splits]) for m, by in metrics.items()}
        for key, metrics in found.items()
    }
    return Results(folder, manifest, values, analyses)


def _rows(path: Path) -> Iterator[tuple[Key, tuple[int, int], dict[str, float]]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        columns = next(reader, [])[len(layout.KEY_COLUMNS) :]
        for dataset, pool, method, repeat, fold, *cells in reader:
            dataset, pool, method = (name.removeprefix("'") for name in (dataset, pool, method))
            values = {c: float(cell or "nan") for c, cell in zip(columns, cells, strict=True)}
            yield (dataset, pool, method), (int(repeat), int(fold)), values


def _in_order(names: set[str], order: list[str]) -> list[str]:
    return [name for name in dict.fromkeys([*order, *sorted(names)]) if name in names]
