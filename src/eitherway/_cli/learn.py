"""`learn`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._base.wording import counted, percent, share
from eitherway._cli import options, store, terminal
from eitherway._cli.options import MaxDisagreement, OneName, Since, moment
from eitherway._cli.terminal import AsJson
from eitherway._evidence.learning import examples
from eitherway._standing import USUAL_AUDIT

_MAX_ANSWERS = 50_000


def learn(
    decision: OneName,
    max_disagreement: MaxDisagreement,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file for ew.learned.")],
    argument: Annotated[
        str | None, typer.Option(help="The text to learn from, if there are several.")
    ] = None,
    encoder: Annotated[
        str, typer.Option(help="A Hugging Face id or a folder, with ONNX weights; or none.")
    ] = "Xenova/all-MiniLM-L6-v2",
    seed: Annotated[int, typer.Option(help="Chooses the texts that are held out.")] = 0,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Fit a classifier to the model's logged answers, and find where it may skip the model."""
    limit = options.share("--max-disagreement", max_disagreement)
    start = moment(since) if since else None
    if fix := missing("learn", "`eitherway learn`"):
        raise Problem(fix)
    from eitherway._evidence.learning import fitting, saved
    from eitherway._evidence.learning.encoder import Encoder

    if not output.parent.is_dir():
        raise Problem(f"There is no folder {output.parent}. Make it, or choose another --output.")
    if output.exists() and not saved.is_learned_file(output):
        raise Problem(f"{output} exists, and is not a learned file. Choose another --output.")
    store.require_records(decision)
    with store.records(
        decision=decision, since=start, kinds=("model_answered",), newest=_MAX_ANSWERS
    ) as found:
        answers = list(found)
    if not answers:
        raise Problem(f"The log has no model answers for {decision!r}. Shadow mode gathers them.")
    records = examples.current(answers)
    argument = examples.text_argument(records, argument)
    replaces_the_rule = not any(map(examples.reaches_a_classifier, records))
    texts = examples.examples_of(records, argument, replaces_the_rule)
    training, held_out = fitting.split(texts, limit, seed)
    embedder = None if encoder == "none" else Encoder(encoder, beside=output.parent, threads=0)
    with terminal.progress_bar() as bar:
        fit = fitting.fit(training, held_out, limit, embedder, bar.track)

    threshold, sure, differed = fit.safe or (None, 0, 0)
    report = {
        "decision": decision,
        "model": records[0]["models"] or records[0]["model"],
        "max_disagreement": limit,
        "answers": len(records),
        "outdated": len(answers) - len(records),
        "corrected": sum(text.is_corrected for text in texts),
        "replaces_the_rule": replaces_the_rule,
        "choices": len(fit.classifier.choices),
        "fitted_on": fit.fitted_on,
        "held_out": fit.curve[-1].compared,
        "held_out_differed": fit.curve[-1].differed,
        "threshold": threshold,
        "sure": sure,
        "sure_differed": differed,
    }
    saved.save(output, fit.classifier, threshold, report)
    if as_json:
        curve = [point._asdict() for point in fit.curve]
        return terminal.print_json(report | {"output": str(output), "curve": curve})
    for line in _describe(report, output):
        terminal.say(line)
    return None


def _describe(report: dict[str, Any], output: Path) -> Iterator[str]:
    held_out, sure = report["held_out"], report["sure"]
    limit, model = percent(report["max_disagreement"]), report["model"] or "the model"
    yield (
        f"Fitted {report['choices']} choices on {report['fitted_on']:,} distinct texts, from "
        f"{report['answers']:,} answers of {model}. People had corrected {report['corrected']:,}."
    )
    if outdated := report["outdated"]:
        yield f"Left out: {counted(outdated, 'answer')} to an earlier prompt, or of another model."
    differed = share(report["held_out_differed"] / held_out)
    yield f"Of {held_out:,} texts held out, the classifier differs from the model on {differed}."
    if sure:
        yield (
            f"It is sure of {share(sure / held_out)} of them, or skips "
            f"{share(sure / held_out * (1 - USUAL_AUDIT))} after auditing {percent(USUAL_AUDIT)}. "
            f"Of those {sure:,}, {share(report['sure_differed'] / sure)} differ."
        )
        texts = "that your rule was unsure of. Keep any sure rules in front of it"
        yield (
            f"With 95% confidence, at most {limit} of its sure answers differ from the model's, on "
            f"texts like those {'logged' if report['replaces_the_rule'] else texts}."
        )
    else:
        yield (
            f"It is never sure, since no threshold can be shown to keep within {limit}. It can "
            "still be the fallback. Gather more answers, or allow more disagreement."
        )
    yield f"Saved. Load it with guess = ew.learned({str(output)!r}), and return guess(text)."
