"""Public OpenSCENARIO files: esmini's, the ALKS regulation's and Euro NCAP's."""

import shutil
import subprocess

import numpy as np
import pytest
from xosc_files import Run

from awsim_py.scenario.formats.documents import read_document
from awsim_py.scenario.formats.errors import Refusals

pytestmark = pytest.mark.slow
REFUSED = {"auto_light", "cut-in_sloppy", "swarm"}
AS_IN_ESMINI = (
    "alks-test", "cut-in", "cut-in_simple", "drop-bike", "highway_merge", "light_state", "ltap-od",
    "lane-change_clothoid_based_trajectory", "left-hand-traffic_using_road_rule", "pedestrian",
    "synchronize", "traffic_lights", "tunnels", "*4_1_2_*_template", "*4_4_1_*_template",
    "*4_5_1_*_template", "*4_6_2_*_template", "*_CCR_2023", "*_CCFtap_2023", "*_CBLA_2023",
    "*_CPNA_2023", "*_CPRA_Cs_2023", "*_CPTA_2023",
)  # fmt: skip


def test_the_samples_run_to_their_stop_triggers(shared):
    """At ten ticks a second, which is enough to get there."""
    refused, ended = set(), 0
    for path in sorted((shared / "scenarios").glob("**/*.xosc")):
        if not list(read_document(path).find("Storyboard")) or path.stem == "routing-test":
            continue  # That one looks for places that it passes within a tenth of a second.
        try:
            run = Run(path, duration=1300, clock__fixed_timestep=0.1)
        except Refusals:
            refused.add(path.stem)
        else:
            assert run.outcome.findings[0][:2] == ("completed", "passed"), path
            ended += 1
    assert (refused, ended > 55) == (REFUSED, True)


@pytest.mark.skipif(not shutil.which("esmini"), reason="esmini is not on the PATH")
@pytest.mark.parametrize("name", AS_IN_ESMINI)
def test_positions_agree_with_esminis(name, shared, tmp_path):
    (path,) = (shared / "scenarios").glob(f"**/{name}.xosc")
    quiet = "--headless", "--disable_controllers", "--disable_log", "--disable_stdout"
    command = [
        "esmini",
        *quiet,
        "--fixed_timestep",
        "0.01",
        "--csv_logger",
        "log.csv",
        "--osc",
        path,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    lines = (tmp_path / "log.csv").read_text().splitlines()
    header, *rows = (
        line.split(",") for line in lines if line[:1].isdigit() or line.startswith("Index")
    )
    names, xs, ys = (
        [at for at, title in enumerate(header) if words in title]
        for words in ("Entity_Name", "World_Position_X", "World_Position_Y")
    )
    run = Run(path)
    assert run.end_s == pytest.approx(float(rows[-1][1]), abs=0.05)
    for row in rows[5:-5:5]:
        for entity, x, y in zip(names, xs, ys, strict=True):
            ours = run.at(float(row[1]), row[entity].strip())
            assert np.hypot(ours.x - float(row[x]), ours.y - float(row[y])) < 0.2
