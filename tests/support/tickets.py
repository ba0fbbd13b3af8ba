"""Tickets on three topics, and a model that routes them, for a learner to learn from."""

import json
import random

import eitherway as ew
from tests.support.decisions import router
from tests.support.server import answer

TOPICS = {
    "billing": ["invoice", "payment", "double charge", "subscription fee"],
    "technical": ["crash", "blank screen", "software bug", "frozen app"],
    "other": ["parcel", "courier", "lost package", "late shipment"],
}
FILLERS = "please hello my the today again help urgent about with thanks still why yesterday"


def tickets(count, seed=0):
    chance, subjects = random.Random(seed), [one for some in TOPICS.values() for one in some]
    return [
        " ".join([*chance.sample(FILLERS.split(), 4), chance.choice(subjects)])
        for _ in range(count)
    ]


def topic_of(text):
    return next((topic for topic, some in TOPICS.items() if text.endswith(tuple(some))), "other")


def text_in(request):
    return json.loads(request.body["messages"][-1]["content"])["text"]


def knowing(request):
    return answer(topic_of(text_in(request)))


def feed(route, count, seed=0):
    """Call it with new tickets, and flush. Returns each text with its outcome."""
    outcomes = [(text, route(text)) for text in tickets(count, seed)]
    assert ew.flush()
    return outcomes


def taught(server, **options):
    """A router whose learner has begun to skip."""
    server.replies(knowing)
    route = router(**{"learn": "model", **options})
    feed(route, 150)
    return route


def learned_share(route, seed=99):
    return sum(route(text).reason == "learned" for text in tickets(20, seed)) / 20
