"""The files of each form, and their way to a folder or an archive."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import assert_never

from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._execute import code, visual
from eitherway.apps.modgen._execute.shaping import shape
from eitherway.apps.modgen._resolving import Form
from eitherway.plugin import Problem


def execute(schema: Schema, form: Form) -> dict[str, str]:
    """Each file's text, by its path. `auto` is no `Form`, so it cannot come here."""
    module, notes = shape(schema)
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
    if folder.exists() and not folder.is_dir():
        raise Problem(f"{folder} is a file. Give a folder.")
    if not force and folder.is_dir() and any(folder.iterdir()):
        raise Problem(f"{folder} is not empty. Give another folder, or --force to write over it.")


def write(files: Mapping[str, str], folder: Path) -> None:
    """Files of other names stay, such as a served module's database."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink(missing_ok=True)  # It may be a link to somewhere else.
        (folder / path).write_text(text, encoding="utf-8", newline="\n")


def zipped(files: Mapping[str, str], folder: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{path}")  # With no date of today's in it.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return data.getvalue()
