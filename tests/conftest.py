"""Fixtures that several test files share."""

import os
import shutil
import signal

import pytest
from playwright.sync_api import sync_playwright

# A job in the background starts deaf to Ctrl-C, and so do its children. Several tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The first has no windows to draw, and so is the quickest.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    """A headless Chromium, for one test file: Playwright's event loop would block other files'."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        reason = f"no browser: put one of {', '.join(BROWSERS)} on PATH"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it
