"""Uploading a log: the file waits in the data folder while its preview is shown."""

import contextlib
import io
import re
import secrets
import time
from pathlib import Path
from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import UploadFile

from eitherway.apps.coach import _briefing, _importing
from eitherway.apps.coach._data import imports
from eitherway.apps.coach._data.lifters import Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._importing import MAX_BYTES
from eitherway.apps.coach._logs.columns import Nameable, field_of
from eitherway.apps.coach._logs.hints import Activity, Hints, MissingHint
from eitherway.apps.coach._logs.reader import APPS
from eitherway.apps.coach._training.terms import DISTANCE_WITH
from eitherway.apps.coach._web.frame import Who, go_to, page, text
from eitherway.apps.coach._weeks.units import describe_amount
from eitherway.plugin import Problem, data_folder

router = APIRouter(prefix="/{lifter_id:int}/import")

_KEPT_SECONDS = 3600
_MAX_IMPORTS_SHOWN = 10


def _folder() -> Path:
    folder = data_folder("coach") / "uploads"
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # Another request has just removed it.
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
    return folder


def _uploaded(token: str) -> io.BytesIO | None:
    """None once it is imported, or over an hour old."""
    if re.fullmatch("[0-9a-f]{32}", token):
        with contextlib.suppress(FileNotFoundError):
            return io.BytesIO((_folder() / token).read_bytes())
    return None


def _hints(request: Request) -> Hints:
    """A column's or an activity's meaning comes as `columns.NAME=MEANING`."""
    given = {name: value for name, value in request.query_params.items() if value}
    plain = {name: given.get(name) for name in ("unit", "distance_unit", "date_order", "encoding")}
    meanings = {
        kind: {
            name.partition(".")[2]: v for name, v in given.items() if name.startswith(f"{kind}.")
        }
        for kind in ("columns", "activities")
    }
    return Hints.checked(**plain, **meanings)


Uploaded = Annotated[io.BytesIO | None, Depends(_uploaded)]
ChosenHints = Annotated[Hints, Depends(_hints)]


@router.get("")
def show_upload(request: Request, lifter: Who, token: str = "", undone: bool = False) -> Response:
    return _upload_page(request, lifter, token=token, undone=undone)


def _upload_page(
    request: Request, lifter: Lifter, problem: Problem | None = None, **context: object
) -> Response:
    with database.reading() as connection:
        earlier = imports.of_lifter(connection, lifter.id)[:_MAX_IMPORTS_SHOWN]
    return page(request, "upload", lifter, problem, known_apps=APPS, earlier=earlier, **context)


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
            waiting = _folder() / token
            waiting.touch(mode=0o600)  # A training log is health data.
            waiting.write_bytes(await file.read())
            encoding = text(form, "encoding")
    except Problem as problem:
        return _upload_page(request, lifter, problem)
    query = f"?{urlencode({'encoding': encoding})}" if encoding else ""
    return go_to(lifter.id, f"import/{token}{query}")


@router.get("/{token}")
def show_preview(
    request: Request, lifter: Who, token: str, file: Uploaded, hints: ChosenHints
) -> Response:
    if not file:  # As after Back, from a finished import.
        return _after_import(lifter, token)
    warnings: list[str] = []
    try:
        log = _importing.read_file(file, hints, lifter.profile, warnings.append)
    except MissingHint as question:
        if question.hint == "columns" and not question.unknown:  # There are too few to choose from.
            (_folder() / token).unlink(missing_ok=True)
            return _upload_page(request, lifter, Problem(question.cause))
        is_columns, known = question.hint == "columns", hints.with_those_of(lifter.profile).columns
        return page(
            request,
            "preview",
            lifter,
            question=question,
            meanings=get_args(Nameable if is_columns else Activity),
            chosen={
                name: known.get(name) or field_of(name) for name in question.unknown if is_columns
            },
        )
    except Problem as problem:
        (_folder() / token).unlink(missing_ok=True)
        return _upload_page(request, lifter, problem)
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
        describe_amount=describe_amount,
        own_units=(unit := lifter.profile.barbell.unit, DISTANCE_WITH[unit]),
    )


@router.post("/{token}")
def confirm(lifter: Who, token: str, file: Uploaded, hints: ChosenHints) -> Response:
    if file:
        try:  # The preview has shown any warning.
            log = _importing.read_file(file, hints, lifter.profile, warn=lambda _: None)
        except Problem:
            return go_to(lifter.id, f"import/{token}")
        owner, _ = _importing.store(log, lifter.name, token=token)
        (_folder() / token).unlink(missing_ok=True)
        _briefing.every_week_at_once(owner, retry=True)
    return _after_import(lifter, token)


@router.post("/{token}/undo")
def undo(request: Request, lifter: Who, token: str) -> Response:
    try:
        _importing.undo(lifter, token)
    except Problem as problem:
        return _upload_page(request, lifter, problem)
    return go_to(lifter.id, "import?undone=1")


def _after_import(lifter: Lifter, token: str) -> Response:
    return go_to(lifter.id, f"import?{urlencode({'token': token})}")
