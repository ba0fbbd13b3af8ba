"""The coach's pages."""

from fastapi import APIRouter

from eitherway.apps.coach._web import (
    history,
    links,
    people,
    progress,
    settings,
    today,
    upload,
    weeks,
    workout,
)

router = APIRouter()
for page in (links, people, today, workout, history, progress, weeks, upload, settings):
    router.include_router(page.router)
