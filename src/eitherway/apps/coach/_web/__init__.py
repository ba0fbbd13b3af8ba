"""The coach's pages."""

from fastapi import APIRouter

from eitherway.apps.coach._web import people, progress, settings, today, upload, weeks, workout

router = APIRouter()
for page in (people, today, workout, progress, weeks, upload, settings):
    router.include_router(page.router)
