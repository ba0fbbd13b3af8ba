"""The real command, over stdio, with the official client."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from eitherway.apps.compose import _issues
from tests.support.a2ui import host_script
from tests.support.compose import UNUSUAL, assembly, edit, located


def converse(talk):
    async def connected():
        command = ["-m", "eitherway", "compose", "mcp"]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Client(server) as client:
            await talk(client, lambda tool, **arguments: client.call_tool(tool, arguments))

    asyncio.run(connected())


def ui_in(result):
    summary, embedded = result.content
    assert embedded.resource.mime_type == "application/a2ui+json"
    return summary.text, json.loads(embedded.resource.text)


def test_an_agent_does_it_all_with_no_model():
    async def talk(client, call):
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            *("generate_ui", "compose_from_chunks", "refine_composition", "get_state"),
            *("search_chunks", "get_chunk", "validate_ui", "report_issue"),
            *("edit_ui", "undo_edit", "keep_ui"),
        }
        assert "composition-match" in ui_in(await call("generate_ui", intent="login"))[0]
        offer, draft = ui_in(await call("compose_from_chunks", intent=UNUSUAL, a2ui="1.0"))
        assert all(words in offer for words in ("fragment-candidates", "Slots: main", "A draft"))
        assert draft[0]["version"] == "v1.0"
        table = (await call("get_chunk", id="table")).structured_content
        assert table["spec"]["fields"][0] == {"label": "Name"}
        assert "fields" in table["spec_schema"]["properties"]
        found = await call("search_chunks", query="comments", kind="panel")
        assert found.structured_content["results"][0]["id"] == "comment-thread"
        assert (
            "button" in (await call("get_chunk", id="comment-thread")).structured_content["labels"]
        )

        plan = {"page": "stack-page", "slots": {"main": ["comment-thread"]}}
        made = await call("compose_from_chunks", intent=UNUSUAL, plan=plan)
        (summary, first), state_id = ui_in(made), made.structured_content["state_id"]
        assert ("chunk-planned" in summary, state_id in summary) == (True, True)
        plan["slots"]["main"] = ["text-section"]
        _, updates = ui_in(
            await call("refine_composition", state_id=state_id, intent="Swap", plan=plan)
        )
        assert (await call("validate_ui", messages=first + updates)).structured_content["valid"]
        assert not (await call("validate_ui", messages=updates)).structured_content["valid"]
        assert "text-section" in ui_in(await call("get_state", state_id=state_id))[0]
        await call("report_issue", title="No recipe chunk", type="training-gap", state_id=state_id)

        state_id = (await call("generate_ui", intent="contact")).structured_content["state_id"]
        for label in ("Fax", "Telex"):
            await call("edit_ui", state_id=state_id, edits=[{"action": "add", "label": label}])
        await call("undo_edit", state_id=state_id)
        parts = (await call("get_state", state_id=state_id)).structured_content["parts"]
        assert parts["contact-form"]["fields"][-1] == {"label": "Fax", "key": "fax"}
        kept = (await call("keep_ui", state_id=state_id, name="Press")).structured_content["id"]
        assert (await call("generate_ui", intent="contact")).structured_content["match"] == kept

        for tool, arguments, complaint in [
            ("get_state", {"state_id": "old"}, "Compose again"),
            ("generate_ui", {"intent": ""}, "is empty"),
            ("get_chunk", {"id": "signin-form"}, "Did you mean sign-in-form"),
            ("compose_from_chunks", {"intent": "x", "plan": plan | {"page": "x"}}, "no page 'x'"),
            ("report_issue", {"title": "x", "severity": "high"}, "'nit', 'drift' or 'blocker'"),
        ]:
            refused = await call(tool, **arguments)
            assert (refused.is_error, complaint in refused.content[0].text) == (True, True)

    converse(talk)
    assert [(one["reporter"], one["type"]) for one in _issues.read_all()[0]] == [
        ("llm", "training-gap")
    ]


def test_the_server_s_model_composes_and_refines(server):
    server.replies(assembly(), located("footer"), edit("append", "footer", "pagination"))

    async def talk(_, call):
        made = await call("generate_ui", intent=UNUSUAL, engine="chunk-zettel")
        state_id = made.structured_content["state_id"]
        refined = await call("refine_composition", state_id=state_id, intent="Add paging")
        assert [ui_in(one)[0].split()[1] for one in (made, refined)] == [
            *("chunk-synthesized", "chunk-iterated")
        ]

    converse(talk)


def test_a_host_draws_a_draft_as_an_mcp_app(page, markup):
    got = {}

    async def talk(client, call):
        got["tools"] = {tool.name: tool for tool in (await client.list_tools()).tools}
        uri = got["tools"]["generate_ui"].meta["ui"]["resourceUri"]
        (got["view"],) = (await client.read_resource(uri)).contents
        got["result"] = await call(
            "generate_ui", intent=f"a pet form with `{markup[:60]}` and a map"
        )

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        pool.submit(converse, talk).result()
    writers = {name for name, tool in got["tools"].items() if not tool.annotations.read_only_hint}
    assert writers == {"refine_composition", "report_issue", "edit_ui", "undo_edit", "keep_ui"}
    view = got["view"]
    assert (str(view.uri)[:5], view.mime_type) == ("ui://", "text/html;profile=mcp-app")
    page.add_script_tag(content=host_script("mcp_app_host.js"))
    result = got["result"].model_dump(mode="json", by_alias=True, exclude_none=True)
    page.evaluate("([html, result]) => show(html, result)", [view.text, result])
    app = page.frame_locator("iframe")
    assert app.get_by_role("note").inner_text().endswith("It may lack: Map.")
    assert markup[:60] in app.locator("main").inner_text()
    page.wait_for_function("document.querySelector('iframe').height > 200")
