import collections
import csv
import json

from tests.support.processes import ROOT, eitherway, shared
from tests.support.server import answer


def test_triage_takes_the_banking_test_split_through_recorded_answers(server, tmp_path):
    with shared("data/banking77_deepseek.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    with (tmp_path / "test.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    recorded = {row["text"]: row["llm"] or row["llm_raw"] for row in rows}
    server.replies(lambda r: answer(recorded[json.loads(r.body["messages"][1]["content"])["text"]]))

    triage = f"{ROOT}/examples/triage.py:route"
    done = eitherway("run", triage, tmp_path / "test.csv", "--json")
    by_reason = collections.defaultdict(list)
    for row, result in zip(rows, json.loads(done.stdout)["results"], strict=True):
        by_reason[result["reason"]].append((row, result["value"]))

    assert (len(rows), by_reason.keys()) == (3080, {"sure", "unsure", "invalid"})
    assert all(value == row["llm"] for row, value in by_reason["unsure"])
    assert all(not row["llm"] for row, _ in by_reason["invalid"])
    right = [value == row["human"] for row, value in by_reason["sure"]]
    assert sum(right) / len(right) > 0.9
