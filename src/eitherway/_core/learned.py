"""`learned`: a classifier that `eitherway learn` saved, for a rule to use."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from eitherway._base.extras import missing
from eitherway._base.problem import Problem
from eitherway._core.ruling import Ruling, sure, unsure
from eitherway._learning.training_data import RULE_PREFIX


def learned(file: str | os.PathLike[str], *, choices: Any = Any) -> Callable[[str], Ruling[Any]]:
    """Load a learned file, as a function from a text to a ruling that your rule can return.

    The ruling is sure where its score keeps the promise that the file was calibrated for. Its rule
    is named for the file's content, so a file learned anew starts its standing afresh.

    Args:
        choices: The decision's type. Without it a value is as the log has it, so an enum's member
            comes as its value.

    Raises:
        ImportError: The extra `learn` is not installed.
        ValueError: The file or its encoder is not as it should be.
        OSError: The file cannot be read.
    """
    if fix := missing("learn", "ew.learned"):
        raise ImportError(fix)
    from eitherway._learning.formats import learned_file

    try:
        loaded = learned_file.LearnedFile(Path(file))
    except Problem as problem:
        raise ValueError(str(problem)) from None
    adapter, name = TypeAdapter(choices), f"{RULE_PREFIX}{loaded.checksum:08x}"

    def typed(choice: str) -> Any:
        try:
            return adapter.validate_json(choice)
        except ValidationError:
            message = f"{file} answers {json.loads(choice)!r}, which is not one of the choices."
            raise ValueError(f"{message} Learn it again.") from None

    for answer in loaded.answers:
        typed(answer)

    def guess(text: str) -> Ruling[Any]:
        if not isinstance(text, str):
            raise TypeError(f"A learned rule takes a text, not {type(text).__name__}.")
        answer, score, is_sure, _ = loaded.predict(text)
        if not is_sure:  # Named apart, so that reports show each.
            return unsure(typed(answer), rule=f"{name}-unsure", score=score)
        return sure(typed(answer), rule=name, score=score)

    return guess
