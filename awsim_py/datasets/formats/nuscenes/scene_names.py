"""Scene names. The devkit knows a scene's split only by its name, from lists that it has."""

import itertools
import logging
from collections.abc import Iterator, Sequence

from awsim_py.core.errors import InputError

_LISTED = {
    "train": """1-2 4-11 19-34 41-76 120-135 138-139 149-152 154-155 157-160 177-185 187-188 190-196
        199-200 202-204 206-214 218-220 222 224-264 283-306 315-318 321 323-324 328 347-386 388-403
        405-408 410-459 461-465 467-469 471-472 474-480 499-502 504-515 517-518 525-539 541-546 566
        568 570-578 580 582-600 639-679 681 683-689 695-698 700-701 703-719 726-728 730-731 733-741
        744 746-747 749-752 757-765 767-769 786-787 789-792 803-806 808-813 815-817 819-822 847-856
        858 860-866 868-873 875-878 880 882-903 945 947 949 952-953 955-961 975-984 988-992 994-1025
        1044-1058 1074-1102 1104-1110""",
    "val": """3 12-18 35-36 38-39 92-110 221 268-278 329-332 344-346 519-524 552-565 625-627 629-630
        632-638 770-771 775 777-778 780-784 794-800 802 904-917 919-931 962-963 966-969 971-972
        1059-1073""",
    "test": """77-91 111-119 140 142-148 265-266 279-282 307-308 333-343 481-498 547-551 601-604
        606-624 827-831 833-842 844-846 932-933 935-943 1026-1043""",
}
"""The devkit's numbers, but for the 21 whose CAN bus files it refuses to read."""
_FIRST_UNLISTED = 2001
_RESERVED = ("mini_train", "mini_val", "train_detect", "train_track")

logger = logging.getLogger(__name__)


def listed(split: str) -> Iterator[int]:
    for run in _LISTED.get(split, "").split():
        first, _, last = run.partition("-")
        yield from range(int(first), int(last or first) + 1)


def check_splits(splits: Sequence[str]) -> None:
    for split in splits:
        if split in _RESERVED or split in map(custom_name, _LISTED):
            raise InputError(
                f"--split: nuScenes has its own use for the name {split}. Choose another."
            )


def custom_name(split: str) -> str:
    """In `splits.json`, where the devkit would pass over a name that it has a list for."""
    return f"all_{split}" if split in _LISTED else split


def scene_names(splits: Sequence[str]) -> list[str]:
    """A name for each episode, given the split of each."""
    unlisted = itertools.count(_FIRST_UNLISTED)
    numbers = {split: itertools.chain(listed(split), unlisted) for split in splits}
    for split in _LISTED:
        if splits.count(split) > (most := len(list(listed(split)))):
            logger.warning(
                "The devkit's %s has names for only %d of these %d scenes. Its custom split %s "
                "has them all.",
                *(split, most, splits.count(split), custom_name(split)),
            )
    return [f"scene-{next(numbers[split]):04d}" for split in splits]
