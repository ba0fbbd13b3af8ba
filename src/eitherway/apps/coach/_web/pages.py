"""Puts the pages together."""

from fastapi import APIRouter

from eitherway.apps.coach._web import people, progress, settings, today, upload, workout

router = APIRouter()
for page in (people, today, workout, progress, upload, settings):
    router.include_router(page.router)
