"""A lifter's private link, which opens their own pages and nothing else."""

import re

from fastapi import APIRouter, HTTPException, Request, Response

from eitherway.apps.coach import _lifters
from eitherway.apps.coach._web.frame import ROOT, go_to

router = APIRouter()

_COOKIE, _COOKIE_SECONDS = "eitherway_coach", 400 * 86400
_LINK = re.compile(rf"{ROOT}/\d+/link/[\w-]+")


def admits(request: Request) -> bool:
    path = request.scope["path"]
    if _LINK.fullmatch(path):  # Its page checks the secret.
        return True
    found = re.fullmatch(r"(\d{1,9})\.([\w-]+)", request.cookies.get(_COOKIE, ""), re.ASCII)
    theirs = (f"{ROOT}/{found[1]}/", f"{ROOT}/static/", "/static/") if found else ()
    return bool(found and path.startswith(theirs) and _lifters.has_link(int(found[1]), found[2]))


@router.get("/{lifter_id:int}/link/{secret}")
def enter(request: Request, lifter_id: int, secret: str) -> Response:
    if not _lifters.has_link(lifter_id, secret):
        raise HTTPException(404, "This link no longer works. Ask for a new one.")
    response = go_to(lifter_id)
    response.set_cookie(
        _COOKIE,
        f"{lifter_id}.{secret}",
        max_age=_COOKIE_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response
