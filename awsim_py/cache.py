"""Where generated files are kept between runs."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_directory() -> Path:
    """`$XDG_CACHE_HOME/awsim_py`, by default `~/.cache/awsim_py`. It is always safe to delete."""
    return user_cache_path("awsim_py")
