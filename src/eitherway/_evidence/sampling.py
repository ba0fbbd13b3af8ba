"""Evens out a log in which some calls were likelier than others to be compared."""

_RANDOM_DIGITS = 8


def is_kept(record_id: str, chance: float, least_chance: float) -> bool:
    """Keeps a compared call so seldom that, in all, it had the least chance of any call.

    The random end of its id decides, so one log always gives one sample.
    """
    return float.fromhex(f"0.{record_id[-_RANDOM_DIGITS:]}") * chance < least_chance
