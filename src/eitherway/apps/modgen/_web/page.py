"""Takes a schema, shows its analysis and its mode, and gives the module to download."""

import io
import secrets
import threading
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from eitherway.apps.modgen import _api, _resolving
from eitherway.apps.modgen._analyze.dialects import DIALECTS
from eitherway.apps.modgen._analyze.schema import Schema, place
from eitherway.apps.modgen._analyze.sources import Reading, analyze_stream
from eitherway.apps.modgen._execute import outputs
from eitherway.apps.modgen._execute.convert import to_module
from eitherway.apps.modgen._names import snake
from eitherway.apps.modgen._resolving import MODES, Chosen, Mode, Resolution, choose_form
from eitherway.apps.modgen._web import diagram
from eitherway.plugin import Problem, render

router = APIRouter()

_MAX_BYTES = 200 * 2**20
_MAX_KEPT = 32
_FIELDS = ("text", "describe", "mode", "encoding", "dialect")


@dataclass
class _Analysis:
    schema: Schema
    describe: str
    warnings: list[str]
    mode: Mode = "auto"
    """The latest in any tab. Each page has its own in its URL."""
    auto: Resolution | None = None
    """AUTO's answer, asked for once however often the mode is toggled."""
    preferred: Chosen | None = None
    """The person's latest choice between the two forms that AUTO chooses from."""

    def resolution(self, mode: Mode) -> Resolution:
        if mode != "auto":
            return _resolving.resolve(self.schema, mode, "")
        self.auto = self.auto or _resolving.resolve(self.schema, mode, self.describe)
        return self.auto

    def switch_to(self, mode: Mode) -> None:
        self.mode, form = mode, self.resolution(mode).form
        outcome = self.auto.outcome if self.auto else None
        if outcome is None or form == "visual" or form == "both":
            return
        if form != (self.preferred or outcome.value):  # Switching back undoes it.
            choose_form.override(outcome.id, form)
            self.preferred = form


_analyses: dict[str, _Analysis] = {}
_analyses_lock = threading.Lock()


@router.get("/")
def start(request: Request) -> Response:
    return _form(request, {})


@router.post("/")
async def analyse(request: Request) -> Response:
    size = request.headers.get("content-length", "")
    if not size.isdecimal() or int(size) > _MAX_BYTES:
        too_large = f"The page takes up to {_MAX_BYTES >> 20} MB. Use `eitherway modgen build`."
        return _form(request, {}, too_large)
    async with request.form(max_files=1, max_part_size=10 * 2**20) as form:
        typed = {name: str(form.get(name, "")) for name in _FIELDS}
        file = form.get("file")
        try:
            key = await run_in_threadpool(
                _begin, typed, file if isinstance(file, UploadFile) else None
            )
        except Problem as problem:
            return _form(request, typed, str(problem))
    return RedirectResponse(f"/apps/modgen/{key}?mode={typed['mode'] or 'auto'}", 303)


@router.get("/{key}")
def show(request: Request, key: str, mode: Mode | None = None) -> Response:
    if not (work := _analyses.get(key)):
        return _expired(request)
    mode = mode or work.mode
    return render(
        request,
        "modgen/module.html",
        key=key,
        work=work,
        mode=mode,
        modes=MODES,
        found=_api.report(work.schema, work.resolution(mode)),
        drawn=diagram.lay_out(to_module(work.schema)[0]),
        diagram=diagram,
        place=place,
    )


@router.post("/{key}")
def toggle(request: Request, key: str, mode: Annotated[Mode, Form()]) -> Response:
    if not (work := _analyses.get(key)):
        return _expired(request)
    work.switch_to(mode)
    return RedirectResponse(f"/apps/modgen/{key}?mode={mode}", 303)


@router.get("/{key}/download")
def download(request: Request, key: str, mode: Mode | None = None) -> Response:
    if not (work := _analyses.get(key)):
        return _expired(request)
    form = work.resolution(mode or work.mode).form
    name = f"{snake(work.schema.name)[:60] or 'module'}-{form}"
    archive = outputs.zipped(outputs.execute(work.schema, form), name)
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"'}
    return Response(archive, media_type="application/zip", headers=headers)


def _begin(typed: dict[str, str], file: UploadFile | None) -> str:
    mode = _resolving.check_request(typed["mode"] or "auto", typed["describe"])
    warnings: list[str] = []
    if file and file.filename:
        reading = Reading(typed["encoding"].strip(), typed["dialect"], warnings.append)
        schema = analyze_stream(file.filename, file.file, reading)
    else:
        pasted = io.BytesIO(typed["text"].encode(errors="replace"))
        schema = analyze_stream("module", pasted, Reading("utf-8", typed["dialect"]))
    work, key = _Analysis(schema, typed["describe"], warnings), secrets.token_hex(8)
    work.switch_to(mode)
    with _analyses_lock:
        _analyses[key] = work
        if len(_analyses) > _MAX_KEPT:
            del _analyses[next(iter(_analyses))]
    return key


def _expired(request: Request) -> Response:
    page = _form(
        request,
        {},
        f"That schema has expired: the console keeps its latest {_MAX_KEPT}, until it stops. "
        "Give it again.",
    )
    page.status_code = 404
    return page


def _form(request: Request, typed: dict[str, Any], problem: str | None = None) -> Response:
    longest = _resolving.MAX_DESCRIPTION_CHARS
    page = render(
        request,
        "modgen/start.html",
        typed=typed,
        problem=problem,
        modes=MODES,
        dialects=DIALECTS,
        longest=longest,
    )
    page.status_code = 400 if problem else 200
    return page
