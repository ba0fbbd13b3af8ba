"""Confidence, from `decisions:` models and from logprobs."""

import math
from enum import IntEnum
from typing import Literal

import pytest
from openai.types import Decision, DecisionCreateParams
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, Field

import eitherway as ew
from tests.models.test_requests import assert_fits
from tests.support.decisions import deciding, records, router
from tests.support.server import Raw, Says, answer


def decided(*answers):
    usage = {
        "input_tokens": 11,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 0,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": 11,
    }
    reply = Decision.model_validate({"model": "test", "answers": answers, "usage": usage})
    return Raw(200, reply.model_dump())


def choice(value, confidence):
    chances = [{"value": value, "probability": confidence}]
    return {"type": "choice", "choice": value, "confidence": confidence, "probabilities": chances}


def predicate(probability):
    return {"type": "predicate", "probability": probability}


class Priority(IntEnum):
    LOW = 1
    HIGH = 2


class Triage(BaseModel):
    urgent: bool = Field(description="Is a customer blocked?")
    priority: Priority | None


class Nested(BaseModel):
    triage: Triage


@pytest.mark.parametrize(
    ("kind", "answers", "value", "confidence"),
    [
        (bool, [predicate(0.2)], False, 0.8),
        (Literal["a", "b"], [choice("b", 0.7)], "b", 0.7),
        (Triage, [predicate(0.9), choice("2", 0.6)], Triage(urgent=True, priority=2), 0.6),
        (
            Nested,
            [predicate(0.6), choice("null", 1)],
            Nested(triage=Triage(urgent=True, priority=None)),
            0.6,
        ),
    ],
)
def test_a_decisions_model(server, kind, answers, value, confidence):
    server.replies(decided(*answers))
    outcome, (request,) = deciding(kind, model="decisions:test")(), server.requests
    assert (outcome.value, outcome.confidence) == (value, pytest.approx(confidence))
    assert (request.path, outcome.usage.input_tokens) == ("/v1/decisions", 11)
    assert_fits(DecisionCreateParams, request.body)
    assert [question["type"] for question in request.body["questions"]] == [
        a["type"] for a in answers
    ]
    assert records()[0]["confidence"] == outcome.confidence


def test_a_rejection_and_an_image_fit_the_wire_too(server):
    def accept(value, call):
        if value:
            raise ew.Reject("Look again.")
        return value

    @ew.decision(prompt="Is it a cat?", model="decisions:test", accept=accept)
    def is_cat(photo: ew.File) -> bool:
        return False

    server.replies(decided(predicate(0.9)), decided(predicate(0.1)))
    assert is_cat(ew.File(b"png", "image/png")).usage.calls == 2
    assert_fits(DecisionCreateParams, server.requests[1].body)


@pytest.mark.parametrize("kind", [str, int, list[bool], dict[str, bool], Literal["only"]])
def test_a_decisions_model_refuses_other_types_without_a_request(server, kind):
    outcome = deciding(kind, model="decisions:test")()
    assert (outcome.reason, outcome.usage.calls) == ("misconfigured", 0)
    assert "a bool, a Literal or an enum" in outcome.detail


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (decided({"type": "refusal"}), "refused"),
        (decided(), "unavailable"),
        (decided(predicate(7)), "unavailable"),
        (decided(predicate(0.6)), "rejected"),
    ],
)
def test_a_decisions_model_s_failures(server, reply, reason):
    server.replies(reply)
    assert deciding(bool, model=ew.Model("decisions:test", min_confidence=0.9))().reason == reason


def with_logprobs(*tokens):
    entries = [{"token": t, "logprob": math.log(p), "top_logprobs": []} for t, p in tokens]

    def reply(request):
        body = Says("".join(token for token, _ in tokens)).body(request)
        if request.is_ollama:
            return Raw(200, body | {"logprobs": entries})
        body["choices"][0]["logprobs"] = {"content": entries}
        return Raw(200, ChatCompletion.model_validate(body).model_dump())

    return reply


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_confidence_is_the_chance_of_the_value_s_own_tokens(server, provider):
    thought = ('<think>{"value": "other"}</think>', 0.01)
    punctuation = [('{"', 0.1), ("value", 0.1), ('": "', 0.1)]
    server.replies(with_logprobs(thought, *punctuation, ("bill", 0.8), ("ing", 0.9), ('"}', 0.1)))
    served, rejected = (
        router(model=ew.Model(f"{provider}:test", min_confidence=least))("help")
        for least in (0.7, 0.75)
    )
    assert server.requests[0].body["logprobs"] is True
    assert (served.value, served.confidence) == ("billing", pytest.approx(0.72))
    assert (rejected.reason, rejected.usage.calls, "0.72" in rejected.detail) == (
        "rejected",
        1,
        True,
    )


def test_logprobs_are_not_asked_for_unless_needed_and_their_absence_is_warned_of(server, caplog):
    server.replies(answer("billing"))
    assert router()("help").confidence is None
    assert "logprobs" not in server.requests[0].body
    assert router(model=ew.Model("anthropic:test", min_confidence=0.9))("help").source == "llm"
    assert "gives no confidence" in caplog.text


def confidence(server, kind, *tokens):
    """A token is its text, if the model was sure of it, or else its text and its chance."""
    server.replies(with_logprobs(*((one, 1) if isinstance(one, str) else one for one in tokens)))
    model = ew.Model("openai:test", min_confidence=0)
    outcome = deciding(
        kind, answer=kind, accept=lambda value, call: value, model=model, compare=None
    )()
    assert outcome.source == "llm", outcome.detail
    return outcome.confidence


Topic = Literal["order", "order_status", "refund"]
KEY = ('{"', 0.1), ("value", 0.1)


# Cut as OpenAI's o200k_base cuts them: punctuation joins punctuation, and never a word.
@pytest.mark.parametrize(
    ("kind", "tokens"),
    [
        (Topic, [*KEY, ('":"', 0.1), "order", ('"}', 0.5)]),
        (Topic, [*KEY, ('":"', 0.1), "order", ("_status", 0.5), ('"}', 0.1)]),
        (Topic | None, [*KEY, ('":', 0.5), "null", ("}", 0.1)]),
        (Topic | None, [*KEY, ('":"', 0.5), "refund", ('"}', 0.1)]),
        (list[Topic], [*KEY, '":["', "refund", ('"]', 0.5), ("}", 0.1)]),
        (list[Topic], [*KEY, '":["', "refund", ('","', 0.5), "order", "_status", '"]}']),
        (list[Topic], [*KEY, ('":[]', 0.5), ("}", 0.1)]),
        (list[Topic], [*KEY, ('":["', 0.5), "refund", '"]}']),
        (Literal[1, 10], [*KEY, ('":', 0.1), "1", ("}", 0.5)]),
        (Literal[1, 2], [*KEY, ('":', 0.1), ("1", 0.5), ("}", 0.1)]),
        (int, [*KEY, ('":-', 0.5), "3", "}"]),
        (bool, [*KEY, ('":', 0.1), ("true", 0.5), ("}", 0.1)]),
        (str, [*KEY, '":', (' ""', 0.5), "}"]),
        (str, [("Ran", 0.5), " 5", " km"]),
        (
            Triage,
            [
                '{"',
                "urgent",
                '":',
                "true",
                (',"', 0.1),
                "priority",
                ('":', 0.1),
                ("null", 0.5),
                "}",
            ],
        ),
        (Triage | None, [*KEY, ('":{"', 0.5), "urgent", '":', "true", ',"priority":', "1", "}}"]),
        (dict[str, bool], ['{"', ("late", 0.5), '":', "true", "}"]),
    ],
)
def test_a_token_counts_where_the_schema_left_a_choice(server, kind, tokens):
    assert confidence(server, kind, *tokens) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "thought",
    [
        '<|channel|>analysis<|message|>Maybe {"value": "order"}<|end|><|channel|>final<|message|>',
        '[THINK]{"value":"refund"} or {"value": "ord[/THINK]',
        "Unmarked. ",
    ],
)
def test_thinking_does_not_count_however_it_is_marked(server, thought):
    def reply(request):
        body = with_logprobs((thought, 0.01), ('{"value":"', 1), ("refund", 0.5), ('"}', 1))(
            request
        )
        body.body["choices"][0]["message"]["content"] = '{"value":"refund"}'
        return body

    server.replies(reply)
    outcome = deciding(Topic, model=ew.Model("openai:test", min_confidence=0))()
    assert outcome.confidence == pytest.approx(0.5)


def test_a_choice_s_confidence_is_its_probability(server):
    chances = [{"value": "a", "probability": 0.4}, {"value": "b", "probability": 0.6}]
    server.replies(decided(choice("b", 0.2) | {"probabilities": chances}))
    assert deciding(Literal["a", "b"], model="decisions:test")().confidence == 0.6
