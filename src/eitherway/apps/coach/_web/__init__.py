"""The coach's pages."""

from fastapi import APIRouter

from eitherway.apps.coach._web import (
    history,
    people,
    progress,
    settings,
    today,
    upload,
    weeks,
    workout,
)

router = APIRouter()
for page in (people, today, workout, history, progress, weeks, upload, settings):
    router.include_router(page.router)
