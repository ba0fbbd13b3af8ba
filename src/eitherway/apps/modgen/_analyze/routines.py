"""Separates triggers that only set a timestamp from routines with logic that must be ported."""

import re
from dataclasses import dataclass

from eitherway.apps.modgen._analyze.definitions import NOW
from eitherway.apps.modgen._analyze.schema import Feature, Schema
from eitherway.apps.modgen._analyze.statements import Statement
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    full_name,
    last_part,
    pattern,
    split_list,
)

ROUTINE = pattern(
    r"CREATE (?:OR (?:REPLACE|ALTER) )?(?:DEFINER\s*=\s*\S+ )?"
    r"(?:(?:TEMP|TEMPORARY|CONSTRAINT|AGGREGATE) )?"
    rf"(TRIGGER|FUNCTION|PROC(?:EDURE)?|EVENT(?: TRIGGER)?|RULE|AGGREGATE)\b\s*"
    rf"(?:IF NOT EXISTS )?({NAME})(.*)"
)
_TRIGGER = pattern(rf"(.*?)\bON\b\s*({NAME})(.*)")
_EXECUTES = pattern(rf"\bEXECUTE (?:FUNCTION|PROCEDURE) ({NAME})\s*\((.*)\)")
_BODY = pattern(r"\bAS\s*(?:(\$\w*\$)(.*)\1|'(.*)')")
_TRIGGER_BODY = pattern(r"(?:.*?\bBEGIN\b|.*?\bFOR EACH ROW\b)(.*)")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
# Control flow to ignore. A condition counts as logic only if it has a query or a function call.
_CONTROL_FLOW = pattern(
    r"\b(?:ELS)?IF\b(?:(?!\bTHEN\b|\bSELECT\b|;|\b(?!ROW\b|IF\b|AND\b|OR\b|NOT\b)\w+\s*\().)*\bTHEN\b|"
    r"\b(?:BEGIN|END IF|END|ELSE|RETURN (?:NEW|OLD))\b"
)
_UPDATE = pattern(rf"UPDATE\b\s*({NAME})\s*SET\b(.*?)\bWHERE\b(?!.*\bSELECT\b).*\b(?:NEW|OLD)\..*")
_SET_NOW = pattern(rf"(NEW\s*\.\s*)?({IDENTIFIER})\s*:?=\s*{NOW}")


@dataclass(frozen=True)
class Routine:
    kind: str
    name: str
    rest: str
    statement: Statement

    @property
    def table(self) -> str:
        """The table of a trigger or a rule, without its schema."""
        found = _TRIGGER.match(self.rest) if self.kind in ("trigger", "rule") else None
        return last_part(found[2]) if found else ""


def add_features(schema: Schema, routines: list[Routine]) -> None:
    """Adds routines with logic to `schema.features`. A trigger and its function count as one."""
    functions = {last_part(r.name).casefold(): r for r in routines if r.kind == "function"}
    used = set()
    for trigger in (routine for routine in routines if routine.kind == "trigger"):
        call = _EXECUTES.search(trigger.rest)
        function = functions.get(last_part(call[1]).casefold()) if call else None
        used.add(function)
        if not _absorb_trigger(schema, trigger, function):
            _add(schema, trigger, function)
    for routine in routines:
        is_trivial = routine.kind == "function" and _columns_set_to_now(
            _body_of(routine), table=None
        )
        if routine.kind != "trigger" and routine not in used and not is_trivial:
            _add(schema, routine, None)
    schema.features.sort(key=lambda feature: (feature.file or "", feature.line or 0))


def _add(schema: Schema, routine: Routine, function: Routine | None) -> None:
    source = ";\n\n".join(part.statement.text for part in (function, routine) if part)
    name, at = full_name(routine.name, schema.dialect), routine.statement
    schema.features.append(Feature(routine.kind, name, at.line, source, at.file))


def _absorb_trigger(schema: Schema, trigger: Routine, function: Routine | None) -> bool:
    """If the trigger only sets timestamps, marks those columns as automatic and returns True."""
    if not (match := _TRIGGER.match(trigger.rest)):
        return False
    call = _EXECUTES.search(match[3])
    if call and last_part(call[1]).lower() == "moddatetime":
        columns = [last_part(call[2])]
    elif call:
        columns = _columns_set_to_now(_body_of(function), match[2]) if function else []
    else:
        body = _TRIGGER_BODY.match(match[3])
        columns = _columns_set_to_now(body[1], match[2]) if body else []
    table = schema.table(full_name(match[2], schema.dialect))
    for column in filter(None, (table.column(name) for name in columns if table)):
        column.filled = column.filled or "now"
        column.touched |= "UPDATE" in match[1].upper() and "creat" not in column.name.lower()
    return bool(columns)


def _body_of(function: Routine) -> str:
    match = _BODY.search(function.rest)
    return (match[2] or (match[3] or "").replace("''", "'")) if match else ""


def _columns_set_to_now(body: str, table: str | None) -> list[str]:
    """Returns the columns that `body` sets to the current time, or none if it does more."""
    columns = []
    code = _CONTROL_FLOW.sub(" ", _COMMENT.sub(" ", body))
    for step in filter(None, map(str.strip, code.split(";"))):
        update = _UPDATE.fullmatch(step)
        if update and last_part(update[1]).casefold() != last_part(table or "").casefold():
            return []
        for part in split_list(update[2] if update else re.sub(r"(?i)^SET\b", "", step)):
            if not ((stamp := _SET_NOW.fullmatch(part)) and (update or stamp[1])):
                return []
            columns.append(last_part(stamp[2]))
    return columns
