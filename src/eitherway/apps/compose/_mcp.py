"""The MCP server's tools."""

import functools
import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents

from eitherway.apps.compose import _api, _issues, _serving
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import Kind
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._corpus.markers import labels_of
from eitherway.apps.compose._corpus.plans import did_you_mean
from eitherway.apps.compose._engines.synthesis import describe_entries
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem

P = ParamSpec("P")

MIME_TYPE = "application/a2ui+json"
_PLAN = '{"page": ID, "labels": {"title": TEXT}, "slots": {SLOT: [{"chunk": ID, "labels": {}}]}}'

server = MCPServer(
    "eitherway-compose",
    version=version("eitherway"),
    log_level="WARNING",
    instructions="Makes user interfaces as A2UI v0.9 messages. Start with generate_ui. If it gives "
    "candidates and no UI, choose among them and pass your own plan to compose_from_chunks.",
)


def _tool(function: Callable[P, CallToolResult]) -> Callable[P, CallToolResult]:
    """Registers a tool. Errors become `ToolError`, as the SDK hides any other exception's text."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> CallToolResult:
        try:
            return function(*args, **kwargs)
        except (Problem, OSError) as error:
            raise ToolError(str(error)) from None

    return server.tool()(wrapper)


@_tool
def generate_ui(
    intent: str, engine: str = "zettel", conversation_id: str | None = None
) -> CallToolResult:
    """Make a UI for a request in plain English.

    The engine zettel returns a ready-made screen when one fits, chunk-zettel a single part, and
    otherwise both assemble parts. free-form has a model write the components, which is slow.
    """
    return _as_ui(_api.generate(intent, engine=engine, conversation_id=conversation_id))


@_tool
def compose_from_chunks(intent: str, plan: dict[str, Any] | None = None) -> CallToolResult:
    """Assemble a UI from the corpus's chunks, by your own plan or else by the server's model.

    A plan is {"page": ID, "labels": {}, "slots": {SLOT: [{"chunk": ID, "labels": {NAME: TEXT}}]}}.
    get_chunk shows a page's slots and a chunk's labels.
    """
    return _as_ui(_api.generate(intent, engine="chunk-zettel", plan=plan))


@_tool
def refine_composition(
    state_id: str, intent: str, plan: dict[str, Any] | None = None
) -> CallToolResult:
    """Change a UI that was made before. Only the updates come back.

    With no model on the server, edit the plan from get_state and pass it whole.
    """
    return _as_ui(_serving.refine(state_id, intent, plan=plan))


@_tool
def get_state(state_id: str) -> CallToolResult:
    """A UI as it stands: its plan, its turns and all of its messages."""
    state = _serving.dump_state(state_id)
    messages = state.pop("messages")
    return _reply(json.dumps(state), state, _resource(messages))


@_tool
def search_chunks(query: str, kind: Kind | None = None, limit: int = 10) -> CallToolResult:
    """The corpus's pages, panels, blocks and whole compositions that best fit some words."""
    found = {"results": _api.search(query, kind=kind, limit=limit)}
    return _reply(json.dumps(found), found)


@_tool
def get_chunk(id: str) -> CallToolResult:
    """One entry of the corpus, with its slots and the labels that a plan may reword."""
    entries = current_library().entries
    if id not in entries:
        raise Problem(f"There is no chunk {id[:80]!r}. {did_you_mean(id, entries)}")
    chunk = entries[id].model_dump(mode="json", exclude_none=True)
    chunk["labels"] = labels_of(entries[id])
    return _reply(json.dumps(chunk), chunk)


@_tool
def validate_ui(messages: list[dict[str, Any]]) -> CallToolResult:
    """Check A2UI v0.9 messages: schema, graph, bindings, anti-patterns and URLs."""
    errors = _api.validate(messages)
    verdict = {"valid": not errors, "errors": errors}
    return _reply(json.dumps(verdict), verdict)


@_tool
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
    if result["candidates"] and not result["plan"]:
        entries = current_library().entries
        offered = (entries[hit["id"]] for hit in result["candidates"] if hit["id"] in entries)
        lines.append(f"No UI was made. You can pass a plan, {_PLAN}, from these.")
        lines.append(describe_entries(offered))
    rest = {key: value for key, value in result.items() if key != "messages"}
    resources = [_resource(result["messages"])] if result["messages"] else []
    return _reply("\n".join(lines), rest, *resources)


def _resource(messages: list[Json]) -> EmbeddedResource:
    body = next(value for key, value in messages[0].items() if key != "version")
    uri = f"a2ui://surface/{body['surfaceId']}"
    contents = TextResourceContents(uri=uri, mime_type=MIME_TYPE, text=json.dumps(messages))
    return EmbeddedResource(type="resource", resource=contents)


def _reply(summary: str, data: Json, *resources: EmbeddedResource) -> CallToolResult:
    text = TextContent(type="text", text=summary)
    return CallToolResult(content=[text, *resources], structured_content=data)
