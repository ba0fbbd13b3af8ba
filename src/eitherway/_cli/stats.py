"""`stats`: prints each decision's report, as text or as JSON."""

from datetime import datetime
from typing import Any

from eitherway._base.wording import counted, dollars, duration, failures, percent, share
from eitherway._cli import store, terminal
from eitherway._cli.options import Name, Since, moment
from eitherway._cli.terminal import AsJson
from eitherway._reports import accuracy
from eitherway._reports.decision import DecisionReport, read_headlines, read_report, warnings
from eitherway._reports.learner import UNGUESSED
from eitherway._reports.summary import summarise
from eitherway._store import counts
from eitherway._store.db.sql import Sql

_MAX_CHANGES, _MAX_ANSWERS, _MAX_ROWS = 5, 12, 30


def stats(decision: Name = None, since: Since = None, as_json: AsJson = False) -> None:
    """Show who answered and why, with agreement, accuracy, cost and time."""
    start = moment(since) if since else 0
    store.check_name(decision)

    def report(sql: Sql) -> dict[str, Any]:
        headlines = read_headlines(sql, summarise(sql, decision, start))
        reports = [read_report(sql, of_decision, start) for of_decision in headlines]
        return {
            "decisions": [*map(DecisionReport.as_json, reports)],
            "warnings": warnings(reports),
            "dropped_records": counts.dropped(sql),
        }

    found = store.read(report, {"decisions": [], "warnings": [], "dropped_records": 0})
    if as_json:
        return terminal.print_json(found)
    for figures in found["decisions"]:
        _show(figures)
    for warning in found["warnings"]:
        terminal.say(f"Warning: {warning}")
    if dropped := found["dropped_records"]:
        terminal.say(f"Records dropped because they could not be stored: {dropped:,}.")
    return None if found["decisions"] else terminal.say(store.no_records())


def _show(figures: dict[str, Any]) -> None:
    title = f"{figures['decision']}: {counted(figures['calls'], 'call')}"
    terminal.console().print(terminal.who_answered(title, figures["answers"]))
    cost = figures["cost"]
    lines = {
        "Time": f"{duration(figures['median_seconds'])} median, "
        f"{duration(figures['p95_seconds'])} at the 95th percentile",
        "Model": f"{counted(figures['model_calls'], 'request')}, {figures['input_tokens']:,} "
        f"tokens in, {figures['output_tokens']:,} out",
        "Cost": dollars(cost["known"]),
        "Avoided": dollars(cost["avoided"]),
        "Agreement": "nothing compared yet",
        "Overrides": f"{figures['overridden']:,} ({share(figures['override_rate'])} of calls)",
    }
    if audited := figures["audited"]:
        lines["Model"] += f"; {counted(audited, 'call')} audited"
    if unmetered := figures["calls_with_unknown_tokens"]:
        lines["Model"] += f"; tokens unknown for {counted(unmetered, 'call')}"
    if cost["known"] is not None and cost["unknown_calls"]:
        lines["Cost"] += f", and unknown for {counted(cost['unknown_calls'], 'call')}"
    if cost["unpriced_models"]:
        lines["Cost"] += f"; `eitherway price` can price {', '.join(cost['unpriced_models'])}"
    if compared := figures["compared"]:
        lines["Agreement"] = f"{share(figures['agreed'] / compared)} of the {compared:,} compared"
    for key, noun in (("failed_audits", "audit"), ("failed_shadow_calls", "shadow call")):
        if causes := figures[key]:
            lines["Agreement"] += f"; {failures(causes, noun)}"
    if labelled := figures["accuracy"]["labelled"]:
        served = _share_right(figures, "served")
        lines["Accuracy"] = (
            f"{served} of the served answers, with {counted(labelled, 'call')} labelled"
        )
    if budget := figures["budget"]:
        lines["Budget"] = budget["summary"]
    if learner := figures["learner"]:
        lines["Learner"] = learner["outlook"]
        if learner["checked"]:
            checks = "audit" if learner["teacher"] != "labels" else "label"
            low, high = map(share, learner["interval"])
            lines["Checked"] = (
                f"the learner differs from {learner['differed']:,} of "
                f"{counted(learner['checked'], checks)}, so {low} to {high} of the time"
            )
        if imported := learner["imported"]:
            lines["Imported"] = f"{counted(imported, 'past answer')}, which count as no calls"
        if corrected := learner["corrected"]:
            lines["Corrected"] = f"people's labels overruled {corrected:,} of the model's answers"
        if causes := learner["unguessed"]:
            lines["Unguessed"] = "; ".join(
                f"{n:,} {UNGUESSED.get(c, c)}" for c, n in causes.items()
            )
    if not figures["has_rule"] and not (figures["failed_audits"] or figures["failed_shadow_calls"]):
        del lines["Agreement"]
    for name, line in lines.items():
        terminal.console().print(f" {name:<11}{terminal.escape_control(line)}")
    if learner and learner["answers"]:
        _show_answers(learner["answers"], learner["skips"])
    if len(figures["models"]) > 1:
        _show_models(figures["models"])
    if labelled and figures["has_rule"]:
        _show_accuracy(figures["rules"])
    if figures["fields"]:
        _show_fields(figures["fields"], "Rule" if figures["has_rule"] else "Learner")
    if figures["standings"]:
        _show_standings(figures["standings"], figures["standing_changes"])
    print()


def _share_right(figures: dict[str, Any], side: str) -> str:
    return "–" if (right := figures["accuracy"][side]) is None else share(right)


def _show_answers(answers: list[dict[str, Any]], skips: bool) -> None:
    shown = terminal.table("Answer", "Examples", "Missed", "May miss", "Holds back")
    for one in answers[:_MAX_ANSWERS]:
        is_short = one["examples"] < one["needed"]
        shown.add_row(
            terminal.brief(one["answer"], 40),
            f"{one['examples']:,}" + (f" of {one['needed']:,}" if is_short else ""),
            share(one["missed"]) if skips else "–",
            percent(one["max_missed"]),
            "all calls" if is_short else share(one["held_back"]),
        )
    terminal.print_table(shown, figures_from=1)
    if more := len(answers[_MAX_ANSWERS:]):
        terminal.say(f"And {counted(more, 'answer')} further from their limits. --json has all.")


def _show_accuracy(rules: list[dict[str, Any]]) -> None:
    shown = terminal.table(
        "Rule", "Labelled", "Served right", "Rule", "Model", "Better, on the same calls"
    )
    for rule in sorted(rules, key=lambda rule: -rule["accuracy"]["labelled"])[:_MAX_ROWS]:
        if labelled := rule["accuracy"]["labelled"]:
            same = rule["accuracy_details"]["same_calls"]
            better = same["better"] or ("no clear difference" if same["calls"] else "–")
            shares = (_share_right(rule, side) for side in accuracy.SIDES)
            shown.add_row(terminal.brief(rule["rule"], 40), f"{labelled:,}", *shares, better)
    terminal.print_table(shown, figures_from=1)


def _show_fields(fields: list[dict[str, Any]], guesser: str) -> None:
    shown = terminal.table("Field", "Agreement", "Served right", guesser, "Model")
    for one in fields[:_MAX_ROWS]:
        agreement = share(one["agreed"] / one["compared"]) if one["compared"] else "–"
        shares = (_share_right(one, side) for side in accuracy.SIDES)
        shown.add_row(terminal.brief(one["field"], 40), agreement, *shares)
    terminal.print_table(shown, figures_from=1)


def _show_models(models: list[dict[str, Any]]) -> None:
    shown = terminal.table("Model", "Answered", "Requests", "Tokens in", "Tokens out", "Cost")
    for row in models:
        figures = (
            f"{row[key]:,}" for key in ("answered", "requests", "input_tokens", "output_tokens")
        )
        shown.add_row(terminal.brief(row["model"]), *figures, dollars(row["cost"]))
    terminal.print_table(shown, figures_from=1)


def _show_standings(current: list[dict[str, Any]], changes: list[dict[str, Any]]) -> None:
    several_models = len({row["model"] for row in current}) > 1
    shown = terminal.table("Rule", "Standing", "Differed since", "Outlook")
    for row in current:
        rule = f"{row['rule']} ({row['model']})" if several_models else row["rule"]
        differed = f"{row['differed']:,} of {row['compared']:,}"
        shown.add_row(terminal.brief(rule), row["standing"], differed, row["outlook"])
    terminal.console().print(shown)
    for change in changes[:_MAX_CHANGES]:
        when = datetime.fromisoformat(change["created_at"]).astimezone()
        outdated = ", under earlier code" if change["outdated"] else ""
        terminal.say(
            f"{when:%m-%d %H:%M} {change['rule']} became {change['standing']}{outdated}: "
            f"{change['evidence']}."
        )
