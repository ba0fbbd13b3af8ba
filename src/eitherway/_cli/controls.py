"""`mode`, `pause` and `resume`: what running processes are told through the store."""

import shlex
from functools import partial
from typing import Annotated, Any

import typer

from eitherway._base import settings
from eitherway._base.labels import MODES, Mode, checked_mode, suggest
from eitherway._base.problem import Problem
from eitherway._base.wording import percent
from eitherway._cli import options, store, terminal
from eitherway._cli.options import OneName
from eitherway._cli.terminal import AsJson
from eitherway._evidence import rollouts
from eitherway._store import controls, counts, tags
from eitherway._store.controls import Controls, Pause
from eitherway._store.queries import Selection, read_records

_RECENT_CALLS = 200
_OTHER_STORE = (
    "If your app is already running, it uses another store, and this command does not reach it. "
    "Run it in the app's folder, or with its EITHERWAY_HOME or EITHERWAY_STORE."
)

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
    as_json: AsJson = False,
) -> None:
    """Show or change a decision's stored mode. Running processes follow in a second or two."""
    if new and clear:
        raise Problem("Give a mode or --clear, not both.")
    try:
        chosen = checked_mode(new) if new else None
    except ValueError as error:
        raise Problem(str(error)) from None
    if share is not None or by is not None:
        _roll_out(decision, chosen, share, by)
    elif chosen or clear:
        store.change(lambda sql: controls.set_mode(sql, decision, chosen))
    stored = _stored(decision)
    _note_if_unknown(decision, {stored.rollout.tag} if stored.rollout else set())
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


def pause(decision: OneName, tag: Tags = None, as_json: AsJson = False) -> None:
    """Stop a decision's calls to models, whatever its code or mode says. Its rule answers."""
    wanted = tags.parse(tag or [])
    store.change(lambda sql: controls.pause(sql, decision, wanted))
    _note_if_unknown(decision, set(wanted))
    _report_pauses(decision, as_json)


def resume(decision: OneName, tag: Tags = None, as_json: AsJson = False) -> None:
    """End a pause. Without --tag, that of the whole decision, or if it has none, all its others."""
    wanted, pauses = tags.parse(tag or []), _stored(decision).pauses
    if not pauses:
        _note_if_unknown(decision, set())
    elif wanted and wanted not in pauses:
        terminal.print_error(f"Note: {decision!r} has no pause for just {tags.shown(wanted)}.")
    for one in pauses:
        if one == wanted or not (wanted or wanted in pauses):
            store.change(partial(controls.resume, decision=decision, tags=one))
    _report_pauses(decision, as_json)


def _roll_out(decision: str, mode: Mode | None, share: str | None, by: str | None) -> None:
    old = _stored(decision).rollout
    tag = by or (old.tag if old else None)
    if not (mode and share and tag):
        raise Problem(
            "A roll-out needs a mode, a share and a tag, as in: "
            f"eitherway mode {shlex.quote(decision)} auto --share 10% --by user_id"
        )
    fraction = options.share("--share", share, ends=True)
    store.change(lambda sql: controls.roll_out(sql, decision, mode, fraction, tag))
    if old and (old.mode, old.tag) != (mode, tag):
        terminal.print_error(f"Note: this ends the roll-out of {old.mode} by {old.tag}.")


def _stored(decision: str) -> Controls:
    return store.read(controls.read, {}).get(decision, controls.NONE)


def _note_if_unknown(decision: str, tag_names: set[str]) -> None:
    """A typo would leave the model running. It is no error, since the code may be about to ship."""
    names = store.read(counts.decisions, [])
    if decision not in names:
        hint = suggest(decision, names) if names else _OTHER_STORE
        terminal.print_error(f"Note: {store.shown()} has no records of {decision!r}. {hint}")
    elif tag_names:
        recent = read_records(store.location(), Selection(decision=decision), newest=_RECENT_CALLS)
        used = sorted({name for record in recent for name in record["tags"]})
        for name in sorted(tag_names.difference(used)):
            hint = suggest(name, used) if used else "Tag calls with using(tags=)."
            terminal.print_error(f"Note: no recent call has the tag {name!r}. {hint}")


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
