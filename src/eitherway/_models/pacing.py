"""Spaces the requests to one model evenly, for `Model(rpm=)`."""

import math

from eitherway._base.threads import new_lock

# A request is worth sending only if this many usual reply times fit before its deadline.
_REPLY_MARGIN = 1.5
# Until a reply has been timed, this share of the time that is left is kept for it.
_UNTIMED_REPLY_SHARE = 0.25
_NEWEST_WEIGHT = 0.2


class Pacer:
    def __init__(self) -> None:
        self.free_at = -math.inf
        """When the first turn that nobody has reserved comes."""
        self._reply_seconds: float | None = None
        self._lock = new_lock()

    def latest_turn(self, now: float, until: float) -> float:
        """The last moment to send a request whose reply is needed by `until`."""
        if self._reply_seconds is None:
            return until - (until - now) * _UNTIMED_REPLY_SHARE
        return until - self._reply_seconds * _REPLY_MARGIN

    def reserve(self, rpm: float, now: float, latest: float) -> float | None:
        """Take the next turn and return its time, unless that means waiting past `latest`."""
        with self._lock:
            if self.free_at > max(now, latest):
                return None
            turn = max(now, self.free_at)
            self.free_at = turn + 60 / rpm
            return turn

    def time_reply(self, seconds: float) -> None:
        usual = seconds if self._reply_seconds is None else self._reply_seconds
        self._reply_seconds = usual + (seconds - usual) * _NEWEST_WEIGHT
