"""A page in headless Chromium, with no GPU and no network but loopback."""

import io
import os
import shutil
from contextlib import contextmanager

import numpy as np
from harness import DEADLINE_S
from PIL import Image
from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=DEADLINE_S * 1000)


def find_chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def browse(address, width=900, height=900):
    """The page's scripts must throw nothing."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        # A quarter of the pixels spares the simulator and the browser much drawing.
        page = browser.new_page(
            viewport={"width": width, "height": height}, device_scale_factor=0.5
        )
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.set_default_timeout(DEADLINE_S * 1000)
        page.goto(address)
        yield page
        browser.close()
        assert not errors


def pixels(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot(scale="css"))).convert("RGB")).astype(
        int
    )
