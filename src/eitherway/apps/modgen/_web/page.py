"""Takes a schema, shows its analysis and its mode, and gives the module to download."""

import io
import secrets
import threading
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import UploadFile

from eitherway.apps.modgen import _api, _resolving
from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._analyze.sources import analyze_stream
from eitherway.apps.modgen._execute import outputs
from eitherway.apps.modgen._names import snake
from eitherway.apps.modgen._resolving import MODES, Chosen, Mode, Resolution, choose_form
from eitherway.plugin import Problem, render

router = APIRouter()

_MAX_BYTES = 200 * 2**20
_MAX_KEPT = 32


@dataclass
class _Analysis:
    schema: Schema
    describe: str
    warnings: list[str]
    mode: Mode = "auto"
    auto: Resolution | None = None
    """AUTO's answer, asked for once however often the mode is toggled."""
    preferred: Chosen | None = None
    """The person's latest choice between the two forms that AUTO chooses from."""

    @property
    def resolution(self) -> Resolution:
        return (
            self.auto
            if self.auto and self.mode == "auto"
            else _resolving.resolve(self.schema, self.mode, "")
        )

    def switch_to(self, mode: Mode) -> None:
        if mode == "auto" and not self.auto:
            self.auto = _resolving.resolve(self.schema, mode, self.describe)
        if (outcome := self.auto and self.auto.outcome) and mode != "visual" and mode != "both":
            chosen = outcome.value if mode == "auto" else mode
            if chosen != (self.preferred or outcome.value):  # Switching back undoes it.
                choose_form.override(outcome.id, chosen)
                self.preferred = chosen
        self.mode = mode


_analyses: dict[str, _Analysis] = {}
_analyses_lock = threading.Lock()


def _work(key: str) -> _Analysis:
    if work := _analyses.get(key):
        return work
    raise HTTPException(404, "The console no longer has that schema. Give it again.")


Analysis = Annotated[_Analysis, Depends(_work)]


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
        typed = {name: str(form.get(name, "")) for name in ("text", "describe", "mode", "encoding")}
        file = form.get("file")
        try:
            key = await run_in_threadpool(
                _begin, typed, file if isinstance(file, UploadFile) else None
            )
        except Problem as problem:
            return _form(request, typed, str(problem))
    return RedirectResponse(f"/apps/modgen/{key}", 303)


@router.get("/{key}")
def show(request: Request, key: str, work: Analysis) -> Response:
    found = _api.report(work.schema, work.resolution)
    return render(request, "modgen/module.html", key=key, work=work, found=found, modes=MODES)


@router.post("/{key}")
def toggle(key: str, work: Analysis, mode: Annotated[Mode, Form()]) -> Response:
    work.switch_to(mode)
    return RedirectResponse(f"/apps/modgen/{key}", 303)


@router.get("/{key}/download")
def download(work: Analysis) -> Response:
    form = work.resolution.form
    name = f"{snake(work.schema.name)[:60] or 'module'}-{form}"
    archive = outputs.zipped(outputs.execute(work.schema, form), name)
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"'}
    return Response(archive, media_type="application/zip", headers=headers)


def _begin(typed: dict[str, str], file: UploadFile | None) -> str:
    mode = _resolving.check_request(typed["mode"] or "auto", typed["describe"])
    warnings: list[str] = []
    if file and file.filename:
        encoding = typed["encoding"].strip() or None
        schema = analyze_stream(file.filename, file.file, encoding, warnings.append)
    else:
        pasted = io.BytesIO(typed["text"].encode(errors="replace"))
        schema = analyze_stream("module", pasted, "utf-8")
    work, key = _Analysis(schema, typed["describe"], warnings), secrets.token_hex(8)
    work.switch_to(mode)
    with _analyses_lock:
        _analyses[key] = work
        if len(_analyses) > _MAX_KEPT:
            del _analyses[next(iter(_analyses))]
    return key


def _form(request: Request, typed: dict[str, Any], problem: str | None = None) -> Response:
    longest = _resolving.MAX_DESCRIPTION_CHARS
    page = render(
        request, "modgen/start.html", typed=typed, problem=problem, modes=MODES, longest=longest
    )
    page.status_code = 400 if problem else 200
    return page
