"""What `exclude=` and `redact=` keep out of the log stays out of every field, and of warnings."""

import json

import pytest

import eitherway as ew
from tests.support.decisions import records
from tests.support.server import Says, answer, error

SECRET = "4111-ann-1111"


def without_input(record):
    return record | {"input": None}


def quoting(kind):
    def hook(*arguments):
        raise kind(f"No good: {arguments[-1].args['card'].upper()}") from KeyError(SECRET)

    return hook


async def own_client(call):
    quoting(ew.Unavailable)(call)


def prompt(call):
    return f"Route {call.args['card']}"


LEAKS = {
    "prompt raises": ({"prompt": quoting(ValueError)}, answer("a"), "error"),
    "accept raises": ({"prompt": "Route.", "accept": quoting(ValueError)}, answer("a"), "error"),
    "accept rejects": ({"prompt": "Route.", "accept": quoting(ew.Reject)}, answer("a"), "rejected"),
    "the hook's model is down": ({"llm": own_client}, None, "unavailable"),
    "a bad reply quotes it": ({"prompt": prompt}, Says(f"Not {SECRET}."), "invalid"),
    "a refusal quotes it": ({"prompt": prompt}, Says(SECRET, "content_filter"), "refused"),
    "the server quotes it": ({"prompt": prompt}, error(403, f"Bad: {SECRET}"), "misconfigured"),
    "a failed model quotes it": (
        {"prompt": prompt, "model": ["openai:a", "openai:b"]},
        error(403, f"Bad: {SECRET}"),
        "misconfigured",
    ),
}


@pytest.mark.parametrize("mode", ["auto", "shadow"])
@pytest.mark.parametrize("hiding", [{"exclude": ["card"]}, {"redact": without_input}], ids=min)
@pytest.mark.parametrize(("options", "reply", "result"), LEAKS.values(), ids=LEAKS)
def test_no_message_quotes_it(server, caplog, options, reply, result, hiding, mode):
    server.replies(reply)

    @ew.decision(mode=mode, **options, **hiding)
    def route(card: str) -> str:
        return "other"

    for _ in range(6):  # Enough to open a breaker, which repeats the last failure.
        route(SECRET)
    logged = records()
    assert {record["llm_result"] for record in logged} == {result}
    assert "ann" not in (json.dumps(logged) + caplog.text).lower().replace("cannot", "")


def test_the_log_keeps_what_went_wrong_and_where_and_the_caller_gets_the_message(server):
    class Desk:
        card = SECRET

        @ew.decision(prompt=lambda call: int(call.args["self"].card))
        def route(self, text: str) -> str:
            return "other"

    assert SECRET in Desk().route("help").detail
    (logged,) = records()
    assert SECRET not in json.dumps(logged)
    assert logged["detail"].startswith("ValueError")
    assert f'File "{__file__}"' in logged["traceback"]


def test_a_server_s_status_and_our_own_messages_are_kept(server):
    server.replies(error(401), Says("{", "cut_off"))
    route = ew.decision(prompt="Route.", redact=without_input)(_route)
    route("help"), route("help")
    assert [record["detail"][:18] for record in records()] == [
        "HTTP 401 [message ",
        "The answer was cut",
    ]


def _route(text: str) -> str:
    return "other"


def test_a_compare_that_raises_quotes_no_redacted_answer(server, caplog):
    server.replies(answer(SECRET))
    hide = {"redact": lambda record: record | {"llm_value": None}}
    ew.decision(prompt="Route.", compare=lambda ours, theirs: int(theirs), **hide)(_route)("help")
    assert SECRET not in json.dumps(records()) + caplog.text


@pytest.mark.parametrize(
    "redact",
    [without_input, lambda record: record | {"input": {"text": "Charge [card] again"}}],
    ids=["cleared", "replaced"],
)
def test_an_answer_that_repeats_what_was_redacted_is_masked(server, redact):
    server.replies(answer(f"Charge {SECRET} again"))

    def compare(ours, theirs):
        return ew.Divergence(agrees=False, details={"theirs": theirs})

    route = ew.decision(prompt="Repeat.", compare=compare, redact=redact)(_route)
    assert SECRET in route(f"Charge {SECRET} again").value
    (logged,) = records()
    assert SECRET not in json.dumps(logged)
    assert "[redacted]" in logged["llm_value"]
    assert logged["rule_value"] == "other"
