"""An estimate in sentences, the same on a terminal and on its page."""

from collections.abc import Iterator

from eitherway._base.wording import brief, counted, dollars, duration, percent, share
from eitherway._batch.estimate.report import AnswerFigures, Estimate


def verdict(found: Estimate) -> str:
    if found.pays:
        return (
            f"Learning would skip the model on {found.skipped:.0%} of calls once warm. "
            f"{share(found.differ)} of its answers would differ from the model's, against a "
            f"limit of {percent(found.max_disagreement)}."
        )
    return (
        f"Learning will not pay here: it would skip {found.skipped:.0%} of calls. {found.why_not}"
    )


def findings(found: Estimate) -> Iterator[str]:
    if found.pays:
        yield _saved(found)
        yield (
            "The share was still rising at the end, so more calls should skip more."
            if found.is_growing
            else "The share had levelled off by the end, so expect little more from more calls."
        )
    if found.model_right is not None and found.served_right is not None:
        yield (
            f"On {counted(found.labelled, 'labelled row')}, the model is right "
            f"{share(found.model_right)} of the time, and with the learner, "
            f'{share(found.served_right)}. To correct the model, review calls under learn="both".'
        )


def method(found: Estimate) -> Iterator[str]:
    """Say what was read, since a wrong column is the likeliest cause of a wrong figure."""
    rows = (
        f"all {found.rows:,}"
        if found.simulated == found.rows
        else f"{found.simulated:,} of the {found.rows:,}"
    )
    if found.simulated:
        yield (
            f"The real learner ran over {rows} answers, shuffled, from an empty store. Warm is the "
            "last quarter, and audits count as calls to the model."
        )
    yield (
        f"It read: {brief(', '.join(found.inputs), 400)}. A live call must have all of those. To "
        "choose others, repeat --input COLUMN."
    )
    for why in dict.fromkeys(found.left_out.values()):
        names = ", ".join(name or "(no name)" for name, its in found.left_out.items() if its == why)
        yield f"Left out, since {why}: {brief(names, 400)}."
    if found.free_fields:
        names = brief(", ".join(found.free_fields))
        yield f"The answer's free text was left out, and a learner cannot give it: {names}."
    if found.blank or found.bad_rows:
        yield f"Rows left out: {found.blank:,} with no answer, and {found.bad_rows:,} unreadable."


def confusions(one: AnswerFigures) -> str:
    return ", ".join(f"{brief(c['answer'], 40)} ({c['calls']:,})" for c in one.confused_with)


def _saved(found: Estimate) -> str:
    saved = found.saved
    parts = []
    if saved.dollars is not None:
        parts.append(f"{dollars(saved.dollars)} of {dollars(saved.dollars_before)}")
    if saved.seconds is not None:
        parts.append(f"{duration(saved.seconds)} of waiting")
    period = f"in every {saved.calls:,.0f} calls"
    if saved.calls_per_day:
        period = f"a month, at {saved.calls_per_day:,.0f} calls a day"
    sentences = [
        f"It would save {' and '.join(parts)} {period}." if parts else "",
        f"That goes by {saved.priced_by}."
        if saved.priced_by
        else "For dollars, give --model NAME.",
        "" if saved.calls_per_day else "For a month's figures, give --calls-per-day.",
    ]
    return " ".join(filter(None, sentences))
