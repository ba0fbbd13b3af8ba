"""`calibrate`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import counted, dollars, duration, percent, share
from eitherway._cli import options, store, terminal
from eitherway._cli.options import MaxDisagreement, OneName, Since, moment
from eitherway._cli.terminal import AsJson
from eitherway._reports import calibration
from eitherway._reports.calibration import Calibration, Level, ScoredCall, scored_calls
from eitherway._statistics.standing import USUAL_AUDIT
from eitherway._statistics.thresholds import min_sample_size
from eitherway._store.prices import read_prices

_TABLE_ROWS = 10


def calibrate(
    decision: OneName,
    max_disagreement: MaxDisagreement,
    rules: Annotated[
        list[str] | None,
        typer.Option("--rule", help="Only this rule, where scores have different scales."),
    ] = None,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Find the lowest score at which a rule may skip the model. It changes nothing."""
    limit = options.share("--max-disagreement", max_disagreement)
    logged = _load_scored_calls(decision, rules or [], moment(since) if since else 0)
    found = calibration.calibrate(logged, limit, store.read(read_prices, {}))
    advice = list(_advice(found))
    if as_json:
        threshold = found.chosen and found.chosen.threshold
        about = {"decision": decision, "threshold": threshold, "advice": " ".join(advice)}
        return terminal.print_json(about | asdict(found))
    if found.curve:
        _show_curve(decision, found)
    for line in (*advice, *_left_out(found)):
        terminal.say(line)
    return None


def _load_scored_calls(decision: str, rules: list[str], since: float) -> list[ScoredCall]:
    store.require_records(decision)
    logged: list[ScoredCall] = store.read(lambda sql: scored_calls(sql, decision, since), [])
    if not logged:
        raise Problem(
            f"No call of {decision!r} {'since then ' if since else ''}has a score. Have the rule "
            "give one, as in ew.unsure(value, score=0.8), with higher meaning surer."
        )
    names = sorted({call.rule for call in logged})
    if (rule := next((rule for rule in rules if rule not in names), None)) is not None:
        raise Problem(f"No rule named {rule!r} gave a score. {suggest(rule, names)}")
    return [call for call in logged if call.rule in rules] if rules else logged


def _show_curve(decision: str, found: Calibration) -> None:
    title = f"{decision}: {counted(found.calls, 'call')} with a score"
    headers = ("Score from", "Calls skipped", "Differed", "Money saved", "Waiting saved", "")
    shown = terminal.table(*headers, title=title)
    spaced = found.curve[:: -max(1, len(found.curve) // _TABLE_ROWS)]
    for level in (level for level in found.curve if level in spaced or level == found.chosen):
        shown.add_row(
            repr(level.threshold),
            share(level.skipped / found.calls),
            f"{share(level.differed / level.compared)} of {level.compared:,}",
            dollars(level.dollars_saved),
            duration(level.seconds_saved),
            "lowest safe" if level == found.chosen else "",
            style="bold" if level == found.chosen else None,
        )
    terminal.print_table(shown, figures_from=0)


def _advice(found: Calibration) -> Iterator[str]:
    limit, needed = percent(found.max_disagreement), min_sample_size(found.max_disagreement)
    if found.chosen:
        yield from _promise(found, found.chosen)
    elif found.sample < needed:
        yield (
            f"There are too few unbiased comparisons: {found.sample:,}, where {limit} needs at "
            f"least {needed:,}, and usually ten times that. Shadow mode compares every call."
        )
    else:
        yield (
            f"No threshold can be shown to keep within {limit} on these {found.sample:,} "
            "comparisons. Gather more, allow more disagreement, or improve the score."
        )


def _promise(found: Calibration, level: Level) -> Iterator[str]:
    skipped = level.skipped / found.calls
    yield (
        f"Be sure where score >= {level.threshold!r}. With 95% confidence, at most "
        f"{percent(found.max_disagreement)} of those answers differ from the answers of "
        f"{found.model or 'the model'}, on traffic like this."
    )
    yield (
        f"That skips {share(skipped)} of the {found.calls:,} calls with a score, or "
        f"{share(skipped * (1 - USUAL_AUDIT))} after auditing {percent(USUAL_AUDIT)} of them. "
        f"The current rules skipped {share(found.skipped_now / found.calls)}."
    )
    money = "" if level.dollars_saved is None else f"{dollars(level.dollars_saved)} and "
    yield (
        f"Compared with always asking, and before audits, it would have saved {money}"
        f"{duration(level.seconds_saved)} of waiting. Nothing was changed."
    )


def _left_out(found: Calibration) -> Iterator[str]:
    for comparisons, why in (
        (found.outdated, "of an earlier version, prompt or rule, or of another model"),
        (found.biased, "made while sure calls were never checked; set audit= or use shadow mode"),
        (found.thinned, "at random, so that each call had the same chance as an audited one"),
    ):
        if comparisons:
            yield f"Left out: {counted(comparisons, 'comparison')} {why}."
