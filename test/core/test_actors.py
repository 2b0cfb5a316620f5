"""The table of actor classes."""

from typing import get_args

from awsim_py.core.actors import ACTOR_CLASSES, DRIVES, WALKS, ActorKind, VehicleName

RELEASED = "car hatchback taxi van truck bus cart pedestrian box barrel cone sphere mesh"


def test_the_released_kinds_keep_their_numbers():
    assert [ActorKind[name.upper()] for name in RELEASED.split()] == list(range(13))


def test_each_kind_has_a_row_and_settings_name_just_those_that_drive():
    assert set(ACTOR_CLASSES) == set(ActorKind)
    assert {kind.name.lower() for kind in ActorKind if DRIVES[kind]} == set(get_args(VehicleName))
    assert [kind for kind in ActorKind if WALKS[kind]] == [ActorKind.PEDESTRIAN]
    assert all((row.tier is not None) == DRIVES[kind] for kind, row in ACTOR_CLASSES.items())


def test_a_semantic_label_has_one_nuscenes_category_since_lidarseg_goes_by_label():
    pairs = {(row.label, row.nuscenes) for row in ACTOR_CLASSES.values()}
    assert len(pairs) == len({label for label, _ in pairs})
