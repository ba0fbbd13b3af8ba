"""Generates the files of each form, and writes them to a folder or a zip archive."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import assert_never

from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._execute import code, visual
from eitherway.apps.modgen._execute.convert import to_module
from eitherway.apps.modgen._resolving import Form
from eitherway.plugin import Problem


def execute(schema: Schema, form: Form) -> dict[str, str]:
    """Returns each generated file's text, by path."""
    module, notes = to_module(schema)
    match form:
        case "platform_elements":
            return {"module.json": module.model_dump_json(indent=2, exclude_defaults=True) + "\n"}
        case "visual":
            return visual.screens(module)
        case "code" | "both":
            screens = visual.screens(module) if form == "both" else {}
            readme = code.readme(module, schema, notes, with_screens=bool(screens))
            return {"README.md": readme, **code.project(module), **screens}
        case _:
            assert_never(form)


def check_free(folder: Path, *, force: bool) -> None:
    """Raises `Problem` unless the folder is empty or missing, or `force` allows overwriting."""
    if folder.exists() and not folder.is_dir():
        raise Problem(f"{folder} is a file. Give a folder.")
    if not force and folder.is_dir() and any(folder.iterdir()):
        raise Problem(f"{folder} is not empty. Give another folder, or --force to write over it.")


def write(files: Mapping[str, str], folder: Path) -> None:
    """Writes the files and leaves any others, such as a served module's database."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink(missing_ok=True)  # Never write through a symlink.
        (folder / path).write_text(text, encoding="utf-8", newline="\n")


def zipped(files: Mapping[str, str], folder: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{path}")  # A fixed date, for reproducibility.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return data.getvalue()
