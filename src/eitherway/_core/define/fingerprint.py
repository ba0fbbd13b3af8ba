"""A fingerprint of the code that a decision's evidence is about.

It covers a function's source, and whatever that uses from its class or the top level of its file.
Comments, docstrings, layout and decorators do not count, so a new deadline costs no evidence.
"""

import ast
import functools
import hashlib
import inspect
import linecache
from collections import defaultdict
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import NamedTuple

from eitherway._core.define.spelling import DIALECTS, Dialect, Source, respell_characters

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DIGITS = 12


class Repr(NamedTuple):
    """A part that is hashed by its `repr`."""

    value: object


def fingerprints(*parts: object) -> tuple[str, ...]:
    """Hash functions by their source, and other parts by value. Every Python gets the same hashes.

    Stored evidence is keyed by them, so they must never change for the same code. Most code has
    one. Any others are those that releases up to 0.2.0 stored for it on Python 3.12 and later.
    """
    described = [*map(_describe, parts)]
    texts = (respell_characters(repr(_spelt(described, one)), one) for one in DIALECTS)
    return tuple(
        hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_DIGITS]
        for text in dict.fromkeys(texts)
    )


def _spelt(part: object, dialect: Dialect) -> object:
    match part:
        case Source():
            return part.spelt(dialect)
        case Repr(value):
            return respell_characters(repr(value), dialect)
        case list() | tuple():
            return type(part)(_spelt(item, dialect) for item in part)
    return part


def _describe(part: object) -> object:
    if isinstance(part, functools.partial):
        bound = [*part.args, *sorted(part.keywords.items())]
        return _describe(part.func), [*map(_describe, bound)]
    if isinstance(part, Repr | str | int | float | None):
        return part
    if isinstance(part, tuple):
        return [*map(_describe, part)]
    if not callable(part):  # Its `repr` may hold an address.
        return type(part).__qualname__
    function = inspect.unwrap(getattr(part, "__func__", part))
    if inspect.isfunction(function):
        return _source(function.__code__, function.__globals__) or _compiled(function.__code__)
    if inspect.isfunction(call := type(part).__call__):
        return _describe(call)
    return getattr(part, "__qualname__", type(part).__qualname__)


def _source(code: CodeType, module: dict[str, object]) -> list[Source]:
    linecache.checkcache(code.co_filename)  # It may have been edited, and then reloaded.
    try:
        return _with_what_it_uses(code, "".join(linecache.getlines(code.co_filename, module)))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _with_what_it_uses(code: CodeType, text: str) -> list[Source]:
    file = _parsed(text)
    found = list(file.functions.get((code.co_name, code.co_firstlineno), ()))
    for node in found:  # A worklist: the loop appends to it.
        for name in sorted(_names_used(node)):
            found += [definer for definer in file.definers.get(name, ()) if definer not in found]
    return [*map(Source, found)]


def _compiled(constant: object) -> object:
    """Describe code that has no source, as in `python -c`. Bytecode changes with Python."""
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, [*map(_compiled, constant.co_consts)]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


class _File:
    def __init__(self, text: str) -> None:
        tree = ast.parse(text)
        self.functions: defaultdict[tuple[str, int], list[ast.AST]] = defaultdict(list)
        """By name and first line, as a code object has them."""
        self.definers: defaultdict[str, list[ast.AST]] = defaultdict(list)
        """The statements that define or change each top-level name, and each `self.NAME`."""
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Lambda):
                self.functions["<lambda>", node.lineno].append(node)
            elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
                first = node.decorator_list[0] if node.decorator_list else node
                self.functions[node.name, first.lineno].append(node)
                node.decorator_list = []
                if ast.get_docstring(node) is not None:
                    del node.body[0]
        for statement in tree.body:
            for name in _names_defined(statement):
                self.definers[name].append(statement)
            for member in statement.body if isinstance(statement, ast.ClassDef) else ():
                for name in _names_defined(member):
                    self.definers[f"self.{name}"].append(member)


_parsed = functools.lru_cache(maxsize=2)(_File)


def _names_defined(statement: ast.AST) -> Iterator[str]:
    """The names that a statement assigns, defines or may change, as `WORDS.add(...)` does."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.Name(name, ast.Store()):
            yield name
        case ast.Expr(ast.Call(ast.Attribute(owner))) | ast.Subscript(owner, _, ast.Store()):
            yield from _names_used(owner)
        case ast.comprehension() | ast.Lambda():
            pass
        case _:
            for part in ast.iter_child_nodes(statement):
                yield from _names_defined(part)


def _names_used(node: ast.AST) -> set[str]:
    """The names that a node reads, apart from a function's own arguments and variables."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.Attribute(ast.Name("self" | "cls"), name):
            return {f"self.{name}"}
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            own = {one.arg for one in ast.walk(node.args) if isinstance(one, ast.arg)}
            own |= {
                target.id
                for line in ast.walk(node)
                if isinstance(line, ast.Assign)
                for target in line.targets
                if isinstance(target, ast.Name)
            }
            heading = [node.args, *filter(None, [node.returns])]
            return _used_by(heading) | (_used_by(node.body) - own)
    return _used_by(ast.iter_child_nodes(node))


def _used_by(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in _names_used(node)}
