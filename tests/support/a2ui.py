"""Google's own A2UI renderer and example surfaces, installed from npm beside the test's Python."""

import functools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGES = [
    "@a2ui/lit@0.11.0",
    "@a2ui/web_core@0.11.0",
    "@a2ui/markdown-it@0.1.2",
    "esbuild@0.28.2",
]
HOST = Path(__file__).with_name("a2ui_host.js")


@functools.cache
def _installed():
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = Path(sys.prefix) / "a2ui-renderer"
    stamp = folder / "installed.txt"
    if not (stamp.exists() and stamp.read_text() == str(PACKAGES)):
        folder.mkdir(exist_ok=True)
        install = [
            "npm",
            "install",
            "--prefix",
            folder,
            "--ignore-scripts",
            "--no-audit",
            *PACKAGES,
        ]
        if (done := subprocess.run(install, capture_output=True, text=True)).returncode:
            pytest.skip(f"The renderer could not be installed: {done.stderr}")
        stamp.write_text(str(PACKAGES))
    return folder


@functools.cache
def renderer_script():
    """It defines `window.receive(messages)`, and draws into the page's body."""
    bundle = [_installed() / "node_modules/.bin/esbuild", "--bundle", "--log-level=error"]
    return subprocess.check_output(bundle, input=HOST.read_text(), cwd=_installed(), text=True)


def official_examples():
    folder = _installed() / "node_modules/@a2ui/web_core/src/v0_9/schemas/catalogs/basic/examples"
    return {file.stem: json.loads(file.read_bytes())["messages"] for file in folder.glob("*.json")}
