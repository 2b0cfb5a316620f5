"""The cockpit in headless Chromium, with software graphics and no network but loopback."""

import io
import os
import shutil
from contextlib import contextmanager

import numpy as np
from harness import DEADLINE_S
from PIL import Image
from playwright.sync_api import sync_playwright

_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def browse(address, width=900, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
        # Software graphics draw without pause, so a quarter of the pixels spares a whole core.
        page = browser.new_page(
            viewport={"width": width, "height": height}, device_scale_factor=0.5
        )
        page.set_default_timeout(DEADLINE_S * 1000)
        page.goto(address)
        yield page
        browser.close()


def pixels(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot(scale="css"))).convert("RGB")).astype(
        int
    )


def choose(page, label, option):
    page.get_by_label(label, exact=True).first.click()
    page.get_by_role("option", name=option, exact=True).click()
