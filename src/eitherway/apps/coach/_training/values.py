"""The base class of the coach's validated values, with readable errors."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from eitherway.plugin import Problem

_UNSTORABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


def one_line(text: str) -> str:
    """Collapse whitespace, and drop control characters and broken Unicode."""
    return " ".join(_UNSTORABLE.sub(" ", text).split())


Line = Annotated[str, AfterValidator(one_line)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Validate the fields, or raise a `Problem` that names the first wrong one."""
        try:
            return cls.model_validate(fields)
        except ValidationError as invalid:
            error = invalid.errors()[0]
        path = ".".join(p for p in error["loc"] if isinstance(p, str) and p != "[key]")
        why = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if error["type"] == "extra_forbidden":
            why = "there is no such setting"
        elif isinstance(error["input"], str | int | float):
            why += f", not {str(error['input'])[:40]!r}"
        raise Problem(f"{path}: {why}." if path else f"{why}.")
