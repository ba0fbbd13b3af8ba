"""Splits a dump into statements as it is streamed. Data rows are skipped, never stored."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from eitherway.apps.modgen._analyze.schema import Dialect
from eitherway.apps.modgen._analyze.syntax import pattern

MAX_STATEMENT_CHARS = 2**20
_CHUNK_SIZE = 2**16

_DATA = pattern(r"\s*(INSERT|REPLACE)\b")
_COPY = pattern(r"COPY\b.*\bFROM stdin\b")
_DELIMITER = pattern(r"\s*DELIMITER (\S{1,8})\s*")
_HAS_BLOCKS = pattern(
    r"\s*CREATE (?:(?:OR (?:REPLACE|ALTER)|TEMP\w*|CONSTRAINT|DEFINER\s*=\s*\S+) )*"
    r"(TRIGGER|PROC(?:EDURE)?|FUNCTION|EVENT)\b"
)
_NEW_STATEMENT = pattern(r"CREATE (?:OR REPLACE )?(TABLE|TRIGGER|PROCEDURE|FUNCTION)\b")
# Where a migration for dbmate, goose or sql-migrate begins its up or its down section.
_DIRECTION = pattern(r"\s*--\s*(?:migrate:|\+goose |\+migrate )(up|down)\b")
# SQL Server needs no semicolons, and ends a batch with GO.
_GO = pattern(r"\s*GO(?: \d+)?\s*;?\s*(?:--.*)?")
_NEW_IN_BATCH = pattern(
    r"\s*(CREATE|ALTER (?:TABLE|DATABASE)|DROP (?:TABLE|INDEX|VIEW)|INSERT|EXEC(?:UTE)?|IF|USE|"
    r"DECLARE|PRINT|COMMIT)\b|BEGIN\b|END\b|SET (?!NULL|DEFAULT)"
)
_BLOCK_WORD = pattern(r"(?<![.\w])(BEGIN|CASE|END(?: (?:IF|LOOP|WHILE|REPEAT|CASE))?)\b")
_RULE = pattern(r"\s*CREATE (OR REPLACE )?RULE\b")


class Statement(NamedTuple):
    line: int | None
    text: str
    fault: str | None = None
    file: str | None = None


def statements(stream: TextIO, dialect: Dialect) -> Iterator[Statement]:
    splitter, line, at_line_start = _Splitter(dialect), 1, True
    while chunk := stream.readline(_CHUNK_SIZE):
        for _ in range(64):  # Never split a long line inside a token such as \' or */.
            if chunk[-1] not in "\\'\"`/*-$;" or not (more := stream.read(1)):
                break
            chunk += more
        yield from splitter.feed(chunk, line, at_line_start)
        at_line_start = chunk.endswith("\n")
        line += at_line_start
    yield from splitter.finish()


class _Splitter:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._set_delimiter(";")
        self._closer: re.Pattern[str] | None = None
        """Matches up to the end of the open quote or comment, if there is one."""
        self._in_comment = self._in_rows = self._is_down = False
        self._reset()

    def feed(self, chunk: str, line: int, at_line_start: bool) -> Iterator[Statement]:
        if self._in_rows:
            self._in_rows = not (at_line_start and chunk.rstrip() == "\\.")
            return
        if at_line_start and not self._closer and (section := _DIRECTION.match(chunk)):
            yield from self._end()
            self._is_down = section[1].lower() == "down"
        if self._is_down:
            return
        if at_line_start and not (self._line or self._closer) and self._is_client_command(chunk):
            return
        may_end = self._dialect == "sqlserver" and at_line_start and not self._closer
        if may_end and _GO.fullmatch(chunk):
            yield from self._end()
            return
        if may_end and _NEW_IN_BATCH.match(chunk) and not self._in_block():
            yield from self._end()
        if not (self._line or self._closer) and self._one_insert.fullmatch(chunk):
            return
        # A forgotten semicolon must not hide the next statement inside this one.
        is_new = at_line_start and self._line and not self._closer and _NEW_STATEMENT.match(chunk)
        if is_new and not _HAS_BLOCKS.match("".join(self._text)):
            yield from self._end()
        pos = 0
        while pos < len(chunk):
            if self._closer:
                pos = self._skip_quoted(self._closer, chunk, pos, line)
                continue
            if self._is_data:  # One match takes a whole run of rows.
                pos = self._rows.match(chunk, pos).end()  # type: ignore[union-attr]
            match = self._opener.search(chunk, pos)
            self._append(chunk[pos : match.start() if match else None], line, is_code=True)
            if not match:
                return
            pos = match.end()
            if match.lastgroup == "end" and not self._in_block():
                yield from self._end()
            else:
                self._open(match, line)

    def finish(self) -> Iterator[Statement]:
        if (self._closer and self._line) or self._in_rows:
            fault = "The file ends inside this statement. Is a quote open, or the file cut off?"
            yield Statement(self._line or self._last_line, "".join(self._text) or "COPY", fault)
        else:
            yield from self._end()

    def _reset(self) -> None:
        self._text: list[str] = []
        self._code: list[str] = []
        """The statement's text without its quoted parts."""
        self._line, self._length, self._is_data = 0, 0, False

    def _set_delimiter(self, delimiter: str) -> None:
        self._delimiter, is_mysql = delimiter, self._dialect == "mysql"
        quotes = {
            "postgres": r"""(?<![\w$])(?:[Ee]'|\$(?:[^\W\d]\w*)?\$)|['"]""",
            "mysql": r"""['"`]""",
            "sqlite": r"""['"`\[]""",
            "sqlserver": r"""['"\[]""",
        }[self._dialect]
        # MySQL runs what is inside /*! */, so drop only the markers. Version 999999 never runs.
        marks = r"|(?P<mark>/\*M?!(?!999999)\d*|\*/)" if is_mysql else ""
        comments = r"--(?=\s|$)|#|/\*" if is_mysql else r"--|/\*"
        self._opener = re.compile(
            rf"(?P<end>{re.escape(delimiter)}){marks}|(?P<comment>{comments})|(?P<quote>{quotes})"
        )
        string = r"'(?:[^'\\]++|\\.)*+'" if is_mysql else r"'[^']*+'"
        plain = r"""[^'"`;$#/\\-]++|-(?!-)|"\w*+"|`\w*+`"""
        self._one_insert = re.compile(rf"INSERT\b(?:{plain}|{string})*+;\s*")
        self._rows = re.compile(rf"(?:[\d,() .]++|NULL|{string})*+", re.DOTALL)

    def _is_client_command(self, line: str) -> bool:
        """Whether the line is for the client, like `\\connect`. Applies any `DELIMITER`."""
        if match := _DELIMITER.fullmatch(line):
            self._set_delimiter(match[1])
        return bool(match or re.match(r"\s*[\\.][a-z]", line))

    def _open(self, match: re.Match[str], line: int) -> None:
        token = match[0]
        self._in_comment = match.lastgroup == "comment"
        self._append(token if match.lastgroup in ("quote", "end") else " ", line, is_code=True)
        if self._in_comment:
            self._closer = re.compile(r".*?\*/" if token == "/*" else r".*?\n", re.DOTALL)
        elif match.lastgroup == "quote":
            end = re.escape({"[": "]"}.get(token, token.lstrip("Ee")))
            escapes = token[0] in "Ee" or (self._dialect == "mysql" and token != "`")
            body = rf"(?:[^{end}\\]++|\\.|{end}{end})*+" if escapes else ".*?"
            self._closer = re.compile(body + end, re.DOTALL)

    def _skip_quoted(self, closer: re.Pattern[str], chunk: str, pos: int, line: int) -> int:
        closed = closer.match(chunk, pos)
        end = closed.end() if closed else len(chunk)
        if not self._in_comment:
            self._append(chunk[pos:end], line, is_code=False)
        elif chunk[end - 1 : end] == "\n":
            self._append("\n", line, is_code=True)
        self._closer = None if closed else closer
        return end

    def _append(self, text: str, line: int, *, is_code: bool) -> None:
        if self._is_data or not (self._line or text.strip()):
            return
        if not self._line:
            self._line, self._is_data = line, bool(_DATA.match(text))
        self._length += len(text)
        if self._length <= MAX_STATEMENT_CHARS:
            self._text.append(text[:80] if self._is_data else text)
            self._code.append(text if is_code else " ")

    def _in_block(self) -> bool:
        """Whether a `;` here is inside a routine's BEGIN ... END or a rule's brackets."""
        if self._delimiter != ";" or self._length > MAX_STATEMENT_CHARS:
            return False
        code, has_blocks = "".join(self._code), _HAS_BLOCKS.match("".join(self._text))
        if self._dialect == "sqlserver":  # A routine takes the rest of its batch.
            return bool(has_blocks)
        if _RULE.match(code):
            return code.count("(") > code.count(")")
        words = [word.upper() for word in _BLOCK_WORD.findall(code)] if has_blocks else []
        closed = sum(word == "END" or word.endswith(" CASE") for word in words)
        return "BEGIN" in words and sum(word in ("BEGIN", "CASE") for word in words) > closed

    def _end(self) -> Iterator[Statement]:
        text, self._last_line = "".join(self._text).strip(), self._line
        self._in_rows = bool(_COPY.match(text))
        if self._length > MAX_STATEMENT_CHARS:
            yield Statement(self._line, text, f"Longer than {MAX_STATEMENT_CHARS >> 20} MB.")
        elif text and not (self._is_data or self._in_rows):
            yield Statement(self._line, text)
        self._reset()
