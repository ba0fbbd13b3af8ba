"""Who is signed in. Sessions are kept in memory, so stopping the console ends them all."""

import hashlib
import secrets
import threading
from time import time

LIFETIME_SECONDS = 12 * 3600
MAX_SESSIONS = 1000


class Sessions:
    def __init__(self) -> None:
        self._expiries: dict[bytes, float] = {}
        """By the hash of each session's cookie, the oldest first."""
        self._lock = threading.Lock()

    def start(self) -> str:
        """Return the new session's cookie. If there is no room, the oldest session ends."""
        cookie = secrets.token_urlsafe(32)
        with self._lock:
            if len(self._expiries) >= MAX_SESSIONS:
                del self._expiries[next(iter(self._expiries))]
            # The wall clock, since a monotonic one stops while a laptop sleeps.
            self._expiries[_hashed(cookie)] = time() + LIFETIME_SECONDS
        return cookie

    def is_live(self, cookie: str) -> bool:
        return time() < self._expiries.get(_hashed(cookie), 0.0)

    def end(self, cookie: str) -> None:
        with self._lock:
            self._expiries.pop(_hashed(cookie), None)


def _hashed(cookie: str) -> bytes:
    """Look sessions up by hash, so that a look-up's time says nothing of a real cookie."""
    return hashlib.sha256(cookie.encode(errors="replace")).digest()
