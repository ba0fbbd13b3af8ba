"""A check's condition, in the part of SQL that means the same in every database.

Nothing else of a source's SQL ever reaches a database or generated code.
"""

import re
from collections.abc import Callable
from functools import lru_cache

import sqlglot
from sqlglot import exp

OPERATORS: dict[type[exp.Expr], str] = {
    exp.EQ: "==", exp.NEQ: "!=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=",
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*",
}  # fmt: skip
FUNCTIONS: dict[type[exp.Expr], str] = {
    exp.Length: "char_length", exp.Lower: "lower", exp.Upper: "upper", exp.Trim: "trim",
    exp.Abs: "abs",
}  # fmt: skip
_OTHERS = (
    exp.And, exp.Or, exp.Not, exp.Paren, exp.In, exp.Between, exp.Is, exp.Neg, exp.Column,
    exp.Identifier, exp.Literal, exp.Boolean, exp.Null,
)  # fmt: skip
_NUMBERS = tuple(exp.DataType.NUMERIC_TYPES)
_MAX_NODES = 300


def portable(condition: exp.Expr, field_of: Callable[[str], str | None]) -> str | None:
    """Returns the condition over fields' names, or None if it cannot be carried over."""
    if sum(1 for _ in condition.walk()) > _MAX_NODES:
        return None
    tree = exp.paren(condition)
    for node in reversed(list(tree.walk())):
        if (simpler := _simpler(node)) is not node and node is not tree:
            node.replace(simpler)
    for column in list(tree.find_all(exp.Column)):
        if not (name := field_of(column.name)):
            return None
        column.replace(exp.column(name, quoted=True))
    text = tree.unnest().sql(comments=False)
    return text if parse(text) else None


def parse(text: str) -> exp.Expr | None:
    """Returns the tree of a portable condition. None for any other text."""
    try:
        tree = sqlglot.parse_one(text)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    is_test = isinstance(tree, exp.Predicate | exp.Connector | exp.Not)
    return (
        tree if is_test and tree.find(exp.Column) and all(map(_is_allowed, tree.walk())) else None
    )


@lru_cache(maxsize=1024)
def fields_in(text: str) -> tuple[str, ...]:
    return tuple(sorted({column.name for column in sqlglot.parse_one(text).find_all(exp.Column)}))


@lru_cache(maxsize=1024)
def for_database(text: str, dialect: str, column_of: Callable[[str], str]) -> str:
    tree = sqlglot.parse_one(text)
    for column in list(tree.find_all(exp.Column)):
        column.replace(exp.column(column_of(column.name), quoted=True))
    return tree.sql({"postgresql": "postgres"}.get(dialect, dialect), comments=False)


def _simpler(node: exp.Expr) -> exp.Expr:
    """Undoes what PostgreSQL and MySQL add when they print a condition."""
    match node:
        case exp.Cast() if isinstance(node.this, exp.Literal) and node.is_type(*_NUMBERS):
            is_number = re.fullmatch(r"-?\d+(\.\d+)?", node.name)
            return exp.Literal.number(node.name) if is_number else node
        case exp.Cast() if isinstance(node.this, exp.Literal | exp.Array):
            return exp.maybe_copy(node.this)
        case exp.Cast() if isinstance(node.this, exp.Column) and node.is_type("text", "decimal"):
            return exp.maybe_copy(node.this)
        case exp.Paren() if isinstance(node.this, exp.Literal | exp.Column | exp.Array):
            return exp.maybe_copy(node.this)
        case exp.National():
            return exp.Literal.string(node.name)
        case exp.Introducer() if node.expression.is_string:
            return exp.Literal.string(node.expression.name)
        case exp.EQ() if isinstance(node.expression, exp.Any) and (
            values := node.expression.find(exp.Array)
        ):
            return exp.In(this=node.this.copy(), expressions=values.copy().expressions)
    return node


def _is_allowed(node: exp.Expr) -> bool:
    if type(node) in FUNCTIONS:
        return not any(value for name, value in node.args.items() if name != "this")
    if isinstance(node, exp.Literal) and not node.is_string:
        return bool(re.fullmatch(r"\d{1,30}(\.\d{1,30})?", node.name))
    if isinstance(node, exp.In):
        return bool(node.expressions)
    if isinstance(node, exp.Is):
        return isinstance(node.expression, exp.Null)
    if isinstance(node, exp.Between):
        return not node.args.get("symmetric")
    return type(node) in (*OPERATORS, *_OTHERS)
