"""The examples in the docs run, and their links lead somewhere."""

import re

import pytest

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page):
    names = {}
    exec("\n".join(examples(page, "python")), names)
    assert {"model", "SoftAccuracy"} & set(names)


def test_the_example_of_ones_own_confidence(project):
    page = ROOT / "docs/extending.md"
    project.write("mine.py", examples(page, "python")[0])
    project.write("trial.yaml", examples(page, "yaml")[0])
    project.call("run", "trial.yaml")
    by_method = {row["method"]: row["brier"] for row in project.rows()}
    assert list(by_method) == ["mv", "soft(power=1.0)", "soft(power=2.0)"]
    assert len(set(by_method.values())) == 3


def test_the_example_config(project):
    rows = (f"{i},{i % 9},{'ab'[i % 5 > 1]},{i % 2}\n" for i in range(40))
    project.write("churn.csv", "id,months,plan,left\n" + "".join(rows))
    project.write("example.yaml", examples(ROOT / "docs/config.md", "yaml")[0])
    project.call("run", "example.yaml", "--out", project.out)
    assert len(project.rows()) == 3 * 2 * 4 * 10


def test_the_readmes_table_is_the_committed_one():
    rows = re.findall(
        r"^\| \w+ \([BM]\) .*$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(rows) == 9
    assert "\n".join(rows) in (ROOT / "results/stefka/report.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
