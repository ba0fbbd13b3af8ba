"""A lifter's time zone. Times are kept as their own clock showed them, as apps export them."""

from datetime import datetime
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator


@cache
def zone_names() -> dict[str, str]:
    """By their lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def _known(name: str) -> str:
    if not (found := zone_names().get(name.strip().lower().replace(" ", "_"))):
        raise ValueError("it should be a time zone, such as America/Los_Angeles")
    return found


Zone = Annotated[str, AfterValidator(_known)]


def local_time(moment: datetime, zone: str | None) -> datetime:
    """With no zone, by the server's clock."""
    return moment.astimezone(ZoneInfo(zone) if zone else None).replace(tzinfo=None)
