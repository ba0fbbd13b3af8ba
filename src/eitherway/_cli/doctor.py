"""`doctor`: tries the configured model and store."""

import logging
import os
import uuid
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher, get_close_matches
from time import monotonic
from typing import Annotated, Literal

import typer
from rich.text import Text

from eitherway._base import settings
from eitherway._base.notices import logger
from eitherway._base.waiting import BLOCKING, DeadlineExceeded, run_blocking
from eitherway._base.wording import counted, duration
from eitherway._cli import store, terminal
from eitherway._cli.terminal import AsJson
from eitherway._core import runtime
from eitherway._core.ask.prompting import Question, ask, build_request
from eitherway._models.answer_type import answer_type_of
from eitherway._models.client import Client
from eitherway._models.exchange import CallContext, Failure
from eitherway._models.model import ModelLike, as_list, model_name
from eitherway._store.appending import Batch, append
from eitherway._store.db.errors import StoreError

_SETTINGS_OF = {
    "openai": "OPENAI_API_KEY and OPENAI_BASE_URL (which usually ends in /v1)",
    "anthropic": "ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL",
    "ollama": "OLLAMA_HOST, that `ollama serve` runs, and that `ollama list` has the model",
    "decisions": "OPENAI_API_KEY and OPENAI_BASE_URL, and that the server has /v1/decisions",
    "local": "that its file or folder exists, or for a name on huggingface.co, the network",
}
_FIXES = {
    "timeout": "Give it longer with --deadline (a local model downloads first), or check {where}. "
    "If the model thinks before it answers, give your decisions thinking=0.",
    "unavailable": "Check {where}. If they are right, the server is down or a proxy is in the way.",
    "misconfigured": "Check the name in EITHERWAY_MODEL, and {where}.",
    "rate_limited": "The key works. Wait, or raise the account's limit or credit.",
}
_BAD_ANSWER_FIX = (
    "The server works, but this model did not answer a trivial question. Try another model."
)
_MAX_ANSWER_TOKENS = 30  # To say yes or no.
_THINKING_FIX = "It seems to think before it answers, which is slow. thinking=0 asks it not to."
_STYLES = {"ok": "green", "off": "yellow", "failed": "bold red"}


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "off", "failed"]
    detail: str
    fix: str | None = None


def doctor(
    model: Annotated[str | None, typer.Option(help="Try this one, not EITHERWAY_MODEL.")] = None,
    deadline: Annotated[
        float, typer.Option(min=0.1, max=86400, help="Seconds to wait for the model.")
    ] = 20,
    as_json: AsJson = False,
) -> None:
    """Try the configured model and store, and say how to fix them."""
    logger.setLevel(logging.ERROR)  # The checks say it better.
    checks = [*_check_variables(), _check_mode(), _check_store(), *_check_models(model, deadline)]
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        terminal.print_json({"ok": healthy, "checks": [asdict(check) for check in checks]})
    else:
        for check in checks:
            line = Text.assemble(
                (f"{check.status:<8}", _STYLES[check.status]),
                f"{check.name:<7}{terminal.escape_control(check.detail)}",
                f"\n{'':<15}{check.fix}" if check.fix else "",
            )
            terminal.console().print(line, soft_wrap=True)
    raise typer.Exit(0 if healthy else 1)


def _check_variables() -> list[Check]:
    """A misspelt variable is ignored, which may leave a kill switch off or the log on."""

    def is_meant_for_us(name: str) -> bool:
        prefix = name.upper().replace("EITHER_", "EITHER").partition("_")[0]
        return SequenceMatcher(None, prefix, "EITHERWAY").ratio() > 0.85

    unknown = sorted(filter(is_meant_for_us, os.environ.keys() - settings.VARIABLES))
    return [
        Check("env", "failed", f"{name} is set, but nothing reads it.", _nearest(name))
        for name in unknown
    ]


def _nearest(variable: str) -> str:
    names = [name.partition("_")[2] for name in settings.VARIABLES]
    found = get_close_matches(variable.upper().removeprefix("EITHER_").partition("_")[2], names, 1)
    if found:
        return f"Did you mean EITHERWAY_{found[0]}?"
    return f"Unset it. The variables are {', '.join(settings.VARIABLES)}."


def _check_mode() -> Check:
    try:
        forced = settings.mode_in_environment()
    except ValueError as error:
        return Check("mode", "failed", str(error), "Correct or unset it. Until then, rules answer.")
    detail = f"EITHERWAY_MODE forces {forced} everywhere." if forced else "Each decision's own."
    return Check("mode", "ok", detail)


def _check_store() -> Check:
    location = settings.current().store
    if location is None:
        return Check("store", "off", "Nothing is logged.", "Unset EITHERWAY_STORE to keep a log.")
    try:
        store.change(lambda sql: append(sql, Batch(uuid.uuid4().hex, 0, [], 0)))
    except StoreError as error:
        return Check("store", "failed", error.problem, error.fix or None)
    return Check("store", "ok", f"{store.shown()} takes writes.")


def _check_models(chosen: str | None, deadline: float) -> list[Check]:
    if not (models := chosen or settings.current().model):
        fix = "Set EITHERWAY_MODEL to openai:NAME, anthropic:NAME, ollama:NAME or local:HUB_ID."
        return [Check("model", "off", "None is configured, so rules answer every call.", fix)]
    return [_check_model(model, deadline) for model in as_list(models)]


def _check_model(model: ModelLike, deadline: float) -> Check:
    name, started = model_name(model), monotonic()
    context = CallContext(started + deadline)
    if not (failure := try_model(model, deadline, context)):
        last = context.attempts[-1]
        detail = f"{name} answered in {duration(monotonic() - started)}."
        if last.form:
            refused = sum(attempt.result == "misconfigured" for attempt in context.attempts)
            after = f", after refusing {counted(refused, 'stricter request')}" if refused else ""
            detail += f" The server took {last.form}{after}."
        thinks = last.tokens and last.tokens.output > _MAX_ANSWER_TOKENS
        return Check("model", "ok", detail, _THINKING_FIX if thinks else None)
    reason, detail = failure.reason, failure.detail
    where = _SETTINGS_OF.get(name.partition(":")[0])
    fix = (
        _FIXES.get(reason, _BAD_ANSWER_FIX).format(where=where)
        if where
        else "Correct the model's name."
    )
    return Check("model", "failed", f"{name}: {reason}. {detail}", fix)


def try_model(
    model: ModelLike, deadline: float, context: CallContext | None = None
) -> Failure | None:
    """Ask one trivial question, outside any decision and the log."""
    client = Client(model, runtime.active.network)
    context = context or CallContext(monotonic() + deadline)
    yes_or_no = answer_type_of(Literal["yes", "no"])
    request = build_request(None, "Is water wet?", yes_or_no, thinking=None)
    try:
        run_blocking(ask(client, Question(request, yes_or_no), context, BLOCKING))
    except DeadlineExceeded:
        return Failure("timeout", f"No answer within {deadline:g} s.")
    except Failure as failure:
        return failure
    return None
