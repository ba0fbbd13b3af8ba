"""`generate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway.apps.compose import _api, _serving
from eitherway.apps.compose._a2ui.versions import DEFAULT
from eitherway.apps.compose._cli.options import AsJson, Engine, Intent, read_json
from eitherway.apps.compose._serving import Result, describe
from eitherway.plugin import Problem, say, say_json

_CANDIDATES_SHOWN = 8


def generate(
    intent: Intent,
    engine: Engine = None,
    plan: Annotated[Path | None, typer.Option(help="A JSON file with a plan of your own.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write the UI here as a web page.")] = None,
    deadline: Annotated[float | None, typer.Option(help="Seconds to wait for the model.")] = None,
    a2ui: Annotated[str, typer.Option(help="The version to write: 0.9, 0.9.1 or 1.0.")] = DEFAULT,
    build: Annotated[
        bool, typer.Option("--no-match", help="Build it even if a screen matches.")
    ] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Add the UI or its draft to your corpus.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a UI for a request."""
    if html and not html.parent.is_dir():  # Fail before paying for a model call.
        raise Problem(f"There is no folder {html.parent} to write {html.name} in.")
    user_plan: Any = plan and read_json(plan)
    result = _api.generate(
        intent, engine=engine, plan=user_plan, deadline=deadline, a2ui=a2ui, match=not build
    )
    if html and (page := _serving.html_of(result, result["turns"][-1]["intent"])):
        html.write_text(page, encoding="utf-8")
    elif html:
        print(f"Note: no UI was made, so {html.name} was not written.", file=sys.stderr)
    if as_json:
        say_json(result)
    else:
        _print_result(result, html)
    if keep:
        kept = _api.keep(intent, result["plan"] or result["draft_plan"])
        print(f"Kept as {kept}: this request now matches it.", file=sys.stderr)


def _print_result(result: Result, html: Path | None) -> None:
    matched = f": {result['match']}, with a score of {result['score']:g}" if result["match"] else ""
    say(f"{result['strategy']}{matched}")
    if result["detail"] and not result["messages"]:
        say(result["detail"])
    if result["draft"]:
        guess = ", and mostly guesswork" if result["is_guess"] else ""
        say(f"A draft, built from the words of the request{guess}:")
    if plan := result["plan"] or result["draft_plan"]:
        say(f"  page: {plan['page']}")
        for slot, placements in plan["slots"].items():
            say(f"  {slot}: {', '.join(map(describe, placements))}")
    if result["missing"]:
        say(f"Missing: {', '.join(result['missing'])}")
    if result["nearest"]:
        say(f"The nearest screens: {', '.join(result['nearest'])}")
    if result["messages"] or result["draft"]:
        say(f"Wrote {html}." if html else "--json gives its A2UI messages, and --html a web page.")
        return
    if nearest := [hit for hit in result["candidates"][:_CANDIDATES_SHOWN] if hit["score"]]:
        say(
            "The nearest chunks:",
            *(f"  {c['score']:>5}  {c['id']}: {c['description']}" for c in nearest),
        )
    elif result["candidates"]:
        say("Nothing in the corpus mentions those words.")
