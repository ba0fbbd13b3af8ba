"""The best known answer to a logged call."""

from typing import Any, Literal, NamedTuple

from eitherway._store.queries import Logged


class Known(NamedTuple):
    by: Literal["label", "override", "verdict", "model"]
    value: Any
    ruled_out: tuple[Any, ...] = ()
    """After the verdict `neither`: both answers, which are wrong. `value` is then unknown."""


def best_known(record: Logged, none_is_answer: bool) -> Known | None:
    """Its label, else a person's correction, else the model's answer. None if it has none.

    Args:
        none_is_answer: Whether a null in the record is the answer None. Otherwise it stands for an
            answer that was never given, or that `redact` removed.
    """
    if is_labelled(record):
        return Known("label", record.get("label"))
    known = correction(record)
    if known and known.by == "verdict" and not known.ruled_out:
        return known if known.value is not None or none_is_answer else None
    return known or models_answer(record, none_is_answer)


def is_labelled(record: Logged) -> bool:
    """A label can be None, where that is an answer. A label typed into an export has no time."""
    return bool(record.get("labelled_at")) or record.get("label") is not None


def correction(record: Logged) -> Known | None:
    """An override, else a verdict. People give these mostly where something looked wrong."""
    rule, model, verdict = record["rule_value"], record.get("llm_value"), record.get("verdict")
    if override := record.get("override"):
        return Known("override", override["value"])
    if verdict in ("rule", "model"):
        return Known("verdict", rule if verdict == "rule" else model)
    return Known("verdict", None, (rule, model)) if verdict == "neither" else None


def models_answer(record: Logged, none_is_answer: bool) -> Known | None:
    """A cached reply counts once, where it was fresh."""
    value, result = record.get("llm_value"), record.get("llm_result")
    has_answer = value is not None or (none_is_answer and result == "answered")
    return Known("model", value) if has_answer and result != "cached" else None
