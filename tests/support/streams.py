"""Feeds a learner a stream of calls, with a function in the model's place."""

import json

import eitherway as ew
from tests.support.processes import eitherway


def learning(annotation, **options):
    """A decision with no rule, which takes any keywords."""

    def decide(**arguments):
        return None

    decide.__annotations__["return"] = annotation | None
    return ew.decision(**{"prompt": "Decide.", "learn": "model", "repairs": 0, **options})(decide)


def ask(decision, answer, **arguments):
    with ew.testing.force_answer(answer):
        return decision(**arguments)


def stream(decision, teacher, calls, every=100):
    """Returns each call's outcome, with the teacher's answer."""
    found = []
    for number, arguments in enumerate(calls, 1):
        found.append((ask(decision, answer := teacher(**arguments), **arguments), answer))
        if number % every == 0:
            assert ew.flush()
    assert ew.flush()
    return found


def skipped(results):
    return sum(outcome.reason == "learned" for outcome, _ in results) / len(results)


def missed(results, answer):
    served = [outcome.value for outcome, expected in results if expected == answer]
    return 1 - served.count(answer) / len(served)


def differing(results):
    learned = [
        outcome.value != answer for outcome, answer in results if outcome.reason == "learned"
    ]
    return sum(learned) / max(1, len(learned))


def stats():
    assert ew.flush()
    [figures] = json.loads(eitherway("stats", "--json").stdout)["decisions"]
    return figures
