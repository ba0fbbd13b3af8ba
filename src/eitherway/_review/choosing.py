"""Chooses the next calls to offer: most on their merits, and a share at random."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._base.rng import generator
from eitherway._base.settings import Location
from eitherway._base.vocabulary import FAULTS
from eitherway._learning.logged_answers import Answer
from eitherway._review import calls
from eitherway._review.calls import Logged, input_of
from eitherway._store import offers
from eitherway._store.db.connection import Connection
from eitherway._store.offers import Offer
from eitherway._store.record import from_text

if TYPE_CHECKING:
    from eitherway._review.study import Study

_RANDOM_EVERY, _UNANSWERED_EVERY = 6, 12
_SUGGESTIONS = 5


def offer_more(store: Location, decision: str, count: int) -> int:
    """Queue up to `count` offers, and return how many."""
    with contextlib.closing(Connection(store)) as connection:
        logged = calls.read(connection, decision)
        offered = connection.run(lambda sql: offers.offered_inputs(sql, decision))
        seen = {*map(input_of, logged.labels), *(calls.key_of(*one) for one in offered)}
        if not (pool := {call.id: call for call in logged.calls if input_of(call) not in seen}):
            return 0
        # Drawn first, so that the study has them too. Each pick takes the next that is still free.
        drawn = generator.sample([*pool.values()], min(count, len(pool)))
        # Random labels are kept out of the choice. Or it would avoid the calls around them, and
        # holding one out would then understate the accuracy.
        weights = connection.run(lambda sql: offers.label_weights(sql, decision))
        chosen = [call for call in logged.labels if not weights.get(call.id, (0, False))[1]]
        study = study_of(connection, logged._replace(labels=chosen), drawn)
        usual = Counter(call.value for call in logged.calls if call.value).most_common(_SUGGESTIONS)
        at_random, on_merit = (call.id for call in drawn), _by_merit([*pool.values()], study)
        new, offset = [], generator.randrange(_RANDOM_EVERY)
        for turn in range(offset, offset + len(drawn)):
            is_random, chance = turn % _RANDOM_EVERY == 0, 1 / len(pool)
            call = pool.pop(next(filter(pool.__contains__, at_random if is_random else on_merit)))
            likely = study.suggestions(call.id) if study else []
            keys = _suggestions(logged, call, likely, [answer for answer, _ in usual])
            repeats = logged.repeats[input_of(call)]
            new.append(Offer(call.id, chance if is_random else 1.0, is_random, repeats, keys))
        connection.run(lambda sql: offers.add(sql, decision, new))
    return len(new)


def study_of(connection: Connection, logged: Logged, also: Sequence[Answer] = ()) -> "Study | None":
    """None without the extra `learn`, or where the answers cannot be learned."""
    if missing("learn", "review"):
        return None
    from eitherway._review.study import Study

    try:
        return Study(connection, logged, also)
    except (Problem, TypeError):
        return None


def _by_merit(pool: Sequence[Answer], study: "Study | None") -> Iterator[str]:
    """Yield every call at least once. Labels cannot change sure rulings, so those come last."""
    unanswered = (call.id for call in pool if call.value in (None, "null") and _was_asked(call))
    if study:
        ranked = study.best_first(call.id for call in pool if call.trust == "unsure")
        for turn, record_id in enumerate(ranked):
            if turn % _UNANSWERED_EVERY == 1 and (other := next(unanswered, None)):
                yield other
            yield record_id
    # With nothing to learn by: calls with no answer, disagreements, and each answer in turn.
    groups: dict[object, list[str]] = {}
    for call in sorted(pool, key=lambda call: (call.agrees != 0, call.trust != "unsure")):
        groups.setdefault((call.value, call.agrees), []).append(call.id)
    yield from filter(None, chain.from_iterable(zip_longest(unanswered, *groups.values())))


def _was_asked(call: Answer) -> bool:
    return call.reason in FAULTS or call.result == "answered"


def _suggestions(
    logged: Logged, call: Answer, likely: Sequence[str], usual: Sequence[str]
) -> list[object]:
    own = call.rule_value and logged.codec.key(from_text(call.rule_value))
    # Another partition's answers may be its own secret, and are no help here.
    others = () if call.partition_key else (*usual, *(logged.codec.closed_choices or ()))
    if call.partition_key and not logged.codec.closed_choices:
        likely = likely[:1]
    ranked = dict.fromkeys(filter(None, (*likely[:1], call.value, *likely, own, *others)))
    return [*map(from_text, ranked)][:_SUGGESTIONS]
