"""Starts the library's threads."""

import threading
from collections.abc import Callable


def start_thread(role: str, target: Callable[[], object]) -> bool:
    """Start a daemon thread. Returns False if Python refuses one, as it does during exit."""
    try:
        threading.Thread(target=target, name=f"eitherway-{role}", daemon=True).start()
    except RuntimeError:
        return False
    return True
