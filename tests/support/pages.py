"""Fixtures for the console's pages and the apps': the real command, and Chromium."""

import contextlib
import shutil

import pytest

from tests.support.serving import serving

# The headless shell is the same engine without the browser's own interface, which costs CPU.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
# Only a failing test waits this long. Playwright's 30 seconds are too few on a busy machine.
TIMEOUT_MS = 120_000


@pytest.fixture
def markup():
    return "\"'><img src=x onerror=window.ran=1><script>window.ran=1</script>{{7*7}}/../?&#"


@pytest.fixture
def serve():
    """Starts the real command, and gives its URL."""

    def start(*options, command=("console",)):
        return running.enter_context(serving(*command, *options))

    with contextlib.ExitStack() as running:
        yield start


@pytest.fixture(scope="module")
def browser():
    """One to a module: while Playwright runs, no other test can start an event loop."""
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=TIMEOUT_MS)
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        # With no graphics card Chromium would emulate one, which costs more than the pages do.
        no_gpu = ["--disable-gpu", "--disable-software-rasterizer"]
        yield driver.chromium.launch(executable_path=program, args=no_gpu)


@pytest.fixture
def page(browser):
    """No test may see a script error, a blocked resource or a request to another host."""
    with browser.new_context() as context:
        context.set_default_timeout(TIMEOUT_MS)
        page, trouble = context.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and trouble.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or trouble.append(r.url))
        yield page
    assert trouble == []
