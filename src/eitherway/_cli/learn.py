"""`learn`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import compress, islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._base.wording import counted, percent, share
from eitherway._cli import options, store, terminal
from eitherway._cli.options import MaxDisagreement, OneName, Since, moment
from eitherway._cli.terminal import AsJson
from eitherway._learning import logged_answers, offline, training_data
from eitherway._learning.learner import partition_key
from eitherway._learning.logged_answers import Answer, Source
from eitherway._reports.learner import shortage
from eitherway._statistics.standing import USUAL_AUDIT
from eitherway._statistics.thresholds import curve_of, lowest_safe
from eitherway._store import deployments
from eitherway._store.db.connection import Connection


def learn(
    decision: OneName,
    max_disagreement: MaxDisagreement,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file for ew.learned.")],
    max_missed: options.MaxMissed = None,
    partition: Annotated[str | None, typer.Option(help="Learn this partition's calls.")] = None,
    argument: Annotated[
        str | None, typer.Option(help="The text to learn from, if there are several.")
    ] = None,
    teacher: Annotated[
        Literal["model", "labels"],
        typer.Option("--from", help="Learn the model's answers, or labels."),
    ] = "model",
    model: Annotated[
        str | None, typer.Option(help="Whose answers.", show_default="the usual one of late")
    ] = None,
    encoder: options.EncoderName = DEFAULT_ENCODER,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Fit a classifier to logged answers, and find where it may skip the model."""
    limit = options.share("--max-disagreement", max_disagreement)
    start = moment(since) if since else 0
    if model and teacher == "labels":
        raise Problem("--model chooses whose answers to learn, and labels are no model's. Drop it.")
    if fix := missing("learn", "`eitherway learn`"):
        raise Problem(fix)
    from eitherway._learning import fit as fitting
    from eitherway._learning.formats import saved
    from eitherway._learning.likeness.encoder import load as load_encoder

    if not output.parent.is_dir():
        raise Problem(f"There is no folder {output.parent}. Make it, or choose another --output.")
    if output.exists() and not saved.is_learned_file(output):
        raise Problem(f"{output} exists, and is not a learned file. Choose another --output.")
    store.require_records(decision)
    with closing(Connection(store.location(), read_only=True)) as connection:
        codec = connection.run(lambda sql: deployments.codec(sql, decision))
        source = Source(decision, teacher, codec, partition and partition_key(partition))
        logged = _answers(connection, source, start)
        corrected = _count_corrections(connection, source, start, logged)
    if not any(answer.chance for answer in logged):
        missing_answers = "labels" if teacher == "labels" else "model answers"
        fix = "`eitherway label` stores them" if teacher == "labels" else "Shadow mode gathers them"
        raise Problem(f"The log has no {missing_answers} for {decision!r}. {fix}.")
    answers = offline.of_current_model(logged, model) if teacher == "model" else logged
    selection, fields = offline.select(answers, argument), offline.fields(decision, codec, answers)
    limits = options.limits(limit, max_missed or [], fields)
    evened = list(offline.thinned(answers[::-1], selection))[::-1]
    texts = training_data.build(evened, selection, offline.MAX_EXAMPLES)
    offline.check_enough(texts, limit)
    embedder = load_encoder(encoder, beside=output.parent, threads=0)
    with terminal.progress_bar() as bar:
        fit = fitting.fit(texts, fields, limits, embedder, bar.track)

    guesses = [*zip(fit.evidence.scores.tolist(), (~fit.evidence.differs).tolist(), strict=True)]
    curve, classifier = curve_of(guesses), fit.classifier
    # Of the guesses that keep every limit, an exact test says how many keep the overall one.
    safe = lowest_safe(curve_of(compress(guesses, fit.is_sure)), limit)
    threshold, sure, differed = safe or (None, 0, 0)
    proved = safe and classifier.thresholds and replace(classifier.thresholds, max_risk=1 - safe[0])
    classifier = replace(classifier, thresholds=proved or None)
    report = {
        "decision": decision,
        "from": teacher,
        "model": answers[0].model or None if teacher == "model" else None,
        "max_disagreement": limit,
        "answers": len(answers),
        "outdated": len(logged) - len(answers),
        "corrected": corrected if teacher == "model" else 0,
        "replaces_the_rule": selection.replaces_the_rule,
        "choices": len(classifier.answers.wholes),
        "fitted_on": len(texts),
        "held_out": curve[-1].compared,
        "held_out_differed": curve[-1].differed,
        "threshold": threshold,
        "sure": sure,
        "sure_differed": differed,
        "by_answer": [state._asdict() for state in fit.answers],
    }
    saved.write(output, saved.to_bytes(classifier, embedder, report))
    if as_json:
        points = [point._asdict() for point in curve]
        return terminal.print_json(report | {"output": str(output), "curve": points})
    for line in _describe(report, shortage(fit.answers), output):
        terminal.say(line)
    return None


def _answers(connection: Connection, source: Source, since: float) -> list[Answer]:
    return [*islice(logged_answers.answers(connection, source, since), offline.MAX_ANSWERS)]


def _count_corrections(
    connection: Connection, source: Source, since: float, of_model: list[Answer]
) -> int:
    """Count the model's answers that a person has overridden, or judged wrong in the console."""
    of_people = _answers(connection, source._replace(teacher="labels"), since)
    said = {one.id: one.value for one in of_people if not one.chance}
    return sum(said.get(answer.id, answer.value) != answer.value for answer in of_model)


def _describe(report: dict[str, Any], short_of: str | None, output: Path) -> Iterator[str]:
    held_out, sure, limit = report["held_out"], report["sure"], percent(report["max_disagreement"])
    by_model = report["from"] == "model"
    teacher = "the model" if by_model else "the labels"
    answers = f"answers of {report['model'] or teacher}" if by_model else "labels"
    yield (
        f"Fitted {report['choices']} choices on {report['fitted_on']:,} distinct texts, from "
        f"{report['answers']:,} {answers}."
    )
    if outdated := report["outdated"]:
        yield f"Left out: {counted(outdated, 'answer')} to an earlier prompt, or of another model."
    if by_model and report["corrected"]:
        corrections = counted(report["corrected"], "correction")
        yield f"Left out: {corrections} by people. --from labels learns those, beside labels."
    differed = share(report["held_out_differed"] / held_out)
    yield f"Of {held_out:,} texts, each held out in turn, it differs from {teacher} on {differed}."
    if sure:
        worst = max(report["by_answer"], key=lambda one: one["missed"] / one["max_missed"])
        yield (
            f"Nearest to its limit is {worst['answer']!r}: it misses an estimated "
            f"{share(worst['missed'])}, and may miss {percent(worst['max_missed'])}."
        )
        yield (
            f"It is sure of {share(sure / held_out)} of them, or skips "
            f"{share(sure / held_out * (1 - USUAL_AUDIT))} after auditing {percent(USUAL_AUDIT)}. "
            f"Of those {sure:,}, {share(report['sure_differed'] / sure)} differ."
        )
        texts = "that your rule was unsure of. Keep any sure rules in front of it"
        yield (
            f"With 95% confidence, at most {limit} of its sure answers differ from {teacher}, on "
            f"texts like those {'logged' if report['replaces_the_rule'] else texts}."
        )
    elif short_of:
        yield f"It is never sure. {short_of} It can still be the fallback."
    else:
        yield (
            f"It is never sure, since no threshold can be shown to keep within {limit}. It can "
            "still be the fallback. Gather more answers, or allow more disagreement."
        )
    yield f"Saved. Load it with guess = ew.learned({str(output)!r}), and return guess(text)."
