"""The links in the docs lead somewhere, and the files and functions that they name exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_and_paths_exist(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    paths = re.findall(r"(?<![\w/])awsim_py/[\w/]+(?:\.py|\.yaml|/)(?![\w/])", page.read_text())
    assert not [link for link in links if not leads_somewhere(page, link)]
    assert not [path for path in paths if not (ROOT / path).exists()]


def test_each_name_in_where_to_find_is_in_its_file():
    text = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"\| `(awsim_py/\S+\.py)` \| (.*) \|", text)
    assert rows
    for path, cell in rows:
        names = ".".join(re.findall(r"`(.+?)`", cell)).split(".")
        assert not set(names) - set(re.findall(r"\w+", (ROOT / path).read_text())), path
