"""`generate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway.apps.compose import _api, _memory
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._cli.options import AsJson, Engine, Intent, read_json
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem, say, say_json

_CANDIDATES_SHOWN = 8


def generate(
    intent: Intent,
    engine: Engine = None,
    plan: Annotated[Path | None, typer.Option(help="A JSON file with a plan of your own.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write the UI here as a web page.")] = None,
    deadline: Annotated[float | None, typer.Option(help="Seconds to wait for the model.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a UI for a request."""
    if html and not html.parent.is_dir():  # Fail before paying for a model call.
        raise Problem(f"There is no folder {html.parent} to write {html.name} in.")
    user_plan: Any = plan and read_json(plan)
    result = _api.generate(intent, engine=engine, plan=user_plan, deadline=deadline)
    if html and result["messages"]:
        html.write_text(_render_page(result), encoding="utf-8")
    elif html:
        print(f"Note: no UI was made, so {html.name} was not written.", file=sys.stderr)
    if as_json:
        say_json(result)
    else:
        _print_result(result, html)


def _render_page(result: Result) -> str:
    title = result["turns"][-1]["intent"]
    if result["state_id"]:  # Already validated, so skip the validator's slow import.
        return as_html(_memory.get_state(result["state_id"]).surface, title)
    return _api.render_html(result["messages"], title=title)


def _print_result(result: Result, html: Path | None) -> None:
    matched = f": {result['match']}, with a score of {result['score']:g}" if result["match"] else ""
    say(f"{result['strategy']}{matched}")
    if plan := result["plan"]:
        say(f"  page: {plan['page']}")
        for slot, placements in plan["slots"].items():
            say(f"  {slot}: {', '.join(placed['chunk'] for placed in placements)}")
    if result["messages"]:
        say(f"Wrote {html}." if html else "--json gives its A2UI messages, and --html a web page.")
        return
    say(str(result["detail"]))
    if nearest := [hit for hit in result["candidates"][:_CANDIDATES_SHOWN] if hit["score"]]:
        say(
            "The nearest chunks:",
            *(f"  {c['score']:>5}  {c['id']}: {c['description']}" for c in nearest),
        )
    elif result["candidates"]:
        say("Nothing in the corpus mentions those words.")
