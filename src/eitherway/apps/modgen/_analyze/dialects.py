"""Tells which database a script was written for."""

import re
from collections.abc import Iterable
from typing import get_args

from eitherway.apps.modgen._analyze.schema import SqlDialect
from eitherway.apps.modgen._analyze.syntax import pattern
from eitherway.plugin import Problem

DIALECTS: tuple[SqlDialect, ...] = get_args(SqlDialect)

_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver", "tsql": "sqlserver"}
_HINTS: dict[SqlDialect, re.Pattern[str]] = {
    "postgres": pattern(
        r"(?m)^\\\w+|\$\w*\$|::\w|OWNER TO|ALTER TABLE ONLY|\bpg_catalog\b|\b(big)?serial\b|"
        r"\btimestamptz\b|with time zone|\bjsonb\b|\bpublic\.|AS ENUM|plpgsql"
    ),
    "mysql": pattern(r"/\*M?!\d+|\bENGINE\s*=|\bAUTO_INCREMENT\b|\bDELIMITER\b|\bENUM\s*\('"),
    "sqlserver": pattern(
        r"(?m)^GO\s*$|\bdbo\]?\.|(?<!AS\s)\bIDENTITY\]?\s*\(\s*\d|\b(NON)?CLUSTERED\b|\(max\)|"
        r"\buniqueidentifier\b|\bdatetime2\b|\bANSI_NULLS\b|\bgetdate\(|\bOBJECT_ID\("
    ),
    "sqlite": pattern(r"\bPRAGMA\b|\bAUTOINCREMENT\b|\bsqlite_\w+|WITHOUT ROWID|\browid\b"),
}
_NOT_POSTGRES = pattern(r"TABLE \[|\b(DATETIME|BLOB|NVARCHAR)\b|\bTRIGGER\b[^;]*?\bBEGIN\b")
_ROWS = re.compile(r"^(?:INSERT\b.*|[^\t\n]+\t.*\t.*)$", re.IGNORECASE | re.MULTILINE)
# MySQL runs what is in /*! */, so that is no comment.
_COMMENT_OR_QUOTED = re.compile(
    r"""--.*|(?<!\S)#(?![>\w-]).*|^#.*|/\*(?!M?!)(?s:.*?)(?:\*/|\Z)|('[^']*'|"[^"]*"|`[^`]*`)""",
    re.MULTILINE,
)


def named(name: str) -> SqlDialect:
    wanted = _ALIASES.get(name.lower(), name.lower())
    if wanted not in DIALECTS:
        raise Problem(f"There is no dialect {name[:40]!r}. Use one of: {', '.join(DIALECTS)}.")
    return DIALECTS[DIALECTS.index(wanted)]


def guess(samples: Iterable[str]) -> SqlDialect:
    """Goes by the code at each file's start. Rows, comments and quoted text have no say."""
    code = "\n".join(
        _COMMENT_OR_QUOTED.sub(lambda m: m[1][0] * 2 if m[1] else " ", _ROWS.sub("", sample))
        for sample in samples
    )
    votes = {dialect: len(hints.findall(code)) for dialect, hints in _HINTS.items()}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "mysql" if "`" in code else "sqlite" if _NOT_POSTGRES.search(code) else "postgres"
