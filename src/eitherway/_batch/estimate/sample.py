"""Draws a random sample of a file's past answers, in one pass and in bounded memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import suggest
from eitherway._base.wording import brief
from eitherway._batch import chats
from eitherway._batch.reading import (
    BadRow,
    ChatRows,
    Column,
    CsvRows,
    Row,
    Source,
    is_blank,
    open_rows,
)
from eitherway._learning.ridge import Track

MAX_ROWS = 15_000

_BAD_ROWS_SHOWN = 5
_KINDS_OF_CALL = ("decision", "name")  # In an export of ours, and in one of Langfuse's.


@dataclass
class Sample:
    answer: str
    """The name of the answer's column."""
    rows: list[Row] = field(default_factory=list)
    """In a random order."""
    total: int = 0
    """The rows with an answer, in the whole file."""
    blank: int = 0
    bad: int = 0
    are_cells: bool = False
    """Whether every value is text, as in a CSV file."""

    def column(self, name: str) -> list[Any]:
        return [row.values.get(name) for row in self.rows]


def draw(source: Source, answer: str | None, others: Sequence[str], track: Track) -> Sample:
    """`others` are more columns that the user has named. A chat log needs no `answer`."""
    named = [*filter(None, [answer]), *others, *(source.where or ())]
    chance = Random(0)
    with open_rows(source, [Column(name) for name in dict.fromkeys(named)]) as rows:
        is_chat = isinstance(rows, ChatRows)
        sample = Sample(answer or chats.ANSWER, are_cells=isinstance(rows, CsvRows))
        known = dict[str, None]()
        for row in track(rows, total=None, description="Sampling"):
            if isinstance(row, BadRow):
                if (bad := sample.bad + 1) <= _BAD_ROWS_SHOWN:
                    source.warn(f"{source.file}, line {row.line}: {row.why}")
                sample.bad = bad
                continue
            if len(sample.rows) < MAX_ROWS:
                known.update(dict.fromkeys([*row.values, *(row.arguments or ())]))
            if not (answer or is_chat):
                columns = brief(", ".join(known))
                raise Problem(
                    f"Name the model's answers with --answer COLUMN. There are: {columns}."
                )
            if source.wants(row.values):
                _add(sample, row, chance)
    for name in named:
        if known and name not in known:
            raise Problem(f"No row of {source.file} has {name}. {brief(suggest(name, known), 400)}")
    if not sample.rows:
        among = ", among those that --where keeps" if source.where else ""
        raise Problem(f"No row of {source.file} has an answer in {sample.answer}{among}.")
    _require_one_kind(sample, source)
    chance.shuffle(sample.rows)  # The file may be sorted by its answers.
    return sample


def _add(sample: Sample, row: Row, chance: Random) -> None:
    """Reservoir sampling, which keeps each row with the same chance."""
    if is_blank(row.values.get(sample.answer)):
        sample.blank += 1
        return
    sample.total += 1
    if len(sample.rows) < MAX_ROWS:
        sample.rows.append(row)
    elif (place := chance.randrange(sample.total)) < MAX_ROWS:
        sample.rows[place] = row


def _require_one_kind(sample: Sample, source: Source) -> None:
    """A log of several decisions would give a figure that is true of none."""
    for key in _KINDS_OF_CALL if sample.rows[0].arguments is not None else ():
        kinds = Counter(kind for kind in sample.column(key) if isinstance(kind, str) and kind)
        if len(kinds) > 1 and kinds.most_common(1)[0][1] > 1:
            listed = brief(", ".join(kind for kind, _ in kinds.most_common()))
            raise Problem(
                f"{source.file} has several kinds of call: {listed}. Choose one with "
                f"--where {key}=NAME."
            )
