"""Which episode goes to which split, and what the devkit then calls it."""

import itertools
from collections import Counter
from pathlib import Path

import pytest

from awsim_py import InputError
from awsim_py.datasets.export.sources import Source
from awsim_py.datasets.export.splits import Splitter, read_shares
from awsim_py.datasets.formats.conditions import map_name
from awsim_py.datasets.formats.nuscenes.scene_names import scene_names

USUAL = {"train": 0.8, "val": 0.2}
MAPS = (None, "/maps/harbour/lanelet2_map.osm", "/maps/Hill.xodr")


def episodes(seeds, maps=MAPS):
    return [
        Source(
            Path(), *[f"{map_name(place)}-{seed}"] * 3, seed, place, {"map": map_name(place)}, ""
        )
        for place, seed in itertools.product(maps, seeds)
    ]


def in_split(splits, wanted):
    return {name for name, split in splits.items() if split == wanted}


@pytest.mark.parametrize(
    "text",
    ["train=80,val=20", " Train = 80%, VAL=20% ,", "train=.8,val=0.2", "val=20,train=80,test=0"],
)
def test_shares_are_read_as_people_type_them(text):
    assert read_shares(text) == pytest.approx(USUAL)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not a name and a share"),
        ("train=80;val=20", "not a name and a share"),
        ("../up=100", "not a name and a share"),
        ("train=120,val=-20", "'val=-20'"),
        ("train=80,val=2", "add up to 82"),
        ("val=50,val=50", "val is there twice"),
    ],
)
def test_other_shares_are_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_shares(text)


def test_many_episodes_follow_the_shares_and_the_seed():
    sources = episodes(range(400))
    splits = Splitter(USUAL).assign(sources)
    assert Counter(splits.values())["val"] == pytest.approx(240, abs=40)
    assert Splitter({"val": 0.2, "train": 0.8}).assign(sources[::-1]) == splits
    assert Splitter(USUAL, seed=1).assign(sources) != splits


@pytest.mark.parametrize("shares", [USUAL, {"train": 0.6, "val": 0.2, "test": 0.2}])
def test_six_episodes_fill_every_split_and_stay_there_as_seeds_are_added(shares):
    for seed in range(60):
        splitter = Splitter(shares, seed)
        six = splitter.assign(episodes([1, 2]))
        assert set(six.values()) == set(shares)
        assert six.items() <= splitter.assign(episodes(range(1, 6))).items()


def test_an_earlier_datasets_splits_are_kept_whatever_is_added():
    for seed in range(30):
        before = Splitter(USUAL, seed).assign(episodes([5], MAPS[:2]))
        after = Splitter(USUAL, seed, kept=before).assign(episodes(range(8)))
        assert before.items() <= after.items()


def test_too_few_episodes_are_refused():
    with pytest.raises(InputError, match="no episode is left for"):
        Splitter(USUAL).assign(episodes([1], [None]))


@pytest.mark.parametrize("word", ["harbour", "Harbour", "/maps/harbour/", "val=" + MAPS[1]])
def test_a_map_that_is_held_out_is_all_of_val(word):
    splits = Splitter(USUAL, held_out=[word]).assign(episodes(range(9)))
    assert in_split(splits, "val") == {f"harbour-{seed}" for seed in range(9)}
    assert len(in_split(splits, "train")) == 18


def test_a_map_can_be_held_out_for_another_split():
    splits = Splitter(USUAL, held_out=["test=hill"]).assign(episodes(range(9)))
    assert in_split(splits, "test") == {f"Hill.xodr-{seed}" for seed in range(9)}
    assert in_split(splits, "val")
    with pytest.raises(InputError, match="Did you mean 'harbour'"):
        Splitter(USUAL, held_out=["harbor"]).assign(episodes([1]))


@pytest.mark.parametrize(
    ("held_out", "kept", "words"),
    [
        (["hill", "test=hill"], {}, "held out for two splits"),
        (["hill"], {"Hill.xodr-1": "train"}, "Hill.xodr-1 was in train"),
        (["hill"], {"town-1": "val"}, "town-1 was in val"),
    ],
)
def test_options_that_contradict_each_other_are_refused(held_out, kept, words):
    with pytest.raises(InputError, match=words):
        Splitter(USUAL, held_out=held_out, kept=kept).assign(episodes([1, 2]))


def test_a_map_that_was_held_out_can_be_again():
    before = Splitter(USUAL, held_out=["hill"]).assign(episodes([1]))
    after = Splitter(USUAL, held_out=["hill"], kept=before).assign(episodes([1, 2]))
    assert in_split(after, "val") == {"Hill.xodr-1", "Hill.xodr-2"}


def test_scenes_get_the_devkits_names_while_they_last(caplog):
    assert scene_names(["val", "train", "test", "train", "night"]) == [
        f"scene-{number}" for number in ("0003", "0001", "0077", "0002", "2001")
    ]
    assert not caplog.text
    names = scene_names(["train"] * 686 + ["val"] * 151 + ["test"] * 144)
    assert len(set(names)) == len(names)
    # nuScenes has 700, 150 and 150 scenes, of which 15, none and 6 have no CAN bus.
    assert [name for name in names if name > "scene-2"] == ["scene-2001", "scene-2002"]
    assert "scene-0161" not in names
    assert "only 150 of these 151 scenes. Its custom split all_val" in caplog.text
