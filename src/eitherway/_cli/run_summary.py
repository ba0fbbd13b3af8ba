"""The summary that ends a run: who answered and why."""

import json
import shutil
import sys
import textwrap
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import monotonic
from typing import IO

from eitherway._base.wording import counted, dollars, duration
from eitherway._batch.reading import BadRow
from eitherway._batch.results import Result
from eitherway._cli import terminal
from eitherway._cli.terminal import brief
from eitherway._reports.summary import listed

_ROWS_SHOWN = 20


@dataclass
class Summary:
    decision: str
    output: Path | None
    spool: IO[str] | None
    """A temporary file that holds the results until `print_json` prints them."""
    first_results: list[Result] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    first_details: dict[str, str] = field(default_factory=dict)
    fell_back: int = 0
    resumed: int = 0
    """Rows that an earlier run had answered."""
    unfinished: Counter[str] = field(default_factory=Counter)
    """Rows that `--resume` would ask again, by reason."""
    would_lose: int = 0
    """Rows that fell back, where the old output has the model's answer."""
    cost: float = 0.0
    unpriced: int = 0
    """Rows whose cost is unknown."""
    has_checks: bool = False
    """Whether there were shadow calls or audits, whose cost is in no outcome."""
    started: float = field(default_factory=monotonic)

    def add(self, row: Result | BadRow) -> None:
        if isinstance(row, BadRow):
            self.bad_rows.append(row)
            return
        outcome = row.outcome
        self.counts[outcome["source"], outcome["reason"]] += 1
        self.fell_back += outcome["fell_back"]
        self.cost += outcome["cost"] or 0.0
        self.unpriced += outcome["cost"] is None
        if outcome["detail"]:
            self.first_details.setdefault(
                outcome["reason"], f"line {row.line}: {outcome['detail']}"
            )
        if self.spool:
            self.spool.write(",\n" if self.counts.total() > 1 else "\n")
            self.spool.write(textwrap.indent(json.dumps(row.as_json(), indent=2), "    "))
        if not self.output and len(self.first_results) < _ROWS_SHOWN:
            self.first_results.append(row)

    @property
    def paused(self) -> int:
        return self.counts["rule", "paused"]

    @property
    def known_cost(self) -> float | None:
        return self.cost if self.cost or not self.unpriced else None

    def print_json(self) -> None:
        fields = {
            "decision": self.decision,
            "calls": self.counts.total(),
            "answers": listed(self.counts),
            "fell_back": self.fell_back,
            "resumed": self.resumed,
            "unfinished": self.unfinished.total(),
            "cost": self.known_cost,
            "calls_with_unknown_cost": self.unpriced,
            "bad_rows": [asdict(row) for row in self.bad_rows],
            "elapsed": monotonic() - self.started,
        }
        if not self.spool:
            terminal.print_json(fields | {"output": str(self.output)})
            return
        print(json.dumps(fields, indent=2).removesuffix("\n}"), end=',\n  "results": [')
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, sys.stdout)
        print("\n  ]\n}")

    def show(self) -> None:
        if self.first_results:
            shown = terminal.table("Line", "Input", "Answer", "Source", "Reason")
            for row in self.first_results:
                cells = brief(row.input, 60), brief(row.outcome["value"], 60)
                shown.add_row(str(row.line), *cells, row.outcome["source"], row.outcome["reason"])
            terminal.console().print(shown)
        if not self.output and (more := self.counts.total() - _ROWS_SHOWN) > 0:
            terminal.say(f"And {more:,} more. -o FILE keeps them all.")
            print()
        took = duration(monotonic() - self.started)
        title = f"{self.decision}: {counted(self.counts.total(), 'row')} in {took}"
        if self.fell_back:
            title += f", of which {self.fell_back:,} fell back"
        if self.paused:
            title += f". Under a pause, {self.paused:,} did not ask the model"
        terminal.console().print(terminal.who_answered(title, listed(self.counts)))
        for reason, detail in self.first_details.items():
            terminal.say(f"First {reason}, {brief(detail, 240)}")
        if self.resumed:
            terminal.say(f"Answered by an earlier run, and not asked again: {self.resumed:,}.")
        terminal.say(self._cost_in_words())
        if self.bad_rows:
            terminal.say(f"Bad rows, reported above and skipped: {len(self.bad_rows):,}.")
        if self.output:
            terminal.say(f"The results are in {self.output}.")

    def _cost_in_words(self) -> str:
        words = f"Cost: {dollars(self.known_cost)}"
        if self.cost and self.unpriced:
            words += f", and unknown for {counted(self.unpriced, 'row')}"
        checks = (
            " `eitherway stats` adds that of shadow calls and audits." if self.has_checks else ""
        )
        return f"{words}.{checks}"
