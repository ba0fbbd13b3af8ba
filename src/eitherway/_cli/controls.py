"""`mode`, `pause`, `resume` and `price`: what running processes are told through the store."""

import math
import shlex
from functools import partial
from typing import Annotated, Any

import typer

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import MODES, Mode, checked_mode
from eitherway._base.wording import percent
from eitherway._cli import options, store, terminal
from eitherway._cli.options import OneName
from eitherway._cli.terminal import AsJson
from eitherway._reports import rollouts
from eitherway._reports.repricing import change_price
from eitherway._store import controls, tags
from eitherway._store.controls import Controls, Pause, Rollout
from eitherway._store.live.last_seen import change_controls
from eitherway._store.prices import Price, read_prices

Force = Annotated[
    bool, typer.Option("--force", help="Even for a decision or a tag that is not in the log yet.")
]
Tags = Annotated[
    list[str] | None,
    typer.Option(
        "--tag", metavar="KEY=VALUE", help="Only calls with this tag. Given twice, with both."
    ),
]


def mode(
    decision: OneName,
    new: Annotated[str | None, typer.Argument(help=f"One of {', '.join(MODES)}.")] = None,
    share: Annotated[
        str | None, typer.Option(help="Roll the mode out to this share of the calls, such as 10%.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="TAG", help="The tag that picks them, such as user_id.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Use the decorator's mode.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show or change a decision's stored mode. Running processes follow in a second or two."""
    if new and clear:
        raise Problem("Give a mode or --clear, not both.")
    try:
        chosen = checked_mode(new) if new else None
    except ValueError as error:
        raise Problem(str(error)) from None
    before = _stored(decision)
    if share is not None or by is not None:
        _roll_out(decision, chosen, share, by, force=force)
    elif chosen or clear:
        if not (force or (clear and before != controls.NONE)):
            store.require_known(decision)
        change_controls(store.location(), lambda sql: controls.set_mode(sql, decision, chosen))
    elif unknown := store.unknown_decision(decision):
        terminal.print_error(f"Note: {unknown}")
    stored = _stored(decision)
    _note_if_ended(before.rollout, stored.rollout)
    if forced := settings.current().mode:
        terminal.print_error(f"Note: EITHERWAY_MODE is {forced} here, and overrides a stored mode.")
    for warning in store.read(lambda sql: rollouts.bypasses(sql, decision, stored), []):
        terminal.print_error(f"Warning: {warning}")
    if as_json:
        return terminal.print_json(_as_json(decision, stored))
    if rollout := stored.rollout:
        terminal.say(
            f"{decision}: {rollout.mode} for {percent(rollout.share)} of calls by {rollout.tag}, "
            f"and {stored.mode or 'the mode in the decorator'} for the rest"
        )
    else:
        terminal.say(f"{decision}: {stored.mode or 'no stored mode, so the decorator decides'}")
    return _say_pauses(decision, stored.pauses)


def pause(
    decision: OneName, tag: Tags = None, force: Force = False, as_json: AsJson = False
) -> None:
    """Stop a decision's calls to models, whatever its code or mode says. Its rule answers."""
    wanted = tags.parse(tag or [])
    if not force:
        store.require_known(decision, tags=wanted)
    change_controls(store.location(), lambda sql: controls.pause(sql, decision, wanted))
    _report_pauses(decision, as_json)


def resume(
    decision: OneName, tag: Tags = None, force: Force = False, as_json: AsJson = False
) -> None:
    """End a pause. Without --tag, that of the whole decision, or if it has none, all its others."""
    wanted, pauses = tags.parse(tag or []), _stored(decision).pauses
    ending = [wanted] if wanted in pauses else [] if wanted else pauses
    if not (ending or force):
        store.require_known(decision, tags=wanted)
    if pauses and not ending:
        terminal.print_error(f"Note: {decision!r} has no pause for just {tags.shown(wanted)}.")
    for one in ending:
        change_controls(store.location(), partial(controls.resume, decision=decision, tags=one))
    _report_pauses(decision, as_json)


def _roll_out(
    decision: str, mode: Mode | None, share: str | None, by: str | None, *, force: bool
) -> None:
    old = _stored(decision).rollout
    tag = by or (old.tag if old else None)
    if not (mode and share and tag):
        raise Problem(
            "A roll-out needs a mode, a share and a tag, as in: "
            f"eitherway mode {shlex.quote(decision)} auto --share 10% --by user_id"
        )
    fraction = options.share("--share", share, ends=True)
    if fraction == 1 and "%" not in share:
        raise Problem(f"--share {share} is ambiguous. Write 1% or 100%.")
    if not force:
        store.require_known(decision, tag_key=by)
    change_controls(
        store.location(), lambda sql: controls.roll_out(sql, decision, mode, fraction, tag)
    )


def _note_if_ended(old: Rollout | None, new: Rollout | None) -> None:
    if old and not (new and (new.mode, new.tag) == (old.mode, old.tag)):
        terminal.print_error(
            f"Note: this ends the roll-out of {old.mode} for {percent(old.share)} of calls "
            f"by {old.tag}."
        )


def _stored(decision: str) -> Controls:
    return store.read(controls.read, {}).get(decision, controls.NONE)


def _as_json(decision: str, stored: Controls) -> dict[str, Any]:
    shown: dict[str, Any] = {"decision": decision, "mode": stored.mode}
    if rollout := stored.rollout:
        shown["rollout"] = {"mode": rollout.mode, "share": rollout.share, "by": rollout.tag}
    return shown | ({"pauses": stored.pauses} if stored.pauses else {})


def _report_pauses(decision: str, as_json: bool) -> None:
    pauses = _stored(decision).pauses
    if as_json:
        terminal.print_json({"decision": decision, "pauses": pauses})
    elif pauses:
        _say_pauses(decision, pauses)
    else:
        terminal.say(f"{decision}: not paused")


def _say_pauses(decision: str, pauses: tuple[Pause, ...]) -> None:
    for one in pauses:
        flags = [part for key, value in one.items() for part in ("--tag", f"{key}={value}")]
        command = shlex.join(["eitherway", "resume", decision, *flags])
        terminal.say(
            f"{decision}: paused for {tags.shown(one) or 'all calls'}. To end it: {command}"
        )


_RATES = dict(zip(Price._fields, ("in", "out", "read from a cache", "written to one"), strict=True))


def _cache_rate(verb: str) -> Any:
    about = f"The same, for input {verb} a prompt cache."
    return typer.Option(min=0, help=about, show_default="its listed share of --input, or all")


def price(
    model: Annotated[str | None, typer.Argument(help="As in the log: provider:name.")] = None,
    usd_in: Annotated[
        float | None, typer.Option("--input", min=0, help="US dollars per million input tokens.")
    ] = None,
    usd_out: Annotated[
        float | None, typer.Option("--output", min=0, help="US dollars per million output tokens.")
    ] = None,
    cache_read: Annotated[float | None, _cache_rate("read from")] = None,
    cache_write: Annotated[float | None, _cache_rate("written to")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to the listed price.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or set your own prices. A price also applies to past records, and to running budgets."""
    new = None
    if given := [rate for rate in (usd_in, usd_out, cache_read, cache_write) if rate is not None]:
        if usd_in is None or usd_out is None or clear or not math.isfinite(sum(given)):
            raise Problem("Give a number for both --input and --output, or else --clear.")
        new = Price(usd_in, usd_out, cache_read, cache_write)
    if new or clear:
        if not model or ":" not in model:
            raise Problem("Name the model as the log does, such as openai:gpt-6-luna.")
        store.change(lambda sql: change_price(sql, model, new))
    prices = {
        name: {kind: rate for kind, rate in found._asdict().items() if rate is not None}
        for name, found in sorted(store.read(read_prices, {}).items())
        if model in (None, name)
    }
    if as_json:
        return terminal.print_json(prices)
    for name, rates in prices.items():
        listed = (f"${rate:g} {_RATES[kind]}" for kind, rate in rates.items())
        terminal.say(f"{name}: {', '.join(listed)}, per million tokens")
    return None if prices else terminal.say("No price of your own, so listed prices apply.")
