"""Installs packages from npm, once, beside the virtual environment."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock


@functools.cache
def installed(name, *packages):
    """Returns the folder that has them in its `node_modules`."""
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    folder = Path(sys.prefix) / name
    stamp, wanted = folder / "installed.txt", str([*packages])
    with FileLock(folder.with_suffix(".lock")):  # Several test processes may need it at once.
        if not (stamp.exists() and stamp.read_text() == wanted):
            folder.mkdir(exist_ok=True)
            install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit"]
            done = subprocess.run([*install, *packages], capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"{name} could not be installed: {done.stderr}")
            stamp.write_text(wanted)
    return folder
