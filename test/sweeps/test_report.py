"""The report in Chromium, and users' odd names in all that a sweep writes."""

import dataclasses
import shlex
from xml.sax.saxutils import quoteattr

import pytest
from browsing import browse, find_chromium
from lxml import etree
from playwright.sync_api import expect
from sweeping import scenario, table

from awsim_py.benchmarks.scenario import write_two_cars
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.report import page as page_module
from awsim_py.sweeps.results import Result, Row
from awsim_py.sweeps.sources import Source
from awsim_py.sweeps.variants import Variant

pytestmark = pytest.mark.slow

ODD = "=1+1 <img src=x onerror='document.title=1'></script>\"&"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """In 2 s the ego gains 10, 20 or 30 m, so that three of its six variants fail."""
    folder = tmp_path_factory.mktemp("it's <b> $HOME")
    path = write_two_cars(folder)
    more = '<ParameterDeclaration name="verdict" parameterType="string" value=""/>'
    text = path.read_text().replace("</ParameterDeclarations>", f"{more}</ParameterDeclarations>")
    path.write_text(text.replace('"Lead"', quoteattr(ODD)))
    params = ["EgoSpeed=15:25:5", "Gap=15,25", "Seconds=2", 'verdict="=a,""b"""']
    outputs = ["--report", folder, "--junit", folder / "junit.xml", "--trace", folder / "t.csv"]
    assert scenario(path, *(f"--param={param}" for param in params), *outputs) == 1
    return folder


def test_names_stay_text_in_the_tables(folder):
    rows = table(folder / "results.csv")
    assert [row["verdict"] for row in rows] == ["pass", "pass", "fail", "pass", "fail", "fail"]
    assert rows[0]["param:verdict"] == '\'=a,"b"'
    assert table(folder / "t-0001.csv")[1]["name"] == f"'{ODD}"
    assert ODD in etree.parse(folder / "junit.xml").find(".//failure").get("message")


@pytest.mark.skipif(not find_chromium(), reason="Chromium is not installed")
def test_the_page_sorts_maps_and_replays(folder):
    with browse("about:blank", 1300, 900) as page:
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "index.html").as_uri())
        numbers = page.locator("#results tbody td:first-child")
        expect(page.locator("#summary")).to_have_text("6 variants: 3 passed, 3 failed.")

        for _ in range(2):
            page.get_by_role("button", name="impact_speed").click()
        expect(numbers).to_have_text(["5", "6", "3", "1", "2", "4"])
        page.get_by_label("Verdict").select_option("pass")
        expect(numbers).to_have_text(["1", "2", "4"])
        page.get_by_label("Verdict").select_option("all")

        cells = page.locator("#cells button")
        expect(cells).to_have_text(["pass", "fail", "fail", "pass", "pass", "fail"])
        page.get_by_label("Down").select_option("(nothing)")
        expect(cells).to_have_text(["0/2", "1/2", "2/2"])
        page.get_by_label("Colour").select_option("impact_speed")
        expect(cells).to_have_text(["–", "10", "15"])  # noqa: RUF001
        cells.nth(1).click()
        expect(numbers).to_have_text(["3", "4"])

        expect(page.locator("#detail-title")).to_contain_text("EgoSpeed=20, Gap=15")
        expect(page.locator("#reason")).to_contain_text(ODD)
        expect(page.locator("#plots figcaption").nth(2)).to_have_text("Clearance: 0.00 m")
        at_impact = page.locator("#view").screenshot()
        page.get_by_label("Time", exact=True).fill("5")
        expect(page.locator("#clock")).to_have_text("0.50 s")
        expect(page.locator("#plots figcaption").nth(3)).to_have_text("Time to collision: 1.00 s")
        assert page.locator("#view").screenshot() != at_impact
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#clock")).not_to_have_text("0.50 s")

        _, _, *repeat = shlex.split(page.locator("#command").text_content())
        assert (page.title(), faults, len(requests)) == ("Scenario results", [], 1)
    assert scenario(*repeat, "--report", folder / "again") == 1
    assert table(folder / "again/results.csv") == table(folder / "results.csv")[2:3]


def test_a_large_page_keeps_the_replays_of_failures_within_its_room(tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "REPLAY_BYTES", 25_000)
    variant = Variant(Source(tmp_path, tmp_path))
    failure = Result("fail", replay="F" * 1000, roads="R" * 5000)
    success = dataclasses.replace(failure, verdict="pass", replay="P" * 1000)
    rows = [Row(variant, success)] * 5 + [Row(variant, failure)] * 30
    text = page_module.results_page(rows, Setup(), [])
    assert [text.count(letter * 1000) for letter in "FPR"] == [20, 0, 5]
    assert "15 replays are left out" in text
