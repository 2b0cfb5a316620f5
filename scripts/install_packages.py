"""`PINS ARGUMENTS...`: `pip install` with those constraints, but by uv, which is far quicker.

uv does not read pip's settings, so they are handed to it. If one of them has no counterpart, or
uv fails, pip does the work itself.
"""

import ast
import os
import subprocess
import sys

PIP = (sys.executable, "-m", "pip")
UV_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "constraint": "UV_CONSTRAINT",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
    "no-cache-dir": "UV_NO_CACHE",
}
HARMLESS = {
    "cache-dir", "config-file", "disable-pip-version-check", "progress-bar", "retries",
    "root-user-action",
}  # fmt: skip
"""Settings that have no bearing on what is installed, or from where."""


def uv_environment(pip_listing: str) -> dict[str, str] | None:
    """From what `pip config list` prints. None if uv cannot follow it."""
    lines = [line.split("=", 1) for line in pip_listing.splitlines()]
    settings = {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # The later ones win.
        for key, value in lines
        if key.startswith(section)
    }
    environment = {}
    for name in filter(lambda name: name not in HARMLESS, settings):
        if name not in UV_VARIABLES:
            return None
        separator = "," if name == "find-links" else " "
        environment[UV_VARIABLES[name]] = separator.join(settings[name].split())
    return environment


def install_with_uv(pins: str, arguments: list[str]) -> bool:
    environment = uv_environment(subprocess.check_output([*PIP, "config", "list"], text=True))
    if environment is None or subprocess.call([*PIP, "install", "--constraint", pins, "uv"]):
        return False
    environment["UV_CONSTRAINT"] = f"{pins} {environment.get('UV_CONSTRAINT', '')}".strip()
    command = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    # As pip does, it takes the best version of all the indexes.
    command += ["--no-config", "--index-strategy", "unsafe-best-match", *arguments]
    return not subprocess.call(command, env=os.environ | environment)


if __name__ == "__main__":
    pins, *arguments = sys.argv[1:]
    if not install_with_uv(pins, arguments):
        sys.exit(subprocess.call([*PIP, "install", "--constraint", pins, *arguments]))
