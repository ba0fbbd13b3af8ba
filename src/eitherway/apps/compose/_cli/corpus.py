"""`search`, `harvest` and `eval`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway.apps.compose import _api, _evaluation
from eitherway.apps.compose._cli.options import AsJson, Engine, Intent
from eitherway.apps.compose._corpus import harvest as harvesting
from eitherway.apps.compose._corpus.entries import Kind
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.plugin import say, say_json

_MAX_BAR_WIDTH = 40


def search(
    intent: Intent,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    limit: int = 10,
    as_json: AsJson = False,
) -> None:
    """Show how corpus entries score for a request, and why."""
    hits = _api.search(intent, kind=kind, limit=limit)
    if as_json:
        say_json(hits)
        return
    for hit in hits:
        say(f"{hit['score']:>5}  {hit['id']} ({hit['kind']})", f"       {'; '.join(hit['earned'])}")
    say(f"A match needs {STRONG_MATCH_THRESHOLD}." if hits else "Nothing mentions those words.")


def harvest(
    folder: Annotated[Path, typer.Argument(help="A folder of chunks and compositions as JSON.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check the files.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail and add nothing on any error or warning.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a folder's valid chunks to the corpus, and report the others."""
    report = harvesting.harvest(folder, dry_run=dry_run, strict=strict)
    valid = [finding.id for finding in report.findings if not finding.errors]
    faulty = [finding for finding in report.findings if finding.errors or finding.warnings]
    if as_json:
        faults = [*map(dataclasses.asdict, faulty)]
        say_json(
            {"valid": valid, "faults": faults, "removed": report.removed, "written": report.written}
        )
    else:
        for finding in faulty:
            where = f"{finding.file} ({finding.id})" if finding.id else finding.file
            say(*(f"Refused {where}: {error}" for error in finding.errors))
            say(*(f"Warning for {where}: {warning}" for warning in finding.warnings))
        if report.written and report.removed:
            say(f"Removed from the corpus: {', '.join(report.removed)}")
        why_not = "another folder's entries would break"
        if dry_run or strict:
            why_not = "this is a dry run" if dry_run else "--strict allows no error or warning"
        done = "They are in the corpus." if report.written else f"Nothing was changed: {why_not}."
        say(f"Valid: {len(valid):,} of {len(report.findings):,}. {done}")
    if strict and faulty:
        raise typer.Exit(1)


def evaluate(
    engine: Engine = None,
    baseline: Annotated[
        Path | None, typer.Option(help="An earlier --json report to compare with.")
    ] = None,
    intents: Annotated[Path | None, typer.Option(help="JSON Lines: intent, expected.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Of --intents, such as cp1251.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure an engine on labelled requests, and fail on a regression."""
    engine = engine or "zettel"
    before = _evaluation.read_baseline(baseline, engine)
    cases = _evaluation.read_cases(intents or _evaluation.HELD_OUT, encoding)
    report = _evaluation.evaluate(cases, engine)
    if as_json:
        say_json(report)
    else:
        _print_report(report)
    if failures := list(_evaluation.regressions(report, before)):
        print(f"Regression: {' '.join(failures)}", file=sys.stderr)
        raise typer.Exit(1)


def _print_report(report: dict[str, Any]) -> None:
    def share(figure: str) -> str:
        return "none" if report[figure] is None else f"{report[figure]:.1%}"

    latency, histogram = report["latency_ms"], report["score_histogram"]
    say(
        f"Right match: {share('right_match_rate')} of {report['in_corpus']} requests for something "
        f"in the corpus ({report['other_matches']} matched something else)",
        f"Wrong match: {share('wrong_match_rate')} of {report['out_of_corpus']} other requests",
        f"Valid: {share('validity')} of the UIs made, {report['drafts']} drafts included",
        f"Time: {latency['median']} ms median, {latency['p95']} ms at the 95th percentile",
        "",
        *(f"{count:>5}  {label}" for label, count in report["labels"].items()),
        "",
        "Best score",
    )
    for low, count in histogram.items():
        bar = "█" * round(_MAX_BAR_WIDTH * count / max(1, *histogram.values()))
        say(f"{low:>4}+ {count:>5} {bar}")
