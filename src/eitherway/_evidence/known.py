"""The best known answer to a logged call."""

from typing import Any, Literal, NamedTuple

from eitherway._store.queries import Logged


class Known(NamedTuple):
    by: Literal["label", "override", "verdict", "model"]
    value: Any
    ruled_out: tuple[Any, ...] = ()
    """After the verdict `neither`: both answers, which are wrong. `value` is then unknown."""


def best_known(record: Logged) -> Known | None:
    """Its label, else a person's correction, else the model's answer. None if it has none."""
    if is_labelled(record):
        return Known("label", record.get("label"))
    return correction(record) or models_answer(record)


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


def models_answer(record: Logged) -> Known | None:
    """A cached reply counts once, where it was fresh."""
    if record.get("llm_value") is None or record.get("llm_result") == "cached":
        return None
    return Known("model", record["llm_value"])
