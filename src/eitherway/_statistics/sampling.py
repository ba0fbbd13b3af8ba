"""Corrects for some logged calls having been likelier than others to be compared."""

_RANDOM_DIGITS = 8


def in_subsample(record_id: str, chance: float, min_chance: float) -> bool:
    """Subsample so that every call has the same overall chance, `min_chance`, of being included.

    The random last digits of the id decide, so the same log always gives the same sample.
    """
    return float.fromhex(f"0.{record_id[-_RANDOM_DIGITS:]}") * chance < min_chance
