"""Images and PDFs as arguments."""

import base64
import dataclasses
import datetime
import hashlib
import io
import json
import pickle

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import BaseModel
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

import eitherway as ew
from tests.models.test_requests import assert_fits
from tests.support.decisions import records
from tests.support.server import error

DATA = bytes(range(256)) * 4
BASE64 = base64.b64encode(DATA).decode()
IMAGE, PDF = ew.File(DATA, "image/png"), ew.File(DATA, "application/pdf")
WIRES = {"openai": CompletionCreateParamsNonStreaming, "anthropic": MessageCreateParamsNonStreaming}


def router(**options):
    @ew.decision(**({} if "llm" in options else {"prompt": "Route it."}) | options)
    def route(text: object) -> str:
        return "other"

    return route


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("file", [IMAGE, PDF], ids=repr)
def test_a_file_fits_the_wire_and_the_log_keeps_no_bytes(server, provider, file):
    assert router(model=f"{provider}:test")(file).source == "llm"
    assert_fits(WIRES[provider], body := server.requests[0].body)
    assert json.dumps(body).count(BASE64) == 1
    digest = hashlib.sha256(DATA).hexdigest()
    assert records()[0]["input"] == {
        "text": {"media_type": file.media_type, "size": 1024, "sha256": digest}
    }


class Form(BaseModel):
    scan: ew.File


class Loose(BaseModel, extra="allow"):
    pass


@dataclasses.dataclass
class Letter:
    pages: list


@pytest.mark.parametrize("mode", ["auto", "shadow"])
@pytest.mark.parametrize("prompt", ["Route it.", lambda call: "Route the picture."])
@pytest.mark.parametrize(
    "argument", [Form(scan=IMAGE), Loose(scan=IMAGE), Letter([IMAGE]), {"a": (IMAGE, IMAGE)}]
)
def test_a_file_inside_an_argument(server, caplog, argument, prompt, mode):
    router(model="ollama:test", prompt=prompt, mode=mode)(argument)
    assert len(json.dumps(records()[0]["input"])) < 400
    assert (server.requests[0].body["messages"][1]["images"], caplog.text) == ([BASE64], "")


def test_an_excluded_file_is_sent_only_if_a_hook_asks(server):
    router(exclude="text")(IMAGE)
    router(exclude="text", llm=lambda call: call.ask("Route it.", str, files=[call.args["text"]]))(
        IMAGE
    )
    assert [BASE64 in json.dumps(request.body) for request in server.requests] == [False, True]


def test_pydantic_ai_gets_it_as_binary_content():
    seen = []

    def reply(messages, info):
        seen.append(messages[0].parts[-1].content[0])
        return ModelResponse([TextPart('{"value": "billing"}')])

    assert router(model=FunctionModel(reply), deadline=60)(PDF).source == "llm"
    assert (seen[0].data, seen[0].media_type) == (DATA, "application/pdf")


@pytest.mark.parametrize(
    ("model", "file"), [("ollama:a", PDF), ("anthropic:a", ew.File(DATA, "image/tiff"))]
)
def test_a_type_that_the_provider_does_not_take_is_not_sent(server, model, file):
    outcome = router(model=model)(file)
    assert (outcome.reason, server.requests, file.media_type in outcome.detail) == (
        "misconfigured",
        [],
        True,
    )


def test_what_cannot_be_a_file():
    with pytest.raises(ValueError, match="20 MB"):
        ew.File(bytes(20 * 2**20 + 1), "image/png")
    with pytest.raises(ValueError, match="text as a str"):
        ew.File(DATA, "text/csv")
    with pytest.raises(TypeError, match="read_bytes"):
        ew.File("scan.pdf", "application/pdf")
    assert pickle.loads(pickle.dumps(PDF)) == PDF


class Order:
    def __repr__(self):
        return "<Order 7>"


@pytest.mark.parametrize(
    ("argument", "warning"),
    [
        (DATA, "ew.File"),
        ({"pages": [DATA]}, "ew.File"),
        (Order(), "repr"),
        ([io.BytesIO(DATA)], "repr"),
        ([b"plain text", datetime.date(2026, 1, 1), Letter([1.5])], None),
    ],
    ids=range(5),
)
def test_what_the_model_cannot_read_is_warned_of_once(server, caplog, argument, warning):
    for _ in range(2):
        router()(argument)
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


@pytest.mark.parametrize("provider", WIRES)
def test_a_file_that_an_error_quotes_stays_out_of_the_log(server, caplog, provider):
    server.replies(lambda request: error(422, str(request.body["messages"][-1])))
    assert router(model=f"{provider}:test")(PDF).reason == "misconfigured"
    assert BASE64[:40] not in f"{records()} {caplog.text}"
