"""Fixtures for the console's pages and the apps': the real command, and Chromium."""

import contextlib
import json
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def markup():
    return "\"'><img src=x onerror=window.ran=1><script>window.ran=1</script>{{7*7}}/../?&#"


@pytest.fixture
def serve():
    """Starts the real command, and gives its URL."""

    def start(*options, command=("console",)):
        command = [sys.executable, "-m", "eitherway", *command, "--port", "0", "--json", *options]
        process = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        running.callback(process.terminate)
        return json.loads(process.stdout.readline())["url"]

    with contextlib.ExitStack() as running:
        yield start


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)  # Another test may have the cores.
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """No test may see a script error, a blocked resource or a request to another host."""
    with browser.new_context() as context:
        page, trouble = context.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and trouble.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or trouble.append(r.url))
        yield page
    assert trouble == []
