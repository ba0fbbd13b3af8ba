"""Google's own A2UI renderer and examples, and the MCP Apps host, installed from npm."""

import functools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

PACKAGES = [
    "@a2ui/lit@0.11.0",
    "@a2ui/web_core@0.11.0",
    "@a2ui/markdown-it@0.1.2",
    "a2ui-core-v1@npm:@a2ui/web_core@0.18.0",
    "@modelcontextprotocol/ext-apps@2.2.0",
    "esbuild@0.28.2",
]


@functools.cache
def _installed():
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = Path(sys.prefix) / "a2ui-renderer"
    with FileLock(folder.with_suffix(".lock")):  # Several test processes may need it at once.
        _install(folder)
    return folder


def _install(folder):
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


@functools.cache
def host_script(name):
    """Bundles a script of this folder with the packages that it imports."""
    source = Path(__file__).with_name(name).read_text()
    bundle = [_installed() / "node_modules/.bin/esbuild", "--bundle", "--log-level=error"]
    return subprocess.check_output(bundle, input=source, cwd=_installed(), text=True)


def official_examples(version="v0_9"):
    package = "@a2ui/web_core" if version == "v0_9" else "a2ui-core-v1"
    folder = _installed() / f"node_modules/{package}/src/{version}/schemas/catalogs/basic/examples"
    return {file.stem: json.loads(file.read_bytes())["messages"] for file in folder.glob("*.json")}
