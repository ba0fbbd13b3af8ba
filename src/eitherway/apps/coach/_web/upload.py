"""Uploading a log: the file waits in the data folder while its preview is shown."""

import re
import secrets
import time
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.datastructures import UploadFile

from eitherway.apps.coach import _importing
from eitherway.apps.coach._importing import MAX_BYTES
from eitherway.apps.coach._logs.reader import Hints, MissingHint
from eitherway.apps.coach._web.frame import Who, go_to, page, text
from eitherway.plugin import Problem, data_folder

router = APIRouter(prefix="/{lifter_id:int}/import")

_KEPT_SECONDS = 3600


def _folder() -> Path:
    folder = data_folder("coach") / "uploads"
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
            file.unlink(missing_ok=True)
    return folder


def _uploaded(token: str) -> Path:
    if re.fullmatch("[0-9a-f]{32}", token) and (file := _folder() / token).exists():
        return file
    raise HTTPException(404, "That upload was imported already, or is over an hour old.")


def _hints(request: Request) -> Hints:
    return Hints.checked(**{n: request.query_params.get(n) or None for n in Hints.model_fields})


Uploaded = Annotated[Path, Depends(_uploaded)]
ChosenHints = Annotated[Hints, Depends(_hints)]


@router.get("")
def show_upload(request: Request, lifter: Who, imported: int | None = None) -> Response:
    return page(request, "upload", lifter, imported=imported)


@router.post("")
async def upload(request: Request, lifter: Who) -> Response:
    try:
        if not (size := request.headers.get("content-length", "")).isdecimal():
            raise Problem("The upload does not say its size. Send it from this page.")
        if int(size) > MAX_BYTES:
            raise Problem(f"The file is over the limit of {MAX_BYTES >> 20} MB. Split it by date.")
        async with request.form(max_files=1) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise Problem("Choose a file.")
            token = secrets.token_hex(16)
            (_folder() / token).write_bytes(await file.read())
            encoding = text(form, "encoding")
    except Problem as problem:
        return page(request, "upload", lifter, problem, imported=None)
    query = f"?{urlencode({'encoding': encoding})}" if encoding else ""
    return go_to(lifter.id, f"import/{token}{query}")


@router.get("/{token}")
def show_preview(request: Request, lifter: Who, file: Uploaded, hints: ChosenHints) -> Response:
    warnings: list[str] = []
    try:
        log = _importing.read_file(file, hints, warnings.append)
    except MissingHint as question:
        return page(request, "preview", lifter, question=question, hints=hints)
    except Problem as problem:
        file.unlink(missing_ok=True)
        return page(request, "upload", lifter, problem, imported=None)
    changes = _importing.preview(log, lifter)
    newest = sorted(changes.new, key=lambda done: done.at, reverse=True)
    return page(
        request,
        "preview",
        lifter,
        log=log,
        changes=changes,
        newest=newest,
        hints=hints,
        warnings=warnings,
    )


@router.post("/{token}")
def confirm(lifter: Who, file: Uploaded, hints: ChosenHints) -> Response:
    log = _importing.read_file(file, hints, warn=lambda _: None)  # The preview has shown it.
    _, changes = _importing.store(log, lifter.name)
    file.unlink(missing_ok=True)
    return go_to(lifter.id, f"import?imported={len(changes.new) + len(changes.corrected)}")
