"""Uploading a log: the file waits in the data folder while its preview is shown."""

import re
import secrets
import time
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.datastructures import UploadFile

from eitherway.apps.coach import _importing
from eitherway.apps.coach._logs.reader import Hints, Unsaid
from eitherway.apps.coach._logs.table import check_size
from eitherway.apps.coach._web.frame import Who, go_to, page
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


def _waiting(token: str) -> Path:
    if re.fullmatch("[0-9a-f]{32}", token) and (file := _folder() / token).exists():
        return file
    raise HTTPException(404, "That upload was imported already, or is over an hour old.")


def _hints(request: Request) -> Hints:
    return Hints.checked(**{n: request.query_params.get(n) or None for n in Hints.model_fields})


Waiting = Annotated[Path, Depends(_waiting)]
Said = Annotated[Hints, Depends(_hints)]


@router.get("")
def show_upload(request: Request, lifter: Who, imported: int | None = None) -> Response:
    return page(request, "upload", lifter, imported=imported)


@router.post("")
async def upload(request: Request, lifter: Who) -> Response:
    try:
        if not (size := request.headers.get("content-length", "")).isdecimal():
            raise Problem("The upload does not say its size. Send it from this page.")
        check_size(int(size))
        async with request.form(max_files=1) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise Problem("Choose a file.")
            token = secrets.token_hex(16)
            (_folder() / token).write_bytes(await file.read())
    except Problem as problem:
        return page(request, "upload", lifter, problem, imported=None)
    return go_to(lifter.id, f"import/{token}")


@router.get("/{token}")
def show_preview(request: Request, lifter: Who, file: Waiting, hints: Said) -> Response:
    try:
        log = _importing.read_file(file, hints)
    except Unsaid as question:
        return page(request, "preview", lifter, question=question, hints=hints)
    except Problem as problem:
        file.unlink(missing_ok=True)
        return page(request, "upload", lifter, problem, imported=None)
    changes = _importing.preview(log, lifter)
    newest = sorted(changes.new, key=lambda done: done.at, reverse=True)
    return page(request, "preview", lifter, log=log, changes=changes, newest=newest, hints=hints)


@router.post("/{token}")
def confirm(lifter: Who, file: Waiting, hints: Said) -> Response:
    _, changes = _importing.store(_importing.read_file(file, hints), lifter.name)
    file.unlink(missing_ok=True)
    return go_to(lifter.id, f"import?imported={len(changes.new) + len(changes.corrected)}")
