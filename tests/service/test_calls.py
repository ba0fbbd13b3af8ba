"""`eitherway serve`, as its callers see it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jsonschema

from tests.support.decisions import records
from tests.support.npm import installed
from tests.support.processes import eitherway, eventually
from tests.support.server import Hangs, error

TOKEN = "0123456789abcdef"
ORDER = {"due": "2026-05-04", "amount": 5}


def test_a_call_its_corrections_and_its_schema(service):
    client = service()
    outcome = client.route("help", tags={"user": 7})
    assert (outcome["value"], outcome["source"], outcome["rule_value"]) == (
        "billing",
        "llm",
        "other",
    )
    status, verdict = client.send("POST", "/decisions/orders.approve", {"args": {"order": ORDER}})
    assert (status, verdict["value"]) == (200, {"approved": True, "flags": ["late"]})
    for kind, value in (("label", "technical"), ("override", "other")):
        path = f"/decisions/route/calls/{outcome['id']}/{kind}"
        assert client.send("PUT", path, {"value": value}) == (204, "")
        assert client.send("PUT", path, {"value": "sales"})[0] == 422
    assert (
        client.send("PUT", f"/decisions/route/calls/{'1' * 32}/label", {"value": "other"})[0] == 404
    )
    assert client.send("PUT", "/decisions/route/calls/7/label", {"value": "other"})[0] == 422
    record = eventually(records)[0]
    assert (record["tags"], record["label"]) == ({"user": 7}, "technical")
    assert record["override"] == {"value": "other"}

    schema = client.send("GET", "/openapi.json")[1]
    assert ("a secret" in str(schema), "scan" in str(schema["paths"])) == (False, False)
    for name, reply in (("RouteOutcome", outcome), ("OrdersApproveOutcome", verdict)):
        jsonschema.validate(reply, schema | {"$ref": f"#/components/schemas/{name}"})
        assert set(schema["components"]["schemas"][name]["required"]) == reply.keys()


def test_a_bad_request_names_its_field_and_a_failed_model_is_still_an_answer(service, server):
    client = service()
    for body, where in [
        ({"args": {"order": ORDER | {"amount": 0}}}, ["args", "order", "amount"]),
        ({"args": {"order": ORDER, "db": "x"}}, ["args", "db"]),
        ({"args": {}}, ["args", "order"]),
        ({"args": {"order": ORDER}, "tag": {}}, ["tag"]),
        ({"args": {"order": ORDER}, "deadline": 0}, ["deadline"]),
        ('{"args": ', []),
    ]:
        status, reply = client.send("POST", "/decisions/orders.approve", body)
        assert (status, reply["detail"][0]["loc"]) == (422, ["body", *where])
    status, reply = client.send("POST", "/decisions/rout", {})
    assert (status, "/decisions/route" in reply["detail"]) == (404, True)
    status, reply = client.send("POST", "/decisions/route", {"args": {"text": "crash"}})
    assert (status, reply["detail"]) == (500, "The rule of 'route' raised LookupError.")
    server.replies(error(401), Hangs())
    assert client.route("help")["reason"] == "misconfigured"
    late = client.route("help", deadline=0.2)
    assert (late["value"], late["reason"], "0.2 s" in late["detail"]) == ("other", "timeout", True)


def test_a_rule_that_blocks_holds_up_no_other_call(service):
    client = service()
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(client.route, "block")
        for text in ("a", "b", "c", "release"):
            client.route(text)
        assert blocked.result()["reason"] == "sure"


def test_with_no_token_only_programs_on_this_machine_may_call(service, decisions):
    client, body = service("--max-body", 100), {"args": {"text": "x"}}
    assert client.send("POST", "/decisions/route", body, Origin="https://a.example")[0] == 403
    assert client.send("POST", "/decisions/route", body, Host="a.example")[0] == 403
    # It is refused on its stated length, though no body ever comes.
    assert client.send("POST", "/decisions/route", Content_Length="101")[0] == 413
    assert client.send("POST", "/decisions/route", iter([b" " * 101]))[0] == 413
    done = eitherway("serve", decisions, "--host", "0.0.0.0")
    assert (done.returncode, "EITHERWAY_SERVE_TOKEN" in done.stderr) == (2, True)


def test_with_a_token_everything_but_healthz_needs_it(service, monkeypatch):
    monkeypatch.setenv("EITHERWAY_SERVE_TOKEN", TOKEN)
    client = service()
    assert client.send("GET", "/healthz") == (200, {"status": "ok"})
    for path, status in (("/metrics", 200), ("/openapi.json", 200), ("/decisions/route", 405)):
        given = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {TOKEN}"}]
        assert [client.send("GET", path, **headers)[0] for headers in given] == [401, 401, status]


CLIENT = """
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const client = createClient<paths>({ baseUrl: "%s" });
const { data } = await client.POST("/decisions/route", { body: { args: { text: "help" } } });
const queue: "billing" | "technical" | "other" = data!.value;
const params = { path: { id: data!.id } };
const label = "/decisions/route/calls/{id}/label";
const stored = await client.PUT(label, { params, body: { value: "other" } });
// @ts-expect-error: the types refuse what the service refuses.
const refused = await client.PUT(label, { params, body: { value: "sales" } });
// @ts-expect-error
const lacking = await client.POST("/decisions/route", { body: { args: {} } });
console.log(queue, ...[stored, refused, lacking].map((one) => `${one.response.status}`));
"""


def test_a_generated_typescript_client_calls_it_from_node(service, tmp_path):
    packages = "openapi-typescript@7", "openapi-fetch@0.14", "typescript@5"
    (tmp_path / "node_modules").symlink_to(installed("openapi-client", *packages) / "node_modules")
    client = service()
    (tmp_path / "openapi.json").write_text(json.dumps(client.send("GET", "/openapi.json")[1]))
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "client.ts").write_text(CLIENT % client.url)
    for command in (
        "node_modules/.bin/openapi-typescript openapi.json -o schema.d.ts",
        "node_modules/.bin/tsc --strict --skipLibCheck --module nodenext --target es2022 client.ts",
        "node client.js",
    ):
        done = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout == "billing 204 422 422\n"
