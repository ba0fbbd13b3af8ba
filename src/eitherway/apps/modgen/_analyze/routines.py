"""Tells a trigger that only sets a timestamp from one with logic that must be ported."""

import re
from dataclasses import dataclass

from eitherway.apps.modgen._analyze.definitions import NOW
from eitherway.apps.modgen._analyze.schema import Dialect, Feature, Schema
from eitherway.apps.modgen._analyze.statements import Statement
from eitherway.apps.modgen._analyze.syntax import (
    IDENTIFIER,
    NAME,
    full_name,
    last_name,
    pattern,
    split_list,
)

ROUTINE = pattern(
    r"CREATE (?:OR REPLACE )?(?:DEFINER\s*=\s*\S+ )?(?:(?:TEMP|TEMPORARY|CONSTRAINT|AGGREGATE) )?"
    rf"(TRIGGER|FUNCTION|PROCEDURE|EVENT(?: TRIGGER)?|RULE|AGGREGATE)\b\s*"
    rf"(?:IF NOT EXISTS )?({NAME})(.*)"
)
_TRIGGER = pattern(rf"(.*?)\bON\b\s*({NAME})(.*)")
_EXECUTES = pattern(rf"\bEXECUTE (?:FUNCTION|PROCEDURE) ({NAME})\s*\((.*)\)")
_BODY = pattern(r"\bAS\s*(?:(\$\w*\$)(.*)\1|'(.*)')")
_TRIGGER_BODY = pattern(r"(?:.*?\bBEGIN\b|.*?\bFOR EACH ROW\b)(.*)")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
# A condition only chooses when to set it, unless it reads another table or calls something.
_FRAME = pattern(
    r"\b(?:ELS)?IF\b(?:(?!\bTHEN\b|\bSELECT\b|;|\b(?!ROW\b|IF\b|AND\b|OR\b|NOT\b)\w+\s*\().)*\bTHEN\b|"
    r"\b(?:BEGIN|END IF|END|ELSE|RETURN (?:NEW|OLD))\b"
)
_UPDATE = pattern(rf"UPDATE\b\s*({NAME})\s*SET\b(.*?)\bWHERE\b(?!.*\bSELECT\b).*\b(?:NEW|OLD)\..*")
_STAMP = pattern(rf"(NEW\s*\.\s*)?({IDENTIFIER})\s*:?=\s*{NOW}")


@dataclass(frozen=True)
class Routine:
    kind: str
    name: str
    rest: str
    statement: Statement


def add_features(schema: Schema, routines: list[Routine], dialect: Dialect) -> None:
    """A trigger and the function that it runs are one feature."""
    functions = {last_name(r.name).casefold(): r for r in routines if r.kind == "function"}
    used = set()
    for trigger in (routine for routine in routines if routine.kind == "trigger"):
        call = _EXECUTES.search(trigger.rest)
        function = functions.get(last_name(call[1]).casefold()) if call else None
        used.add(function)
        if not _only_stamps(schema, trigger, function, dialect):
            _add(schema, trigger, function, dialect)
    for routine in routines:
        is_stamp = routine.kind == "function" and _stamped(_body_of(routine), table=None)
        if routine.kind != "trigger" and routine not in used and not is_stamp:
            _add(schema, routine, None, dialect)
    schema.features.sort(key=lambda feature: feature.line or 0)


def _add(schema: Schema, routine: Routine, function: Routine | None, dialect: Dialect) -> None:
    source = ";\n\n".join(one.statement.text for one in (function, routine) if one)
    name = full_name(routine.name, dialect)
    schema.features.append(Feature(routine.kind, name, routine.statement.line, source))


def _only_stamps(
    schema: Schema, trigger: Routine, function: Routine | None, dialect: Dialect
) -> bool:
    """If so, the module sets those columns itself."""
    if not (found := _TRIGGER.match(trigger.rest)):
        return False
    call = _EXECUTES.search(found[3])
    if call and last_name(call[1]).lower() == "moddatetime":
        columns = [last_name(call[2])]
    elif call:
        columns = _stamped(_body_of(function), found[2]) if function else []
    else:
        columns = _stamped(body[1], found[2]) if (body := _TRIGGER_BODY.match(found[3])) else []
    table = schema.table(full_name(found[2], dialect))
    for column in filter(None, (table.column(name) for name in columns if table)):
        column.filled = column.filled or "now"
        column.touched |= "UPDATE" in found[1].upper() and "creat" not in column.name.lower()
    return bool(columns)


def _body_of(function: Routine) -> str:
    found = _BODY.search(function.rest)
    return (found[2] or (found[3] or "").replace("''", "'")) if found else ""


def _stamped(body: str, table: str | None) -> list[str]:
    """The columns that it sets to the present moment, if it does nothing else."""
    columns = []
    for step in filter(None, map(str.strip, _FRAME.sub(" ", _COMMENT.sub(" ", body)).split(";"))):
        update = _UPDATE.fullmatch(step)
        if update and last_name(update[1]).casefold() != last_name(table or "").casefold():
            return []
        for one in split_list(update[2] if update else re.sub(r"(?i)^SET\b", "", step)):
            if not ((stamp := _STAMP.fullmatch(one)) and (update or stamp[1])):
                return []
            columns.append(last_name(stamp[2]))
    return columns
