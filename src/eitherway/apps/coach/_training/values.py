"""Checked values, whose errors a person can read."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from eitherway.plugin import Problem

_UNSTORABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


def one_line(text: str) -> str:
    """Without what a database would refuse or a terminal obey."""
    return " ".join(_UNSTORABLE.sub(" ", text).split())


Line = Annotated[str, AfterValidator(one_line)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Raises `Problem`, which names the first field that is wrong."""
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
        place = ".".join(p for p in error["loc"] if isinstance(p, str) and p != "[key]")
        why = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if error["type"] == "extra_forbidden":
            why = "there is no such setting"
        elif isinstance(error["input"], str | int | float):
            why += f", not {str(error['input'])[:40]!r}"
        raise Problem(f"{place}: {why}." if place else f"{why}.")
