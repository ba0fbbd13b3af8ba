"""Compose's files in the data folder. They hold users' requests, so only their owner reads them."""

import tempfile
from pathlib import Path


def write_private(file: Path, text: str) -> Path:
    """Replaces the file in one step. A temporary file is made with the mode 0600."""
    with tempfile.NamedTemporaryFile(dir=file.parent, suffix=".tmp", delete=False) as temporary:
        temporary.write(text.encode())
    return Path(temporary.name).replace(file)
