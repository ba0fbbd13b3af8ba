"""Runs an engine over labelled intents, and compares the figures with a baseline."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel, ValidationError

from eitherway.apps.compose import _api, _serving
from eitherway.apps.compose._corpus.entries import Plan, error_messages
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem, open_text

HELD_OUT = Path(__file__).with_name("intents") / "held-out.jsonl"

_HIGHER_IS_BETTER = {"right_match_rate": True, "wrong_match_rate": False, "validity": True}
_TOLERANCE = 0.005
_BIN = 10


class Case(BaseModel):
    intent: str
    expected: str | None
    """A composition or a chunk, or None where nothing should match."""


def read_cases(file: Path, encoding: str | None = None) -> list[Case]:
    cases = []
    with open_text(file, encoding=encoding) as text:
        for number, line in enumerate(text, 1):
            try:
                cases += [_case(line)] if line.strip() else []
            except Problem as problem:
                raise Problem(f"{file}, line {number}: {problem}") from None
    if not cases:
        raise Problem(f'{file} is empty. Write a line for each {{"intent": ..., "expected": ...}}.')
    return cases


def evaluate(cases: Sequence[Case], engine: str) -> dict[str, Any]:
    _api.search("warm the index")
    results, seconds = [], []
    for case in cases:
        started = time.perf_counter()
        results.append(_serving.generate(case.intent, engine, evaluating=True))
        seconds.append(time.perf_counter() - started)
    pairs = list(zip(cases, results, strict=True))
    right = [_is_right(case, result) for case, result in pairs if case.expected]
    wrong = [bool(result["match"]) for case, result in pairs if not case.expected]
    uis = [json.dumps(ui) for result in results if (ui := result["messages"] or result["draft"])]
    is_valid = {ui: not _api.validate(json.loads(ui)) for ui in set(uis)}
    scores = Counter(
        min(90, int(r["score"] // _BIN * _BIN)) for r in results if r["score"] is not None
    )
    seconds.sort()
    return {
        "engine": engine,
        "in_corpus": len(right),
        "out_of_corpus": len(wrong),
        "labels": dict(Counter(result["strategy"] for result in results).most_common()),
        "right_match_rate": _share(right),
        "wrong_match_rate": _share(wrong),
        "other_matches": sum(
            bool(c.expected and r["match"]) and not _is_right(c, r) for c, r in pairs
        ),
        "drafts": sum(bool(result["draft"]) for result in results),
        "validity": _share([is_valid[ui] for ui in uis]),
        "latency_ms": {
            "median": round(median(seconds) * 1000, 2),
            "p95": round(seconds[int(len(seconds) * 0.95)] * 1000, 2),
        },
        "score_histogram": {str(low): scores[low] for low in range(0, 100, _BIN)},
    }


def regressions(report: dict[str, Any], before: dict[str, Any]) -> Iterator[str]:
    """The figures that got worse. Time is not compared, since it depends on the machine."""
    for figure, higher_is_better in _HIGHER_IS_BETTER.items():
        old, new = before.get(figure), report[figure]
        if old is not None and new is not None:
            loss = old - new if higher_is_better else new - old
            if loss > (0 if figure == "validity" else _TOLERANCE):
                yield f"{figure} went from {old:.1%} to {new:.1%}."


def _case(line: str) -> Case:
    try:
        case = Case.model_validate_json(line)
    except ValidationError as error:
        raise Problem(" ".join(error_messages(error))) from None
    _serving.checked_intent(case.intent)
    if case.expected and case.expected not in current_library().entries:
        raise Problem(f"The corpus has no {case.expected!r}.")
    return case


def _is_right(case: Case, result: Result) -> bool:
    """A single chunk is right if the expected composition holds it."""
    plan = current_library().entries[str(case.expected)].plan
    if plan and result["strategy"] == "composition-extended" and result["plan"]:
        return {*plan.chunks} <= {*Plan.model_validate(result["plan"]).chunks}
    return result["match"] in (case.expected, *(plan.chunks if plan else ()))


def _share(verdicts: Sequence[bool]) -> float | None:
    return round(sum(verdicts) / len(verdicts), 4) if verdicts else None


def read_baseline(file: Path | None, engine: str) -> dict[str, Any]:
    """The figures to compare with. With no file, only an invalid UI is a regression."""
    if file is None:
        return {"validity": 1.0}
    try:
        before = json.loads(file.read_bytes())
        figures = {name: before[name] and float(before[name]) for name in _HIGHER_IS_BETTER}
        its_engine = before["engine"]
    except (ValueError, KeyError, TypeError):
        raise Problem(
            f"{file} is not a baseline. Write one with: compose eval --json > FILE"
        ) from None
    if its_engine != engine:
        raise Problem(f"{file} is a baseline for {its_engine}. Give --engine {its_engine}.")
    return figures
