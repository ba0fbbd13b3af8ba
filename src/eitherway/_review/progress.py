"""What the reviewing has bought: accuracy beside the model's own, as labels accumulate."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from eitherway._base.settings import Location
from eitherway._base.vocabulary import FAULTS, LEARNED
from eitherway._learning.learner import short_digest
from eitherway._learning.logged_answers import UNUSABLE, Answer
from eitherway._review import calls
from eitherway._review.calls import Logged
from eitherway._review.choosing import study_of
from eitherway._statistics.sampling import WeightedShare
from eitherway._store import deployments, feedback, offers
from eitherway._store.db.connection import Connection
from eitherway._store.record import from_text

_MAX_CONFUSIONS = 10


class Estimate(NamedTuple):
    """A share of all calls, with its 95% interval."""

    share: float
    low: float
    high: float


class Point(NamedTuple):
    labels: int
    model: Estimate | None
    """The model's accuracy. Each estimate is None until some randomly drawn call has a label."""
    served: Estimate | None
    """The accuracy of the answers that were served."""
    corrected: Estimate | None
    """The accuracy with what these labels teach. None if the decision cannot be learned."""


@dataclass(frozen=True)
class Progress:
    labels: int
    points: list[Point]
    """Oldest first. The last is for `labels`."""
    learns_from_labels: bool
    """Whether `corrected` is what is served now, and not only what `learn="both"` would give."""
    confusions: list[dict[str, Any]]
    """The model's commonest mistakes, each with `model`, `label` and `calls`."""


def progress(store: Location, decision: str) -> Progress:
    """After new labels it takes some seconds."""
    with contextlib.closing(Connection(store)) as connection:
        logged = calls.read(connection, decision)
        labels = connection.run(lambda sql: feedback.labels_of(sql, decision))
        given = [call for call in logged.labels if call.id in labels]
        version = short_digest([(call.id, call.value) for call in logged.labels])
        history = connection.run(lambda sql: offers.read_progress(sql, decision))
        if given and not (history and history[-1][1]["version"] == version):
            estimates = _estimates(connection, logged, given) | {"version": version}
            connection.run(lambda sql: offers.save_progress(sql, decision, len(labels), estimates))
            history = connection.run(lambda sql: offers.read_progress(sql, decision))
        deployed = connection.run(lambda sql: deployments.read(sql, decision))
    points = [
        Point(count, *(found[side] and Estimate(*found[side]) for side in Point._fields[1:]))
        for count, found in history
        if count <= len(labels)
    ]
    mistakes = Counter(
        (c.of_model, c.value) for c in logged.labels if c.of_model not in (None, c.value)
    )
    confusions = [
        {"model": from_text(model), "label": from_text(label), "calls": count}
        for (model, label), count in mistakes.most_common(_MAX_CONFUSIONS)
    ]
    return Progress(len(labels), points, bool(deployed and deployed.teacher == "both"), confusions)


def _estimates(connection: Connection, logged: Logged, given: Sequence[Answer]) -> dict[str, Any]:
    """Each label judges the decision as all the other labels have taught it."""
    weights = connection.run(lambda sql: offers.label_weights(sql, logged.decision))
    study = study_of(connection, logged)
    held_out = study.held_out() if study else {}
    model, served, corrected = WeightedShare(), WeightedShare(), WeightedShare()
    for call in given:
        weight, _ = weights.get(call.id, (1.0, True))
        own = logged.codec.key(from_text(call.rule_value))
        was_right = (call.of_model if call.source == "llm" else own) == call.value
        served.add(was_right, weight)
        # Where the learner answered, the study says what the model would have.
        is_taught = call.trust == "unsure" and call.reason not in FAULTS and call.id in held_out
        corrected.add(held_out[call.id][1] if is_taught else was_right, weight)
        if call.of_model or call.reason in UNUSABLE:
            model.add(call.of_model == call.value, weight)
        elif is_taught and call.reason == LEARNED:
            model.add(held_out[call.id][0], weight)
    shares = {
        "model": model,
        "served": served,
        "corrected": corrected if study else WeightedShare(),
    }
    return {side: one.interval and [one.share, *one.interval] for side, one in shares.items()}
