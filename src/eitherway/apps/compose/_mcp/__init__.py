"""The MCP server's tools, and the MCP App that draws their results."""

import functools
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.apps import Apps
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    CallToolResult,
    EmbeddedResource,
    TextContent,
    TextResourceContents,
    ToolAnnotations,
)

from eitherway.apps.compose import _api, _issues, _memory, _serving
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._a2ui.versions import DEFAULT, Version
from eitherway.apps.compose._corpus.entries import BuiltEntry, Kind, Spec
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import did_you_mean
from eitherway.apps.compose._editing.parts import parts_of
from eitherway.apps.compose._editing.typed import Edit
from eitherway.apps.compose._engines.candidates import describe_entries
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem

Tool = Callable[..., CallToolResult]

MIME_TYPE = "application/a2ui+json"
_PLAN = '{"page": ID, "labels": {"title": TEXT}, "slots": {SLOT: [{"chunk": ID, "labels": {}}]}}'

_VIEW = "ui://eitherway-compose/view.html"


def _view() -> Apps:
    here, apps = Path(__file__).parent, Apps()
    style = (here.parent / "_a2ui/surface.css").read_text(encoding="utf-8")
    page = (here / "view.html").read_text(encoding="utf-8").replace("/* surface.css */", style)
    apps.add_html_resource(_VIEW, page, name="view", title="The composed UI", prefers_border=True)
    return apps


server = MCPServer(
    "eitherway-compose",
    version=version("eitherway"),
    log_level="WARNING",
    extensions=[_view()],
    instructions="Makes user interfaces as A2UI messages. Start with generate_ui. If it gives a "
    "draft or only candidates, pass the draft's plan, or your own, to compose_from_chunks.",
)


def _tool(
    *, draws: bool = False, asks_a_model: bool = False, writes: bool = False
) -> Callable[[Tool], Tool]:
    """Registers a tool. Errors become `ToolError`, as the SDK hides any other exception's text."""
    hints = ToolAnnotations(
        read_only_hint=not writes,
        destructive_hint=False,
        idempotent_hint=not (writes or asks_a_model),
        open_world_hint=asks_a_model,
    )

    def register(function: Tool) -> Tool:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> CallToolResult:
            try:
                return function(*args, **kwargs)
            except (Problem, OSError) as error:
                raise ToolError(str(error)) from None

        title = function.__name__.replace("_", " ").capitalize().replace(" ui", " UI")
        meta = {"ui": {"resourceUri": _VIEW}} if draws else None
        return server.tool(title=title, annotations=hints, meta=meta)(wrapper)

    return register


@_tool(draws=True, asks_a_model=True)
def generate_ui(
    intent: str, engine: str = "zettel", conversation_id: str | None = None, a2ui: Version = DEFAULT
) -> CallToolResult:
    """Make a UI for a request in plain English.

    The engine zettel returns a ready-made screen when one fits, chunk-zettel a single part, and
    otherwise both assemble parts. free-form has a model write the components, which is slow.
    """
    return _as_ui(_api.generate(intent, engine=engine, conversation_id=conversation_id, a2ui=a2ui))


@_tool(draws=True, asks_a_model=True)
def compose_from_chunks(
    intent: str, plan: dict[str, Any] | None = None, a2ui: Version = DEFAULT
) -> CallToolResult:
    """Assemble a UI from the corpus's chunks, by your own plan or else by the server's model.

    A plan is {"page": ID, "labels": {}, "slots": {SLOT: [{"chunk": ID, "labels": {NAME: TEXT}}]}}.
    A form, table, list, cards, figures, chart, detail, board, tabs, steps, dialog, player or
    navigation takes your own fields: {"chunk": "form", "spec": {"fields": ["Name", "Phone"]}}.
    get_chunk shows a page's slots, a chunk's labels and the whole of a spec.
    """
    return _as_ui(_api.generate(intent, engine="chunk-zettel", plan=plan, a2ui=a2ui))


@_tool(draws=True, asks_a_model=True, writes=True)
def refine_composition(
    state_id: str, intent: str, plan: dict[str, Any] | None = None
) -> CallToolResult:
    """Change a UI that was made before. Only the updates come back.

    With no model on the server, use edit_ui, or edit the plan from get_state and pass it whole.
    """
    return _as_ui(_serving.refine(state_id, intent, plan=plan))


@_tool(draws=True, writes=True)
def edit_ui(state_id: str, edits: list[Edit]) -> CallToolResult:
    """Add, rename, retype, move or remove a UI's fields, options, buttons or title, with no model.

    All of the edits are made, or none. get_state lists the parts and their labels.
    """
    return _as_ui(_serving.edit(state_id, *(one.model_dump() for one in edits)))


@_tool(draws=True, writes=True)
def undo_edit(state_id: str) -> CallToolResult:
    """Take back a UI's latest edit or refinement. Only the updates come back."""
    return _as_ui(_serving.undo(state_id))


@_tool(writes=True)
def keep_ui(state_id: str, name: str = "") -> CallToolResult:
    """Keep a UI as it stands, so that its request gives it at once from now on."""
    state = _memory.get_state(state_id)
    kept = _api.keep(state.request, state.plan.model_dump(), name=name)
    return _reply(f"Kept as {kept}.", {"id": kept})


@_tool(draws=True)
def get_state(state_id: str) -> CallToolResult:
    """A UI as it stands: its plan, its parts, its turns and all of its messages."""
    state = _serving.dump_state(state_id)
    messages = state.pop("messages")
    held = _memory.get_state(state_id)
    parts = parts_of(held.plan, held.library.entries)
    state["parts"] = {p.name: p.spec.model_dump(mode="json", exclude_defaults=True) for p in parts}
    html = as_html(held.surface, "", whole_page=False)
    return _reply(json.dumps(state), state, _resource(messages), html=html)


@_tool()
def search_chunks(query: str, kind: Kind | None = None, limit: int = 10) -> CallToolResult:
    """The corpus's pages, panels, blocks and whole compositions that best fit some words."""
    found = {"results": _api.search(query, kind=kind, limit=limit)}
    return _reply(json.dumps(found), found)


@_tool()
def get_chunk(id: str) -> CallToolResult:
    """One entry of the corpus, with its slots, the labels that a plan may reword, and its spec."""
    entries = current_library().entries
    if id not in entries:
        raise Problem(f"There is no chunk {id[:80]!r}. {did_you_mean(id, entries)}")
    chunk = entries[id].model_dump(mode="json", exclude_none=True)
    chunk["labels"] = labels_of(entries[id])
    if isinstance(entry := entries[id], BuiltEntry):
        chunk["spec"] = entry.spec.model_dump(mode="json", exclude_defaults=True)
        chunk["spec_schema"] = Spec.model_json_schema()
    return _reply(json.dumps(chunk), chunk)


@_tool()
def validate_ui(messages: list[dict[str, Any]]) -> CallToolResult:
    """Check A2UI 0.9, 0.9.1 or 1.0 messages: schema, graph, bindings, anti-patterns and URLs."""
    errors = _api.validate(messages)
    verdict = {"valid": not errors, "errors": errors}
    return _reply(json.dumps(verdict), verdict)


@_tool(writes=True)
def report_issue(
    title: str,
    body: str = "",
    type: _issues.Type = "bug",
    severity: _issues.Severity = "drift",
    owner: _issues.Owner = "unknown",
    state_id: str | None = None,
    trace: dict[str, Any] | None = None,
) -> CallToolResult:
    """Tell this server's developers of a wrong UI, a missing chunk or a tool that misleads."""
    if state_id:
        trace = (trace or {}) | {"state": _serving.dump_state(state_id)}
    record = _issues.report(
        trace, reporter="llm", title=title, body=body, type=type, severity=severity, owner=owner
    )
    return _reply(f"Reported as {record['id']}.", {"id": record["id"]})


def _as_ui(result: Result) -> CallToolResult:
    lines = [f"strategy: {result['strategy']}"]
    lines += [
        f"{key}: {value}" for key in ("match", "state_id", "detail") if (value := result.get(key))
    ]
    if result["nearest"]:
        lines.append(f"nearest screens, for get_chunk: {', '.join(result['nearest'])}")
    if result["draft"]:
        lines.append(f"draft: {_serving.note_on(result)}")
        lines.append(f"Its plan, to correct and pass on: {json.dumps(result['draft_plan'])}")
    elif result["missing"]:
        lines.append(f"missing: {', '.join(result['missing'])}")
    if result["candidates"] and not result["plan"]:
        entries = current_library().entries
        offered = (entries[hit["id"]] for hit in result["candidates"] if hit["id"] in entries)
        lines.append(f"No finished UI was made. You can pass a plan, {_PLAN}, from these.")
        lines.append(describe_entries(offered))
    rest = {key: value for key, value in result.items() if key != "messages"}
    resources = [_resource(result["messages"])] if result["messages"] else []
    resources += [_resource(result["draft"], "draft")] if result["draft"] else []
    html = _serving.html_of(result, "", whole_page=False)
    return _reply("\n".join(lines), rest, *resources, html=html)


def _resource(messages: list[Json], kind: str = "surface") -> EmbeddedResource:
    body = next(value for key, value in messages[0].items() if key != "version")
    uri = f"a2ui://{kind}/{body['surfaceId']}"
    contents = TextResourceContents(uri=uri, mime_type=MIME_TYPE, text=json.dumps(messages))
    return EmbeddedResource(type="resource", resource=contents)


def _reply(
    summary: str, data: Json, *resources: EmbeddedResource, html: str | None = None
) -> CallToolResult:
    """`html` is for the MCP App. It travels in `_meta`, which a host keeps from its model."""
    content = [TextContent(type="text", text=summary), *resources]
    meta = {"eitherway/html": html} if html else None
    return CallToolResult.model_validate(
        {"content": content, "structuredContent": data, "_meta": meta}
    )
