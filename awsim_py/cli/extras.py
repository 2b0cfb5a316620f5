"""What to say when a package cannot be imported."""

_EXTRAS = {
    "websockets": ("viewer", "websockets>=15"),
    "ray": ("ray", "ray>=2.30"),
    "sumo": ("osm", "eclipse-sumo>=1.21"),
    "osmium": ("osm", "osmium>=4"),
    "tzdata": ("osm", "tzdata"),
    "tzfpy": ("osm", "tzfpy>=1"),
    "gymnasium": ("gym", "gymnasium>=1"),
    "zmq": ("scenario-simulator", "pyzmq>=25"),
    "google": ("scenario-simulator", "protobuf>=5"),
    "libsumo": ("bench", "libsumo"),
    "torch": ("perception", "torch"),
    "transformers": ("perception", "transformers>=5"),
    "kiss_icp": ("bench", "kiss-icp"),
}
"""By the name that is imported: our extra that has it, and what pip calls it."""


def missing(module: str) -> str:
    if module not in _EXTRAS:
        return f"The package {module} is missing. Install awsim_py again, as docs/install.md says."
    extra, requirement = _EXTRAS[module]
    return f"This needs {module}, of the '{extra}' extra: pip install '{requirement}'."


def import_failure(error: ImportError) -> str:
    """A package that is there but broken keeps its own words."""
    module = (error.name or "").partition(".")[0]
    if isinstance(error, ModuleNotFoundError) and module:
        return missing(module)
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return f"A package cannot be imported: {cause}. Install it again, as docs/install.md says."
