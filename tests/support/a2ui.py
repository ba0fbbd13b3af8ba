"""Google's own A2UI renderer and examples, and the MCP Apps host, installed from npm."""

import functools
import json
import subprocess
from pathlib import Path

from tests.support.npm import installed

PACKAGES = [
    "@a2ui/lit@0.11.0",
    "@a2ui/web_core@0.11.0",
    "@a2ui/markdown-it@0.1.2",
    "a2ui-core-v1@npm:@a2ui/web_core@0.18.0",
    "@modelcontextprotocol/ext-apps@2.2.0",
    "esbuild@0.28.2",
]


def _installed():
    return installed("a2ui-renderer", *PACKAGES)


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
