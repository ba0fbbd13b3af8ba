"""The summary that ends a run: who answered and why."""

import json
import shutil
import sys
import textwrap
from dataclasses import asdict, dataclass, field
from time import monotonic
from typing import IO

from eitherway._base.wording import brief, counted, dollars, duration
from eitherway._batch.backfill import Totals
from eitherway._batch.results import Result
from eitherway._cli import terminal
from eitherway._reports.summary import listed

_ROWS_SHOWN = 20


@dataclass
class Summary:
    decision: str
    totals: Totals
    spool: IO[str] | None
    """A temporary file that holds the results until `print_json` prints them."""
    first_results: list[Result] = field(default_factory=list)
    started: float = field(default_factory=monotonic)

    def add(self, row: Result) -> None:
        totals = self.totals
        if self.spool:
            self.spool.write(",\n" if totals.counts.total() > 1 else "\n")
            self.spool.write(textwrap.indent(json.dumps(row.as_json(), indent=2), "    "))
        if not totals.output and len(self.first_results) < _ROWS_SHOWN:
            self.first_results.append(row)

    def print_json(self) -> None:
        totals = self.totals
        fields = {
            "decision": self.decision,
            "calls": totals.counts.total(),
            "answers": listed(totals.counts),
            "fell_back": totals.fell_back,
            "resumed": totals.resumed,
            "unfinished": totals.unfinished.total(),
            "cost": totals.known_cost,
            "calls_with_unknown_cost": totals.unpriced,
            "bad_rows": [asdict(row) for row in totals.bad_rows],
            "elapsed": monotonic() - self.started,
        }
        if not self.spool:
            terminal.print_json(fields | {"output": str(totals.output)})
            return
        print(json.dumps(fields, indent=2).removesuffix("\n}"), end=',\n  "results": [')
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, sys.stdout)
        print("\n  ]\n}")

    def show(self) -> None:
        totals = self.totals
        if self.first_results:
            shown = terminal.table("Line", "Input", "Answer", "Source", "Reason")
            for row in self.first_results:
                cells = brief(row.input, 60), brief(row.outcome["value"], 60)
                shown.add_row(str(row.line), *cells, row.outcome["source"], row.outcome["reason"])
            terminal.console().print(shown)
        if not totals.output and (more := totals.counts.total() - _ROWS_SHOWN) > 0:
            terminal.say(f"And {more:,} more. -o FILE keeps them all.")
            print()
        took = duration(monotonic() - self.started)
        title = f"{self.decision}: {counted(totals.counts.total(), 'row')} in {took}"
        if totals.fell_back:
            title += f", of which {totals.fell_back:,} fell back"
        if totals.paused:
            title += f". Under a pause, {totals.paused:,} did not ask the model"
        terminal.console().print(terminal.who_answered(title, listed(totals.counts)))
        for reason, detail in totals.first_details.items():
            terminal.say(f"First {reason}, {brief(detail, 240)}")
        if totals.resumed:
            terminal.say(f"Answered by an earlier run, and not asked again: {totals.resumed:,}.")
        terminal.say(self._cost_in_words())
        if totals.bad_rows:
            terminal.say(f"Bad rows, reported above and skipped: {len(totals.bad_rows):,}.")
        if totals.output:
            terminal.say(f"The results are in {totals.output}.")

    def _cost_in_words(self) -> str:
        totals = self.totals
        words = f"Cost: {dollars(totals.known_cost)}"
        if totals.cost and totals.unpriced:
            words += f", and unknown for {counted(totals.unpriced, 'row')}"
        checks = (
            " `eitherway stats` adds that of shadow calls and audits." if totals.has_checks else ""
        )
        return f"{words}.{checks}"
