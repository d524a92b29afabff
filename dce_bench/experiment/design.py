"""Resolving a config's names into objects, so that every fault in it shows before any work."""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dce_bench.base.errors import InputError, LimitError, SettingError, unknown
from dce_bench.data import catalogue
from dce_bench.data.source import Source
from dce_bench.experiment.config import Config, DatasetEntry, MethodEntry, PoolEntry, validate
from dce_bench.experiment.published import read_published
from dce_bench.experiment.yaml_file import Place, YamlFile
from dce_bench.fusion import Method, make_method
from dce_bench.fusion.fixed import Alone
from dce_bench.pools import PoolGenerator, make_generator
from dce_bench.pools.bases import check_base_name, make_learner
from dce_bench.pools.encoding import Scale
from dce_bench.pools.validation import Protocol

MOST_COLUMNS = 2000
MOST_SCORES = 2_000_000


@dataclass(frozen=True)
class PoolDesign:
    generator: PoolGenerator
    protocol: Protocol
    scale: Scale


@dataclass(frozen=True)
class DatasetDesign:
    source: DatasetEntry
    pools: dict[str, PoolDesign]
    methods: dict[str, Method]


@dataclass(frozen=True)
class Design:
    name: str
    config: Config
    folder: Path  # what the config's paths are relative to
    datasets: dict[str, DatasetDesign]
    methods: dict[str, Method]  # before any data set's overrides
    published: list[dict[str, Any]]


def resolve(file: YamlFile) -> Design:
    return _Resolver(file).design()


class _Resolver:
    def __init__(self, file: YamlFile) -> None:
        self.file, self.config, self.folder = file, validate(file), file.path.parent
        self.generators: list[tuple[Place, PoolGenerator]] = []
        self.swept: dict[str, set[str]] = {}

    def design(self) -> Design:
        config = self.config
        for folder in (self.folder.resolve(), Path.cwd()):  # where users' own modules are
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        methods = self.methods()
        pools = self.pools(config.pools, ("pools",))
        datasets: dict[str, DatasetDesign] = {}
        for i, entry in enumerate(config.datasets):
            place = ("datasets", i)
            with self.at(*place):
                name = _fresh(self.dataset_name(entry), datasets, "data set")
            own_pools = self.pools(entry.pools, (*place, "pools")) if entry.pools else pools
            with self.at(*place, "method_params"):
                datasets[name] = DatasetDesign(entry, own_pools, self.overridden(methods, entry))
        n_folds = config.cv.repeats * (1 if config.cv.holdout else config.cv.folds)
        if n_folds * len(methods) * sum(len(own.pools) for own in datasets.values()) > MOST_SCORES:
            message = f"the run passes the limit of {MOST_SCORES:,} scores. Lower `repeats`."
            raise self.file.error(("cv",), message)
        self.check_report(methods, datasets)
        with self.at("report", "published"):
            path = config.report.published
            published = read_published(Source(path=[path]).files(self.folder)[0]) if path else []

        # Last, since this alone may import scikit-learn, which takes a second.
        for where, generator in self.generators:
            with self.at(*where):
                generator.check_learners()
        for method in methods.values():
            if isinstance(method, Alone) and method.base:
                with self.at("methods"):
                    make_learner(method.base, method.base_params)
        name = config.name or self.file.path.stem
        return Design(name, config, self.folder, datasets, methods, published)

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.file.error((*place, getattr(error, "key", "")), str(error)) from None

    def dataset_name(self, entry: DatasetEntry) -> str:
        if entry.path and entry.openml:
            raise SettingError("give `path` or `openml`, not both.", "openml")
        for path in entry.files(self.folder):
            if not path.is_file():
                beside = [other.name for other in path.parent.glob("*")]
                hint = unknown("file", path.name, beside) if beside else f"no file '{path}'."
                raise SettingError(f"{hint} A path is relative to the config.", "path")
        if entry.path:
            return entry.name or entry.files(self.folder)[0].name.split(".")[0]
        if entry.openml:
            return entry.name or f"openml-{entry.openml}"
        if entry.name not in catalogue.names():
            hint = unknown("data set", entry.name, catalogue.names())
            raise SettingError(f"{hint} For a file of your own, write `path: FILE`.", "name")
        for key in sorted(entry.model_fields_set & Source.model_fields.keys()):
            raise SettingError(f"`{key}` is for files. Add `path`, or remove it.", key)
        return str(entry.name)

    def pools(self, entries: list[PoolEntry], place: Place) -> dict[str, PoolDesign]:
        pools: dict[str, PoolDesign] = {}
        for i, entry in enumerate(entries):
            settings = entry.model_extra or {}
            with self.at(*place, i):
                if entry.generator is None and settings:
                    for key in sorted(settings.keys() - {"base", "size", "base_params"}):
                        raise SettingError(unknown("key", key, PoolEntry.model_fields), key)
                    raise SettingError("the key 'generator' is missing. Add it, such as bagging.")
                entry.generator = entry.generator or "mixed"
                generator = make_generator(entry.generator)
                _check_keys(settings, [*generator.get_params(), *PoolEntry.model_fields])
                generator.set_params(**settings).check()
                base = generator.base if isinstance(generator.base, str) else None
                parts = [
                    part.rpartition(".")[2].lower() for part in (entry.generator, base) if part
                ]
                entry.name = _fresh(entry.name or "-".join(parts), pools, "pool")
            entry.scale = entry.scale or generator.default_scale
            entry.__pydantic_extra__ = generator.get_params()  # the manifest shows the defaults
            protocol = Protocol(
                entry.validation, entry.validation_folds, entry.validation_share, np.float32
            )
            pools[entry.name] = PoolDesign(generator, protocol, entry.scale)
            self.generators.append(((*place, i), generator))
        return pools

    def methods(self) -> dict[str, Method]:
        variants: list[tuple[int, str, dict[str, Any], Method]] = []
        for i, entry in enumerate(self.config.methods):
            with self.at("methods", i):
                name = entry.name or entry.method.lower()
                for settings, method in _variants(entry, MOST_COLUMNS - len(variants)):
                    variants.append((i, name, settings, method))

        differing: dict[str, list[str]] = {}
        for name in Counter(name for _, name, _, _ in variants):
            family = [(settings, method) for _, n, settings, method in variants if n == name]
            keys = dict.fromkeys(key for settings, _ in family for key in settings)
            differing[name] = [
                key for key in keys if len({_setting(method, key) for _, method in family}) > 1
            ]
        methods: dict[str, Method] = {}
        for i, name, _, method in variants:
            values = " ".join(f"{key}={_setting(method, key)}" for key in sorted(differing[name]))
            with self.at("methods", i):
                label = _fresh(f"{name}({values})" if values else name, methods, "method")
            methods[label], self.swept[label] = method, set(differing[name])
        return methods

    def overridden(self, methods: dict[str, Method], entry: DatasetEntry) -> dict[str, Method]:
        """Apply a data set's `method_params` wherever a method has that setting, unswept."""
        if not entry.method_params:
            return methods
        _check_keys(entry.method_params, [key for m in methods.values() for key in m.paths()])
        result = {}
        for label, method in methods.items():
            keys = (entry.method_params.keys() & method.paths().keys()) - self.swept[label]
            changes = {key: entry.method_params[key] for key in keys}
            result[label] = deepcopy(method).set_params(**changes).check()
        return result

    def check_report(self, methods: dict[str, Method], datasets: dict[str, Any]) -> None:
        report, claim = self.config.report, self.config.report.claim
        references = [
            ("baselines", "method", report.baselines or [], methods),
            (
                "claim",
                "method",
                [claim.method, *claim.against, *claim.also] if claim else [],
                methods,
            ),
            (
                "groups",
                "data set",
                [n for names in report.groups.values() for n in names],
                datasets,
            ),
        ]
        for key, kind, names, known in references:
            for name in names:
                if name not in known:
                    raise self.file.error(("report", key), unknown(kind, name, known))


def _variants(entry: MethodEntry, most: int) -> Iterator[tuple[dict[str, Any], Method]]:
    """One method for each combination of the entry's listed values."""
    prototype, given = make_method(entry.method), entry.model_extra or {}
    _check_keys(given, [*prototype.paths(), *MethodEntry.model_fields])
    choices = {key: value if isinstance(value, list) else [value] for key, value in given.items()}
    for key in (key for key, values in choices.items() if not values):
        raise SettingError("the list is empty. Give at least one value.", key)
    if math.prod(map(len, choices.values())) > most:
        raise LimitError(f"the methods pass the limit of {MOST_COLUMNS:,}. List fewer values.")
    for values in product(*choices.values()):
        settings = dict(zip(choices, values, strict=True))
        check_base_name(settings.get("base"))
        yield settings, deepcopy(prototype).set_params(**settings).check()


def _setting(method: Method, key: str) -> str:
    return str(method.get_params().get(method.paths().get(key, key))).lower()


def _check_keys(given: dict[str, Any], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise SettingError(unknown("key", key, known), key)


def _fresh(name: str, taken: dict[str, Any], kind: str) -> str:
    if name in taken:
        raise SettingError(f"the {kind} '{name}' is here twice. Remove one, or give it a `name`.")
    return name
