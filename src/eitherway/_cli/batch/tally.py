"""A run's closing account: who answered and why."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

from eitherway._base.wording import duration
from eitherway._cli import terminal
from eitherway._cli.batch.reading import BadRow
from eitherway._cli.batch.results import Result
from eitherway._cli.terminal import brief
from eitherway._evidence.summary import listed

_ROWS_SHOWN = 20


@dataclass
class Tally:
    decision: str
    keeps_results: bool
    results: list[Result] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    first_details: dict[str, str] = field(default_factory=dict)
    started: float = field(default_factory=monotonic)

    def add(self, row: Result | BadRow) -> None:
        if isinstance(row, BadRow):
            self.bad_rows.append(row)
            return
        self.counts[row["source"], row["reason"]] += 1
        if row["detail"]:
            self.first_details.setdefault(row["reason"], f"line {row['line']}: {row['detail']}")
        if self.keeps_results:
            self.results.append(row)

    def as_json(self, output: Path | None) -> dict[str, Any]:
        return {
            "decision": self.decision,
            "calls": self.counts.total(),
            "answers": listed(self.counts),
            "bad_rows": [asdict(row) for row in self.bad_rows],
            "elapsed": monotonic() - self.started,
            **({"output": str(output)} if output else {"results": self.results}),
        }

    def show(self, output: Path | None) -> None:
        if self.results:
            shown = terminal.table("Line", "Input", "Answer", "Source", "Reason")
            for row in self.results[:_ROWS_SHOWN]:
                cells = brief(row["input"], 60), brief(row["value"], 60)
                shown.add_row(str(row["line"]), *cells, row["source"], row["reason"])
            terminal.console().print(shown)
        if len(self.results) > _ROWS_SHOWN:
            terminal.say(f"And {len(self.results) - _ROWS_SHOWN:,} more. -o FILE keeps them all.")
            print()
        took = duration(monotonic() - self.started)
        title = f"{self.decision}: {self.counts.total():,} answered in {took}"
        terminal.console().print(terminal.who_answered(title, listed(self.counts)))
        for reason, detail in self.first_details.items():
            terminal.say(f"First {reason}, {brief(detail, 240)}")
        if self.bad_rows:
            terminal.say(f"Bad rows, reported above and passed over: {len(self.bad_rows):,}.")
        if output:
            terminal.say(f"The results are in {output}.")
