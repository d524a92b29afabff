"""Putting a report together from its sections, and saving it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dce_bench.base import results as layout
from dce_bench.base.errors import InputError
from dce_bench.base.files import atomic, write_text
from dce_bench.report.comparison import Comparison, Options
from dce_bench.report.figures.canvas import render
from dce_bench.report.model import Block, Code, Figure, Heading, Paragraph, Section
from dce_bench.report.results import Results
from dce_bench.report.sections.across import across_section
from dce_bench.report.sections.claim import claim_section
from dce_bench.report.sections.confidences import confidences_section
from dce_bench.report.sections.cost import cost_section
from dce_bench.report.sections.published import published_section
from dce_bench.report.sections.recorded import margins_section, regions_section
from dce_bench.report.sections.scores import anova_section, scores_section
from dce_bench.report.writers import WRITERS

_Maker = Callable[[Comparison], Section]

_ESSENTIAL: list[_Maker] = [scores_section, published_section, claim_section, confidences_section]
_FURTHER: list[_Maker] = [
    anova_section,
    across_section,
    cost_section,
    margins_section,
    regions_section,
]


def build(results: Results, options: Options, brief: bool = False) -> list[Block]:
    """The brief report ends a run. It has its findings last, where a terminal leaves the eye."""
    config, several = results.config, len(results.pools) > 1
    findings, body = list[Block](), list[Block]()
    for pool in results.pools:
        comparison = Comparison(results, pool, options)
        body += [Heading(f"Pool {pool}" if several else "Results")] * (several or not brief)
        for make in _ESSENTIAL if brief else _ESSENTIAL + _FURTHER:
            section = make(comparison)
            body += [
                replace(b, name=f"{pool}-{b.name}") if several and isinstance(b, Figure) else b
                for b in section.blocks
            ]
            if section.findings:
                prefix = f"With pool {pool}: " if several else ""
                findings.append(Paragraph(prefix + " ".join(section.findings)))
    findings += [Paragraph(note) for note in config["report"]["notes"]]
    findings += [Paragraph(_failure(failure)) for failure in results.manifest["failures"][:20]]

    title = Heading(config["title"] or results.manifest["name"], level=1)
    summary = [Heading("Findings"), *findings] if findings else []
    if brief:
        return [title, *body, *summary]
    return [title, *summary, *_with_file_names(body), *_how_to_rerun(results)]


def save(blocks: Sequence[Block], folder: Path) -> None:
    """Write report.* in every format, and every figure as SVG and PDF."""
    for figure in (block for block in blocks if isinstance(block, Figure)):
        (folder / "figures").mkdir(exist_ok=True)
        for kind in ("svg", "pdf"):
            with atomic(folder / "figures" / f"{figure.name}.{kind}") as file:
                file.write(render(figure, kind))
    for suffix, writer in WRITERS.values():
        write_text(folder / f"report{suffix}", writer(blocks, True))


def export(text: str, path: Path) -> None:
    if (
        path.name in (layout.MANIFEST, *layout.DATA_FILES)
        and (path.parent / layout.MANIFEST).exists()
    ):
        raise InputError(f"{path} is part of a run's results. Choose another --output.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _with_file_names(blocks: list[Block]) -> list[Block]:
    """Figure names hold users' names; make each safe and unique as the name of a file."""
    taken, named = set[str](), []
    for block in blocks:
        if isinstance(block, Figure):
            name = re.sub(r"[^a-z0-9]+", "-", block.name.lower()).strip("-")[:100]
            block = replace(block, name=f"{name}-{len(taken)}" if name in taken else name)
            taken.add(block.name)
        named.append(block)
    return named


def _failure(failure: dict[str, str]) -> str:
    where = ", ".join(filter(None, (failure["dataset"], failure["pool"], failure["method"])))
    return f"Failed: {where}: {failure['message']}"


def _how_to_rerun(results: Results) -> list[Block]:
    versions = ", ".join(f"{name} {v}" for name, v in results.manifest["versions"].items())
    return [
        Heading("How to rerun this"),
        Code(results.manifest["command"]),
        Paragraph(
            f"Seed {results.config['seed']}; {versions}. The manifest beside the scores has the "
            "whole config and the checksums of the data."
        ),
    ]
