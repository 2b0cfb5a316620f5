"""The base of all settings, and the way users' files become validated settings."""

from awsim_py.core.schema.files import (
    MOST_TEXT_BYTES,
    dump_yaml,
    parse_yaml,
    read_bytes,
    read_json,
    read_yaml_mapping,
)
from awsim_py.core.schema.keys import (
    as_listed,
    flattened,
    hint,
    in_lower_case,
    merged,
    nested,
    refuse_misspelling,
    respelt,
)
from awsim_py.core.schema.models import Foreign, Frozen, TopicName, validate

__all__ = [
    "MOST_TEXT_BYTES",
    "Foreign",
    "Frozen",
    "TopicName",
    "as_listed",
    "dump_yaml",
    "flattened",
    "hint",
    "in_lower_case",
    "merged",
    "nested",
    "parse_yaml",
    "read_bytes",
    "read_json",
    "read_yaml_mapping",
    "refuse_misspelling",
    "respelt",
    "validate",
]
