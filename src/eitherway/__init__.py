"""Decisions that both ordinary code and an LLM can make, answered by a deadline either way."""

from eitherway import testing
from eitherway._base.file import File
from eitherway._base.vocabulary import Mode
from eitherway._core.ask.budget import Budget
from eitherway._core.ask.prompting import Reject, Unavailable
from eitherway._core.call import Call
from eitherway._core.control import configure, flush
from eitherway._core.decision import Decision
from eitherway._core.define.decorator import decision
from eitherway._core.learned import learned
from eitherway._core.outcome import Divergence, Outcome
from eitherway._core.ruling import Ruling, final, sure, unsure
from eitherway._models.model import Model

__all__ = [
    "Budget",
    "Call",
    "Decision",
    "Divergence",
    "File",
    "Mode",
    "Model",
    "Outcome",
    "Reject",
    "Ruling",
    "Unavailable",
    "configure",
    "decision",
    "final",
    "flush",
    "learned",
    "sure",
    "testing",
    "unsure",
]
