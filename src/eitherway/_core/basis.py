"""A fingerprint of the code that a decision's evidence is about.

It covers a function's source, and whatever that uses from the top level of its own file. Comments,
docstrings, layout and decorators do not count, so a new deadline costs no evidence.
"""

import ast
import functools
import hashlib
import inspect
import linecache
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DIGITS = 12


def fingerprint(*parts: object) -> str:
    """Of functions, by their source, and of plain values. It is the same in every process."""
    described = repr([_describe(part) for part in parts])
    return hashlib.sha256(described.encode(errors="backslashreplace")).hexdigest()[:_DIGITS]


def _describe(part: object) -> object:
    if isinstance(part, functools.partial):
        bound = [*part.args, *sorted(part.keywords.items())]
        return _describe(part.func), [*map(_describe, bound)]
    if isinstance(part, tuple):
        return [*map(_describe, part)]
    if isinstance(part, str | int | float | None):
        return part
    if not callable(part):  # Its `repr` may hold an address.
        return type(part).__qualname__
    function = inspect.unwrap(getattr(part, "__func__", part))
    if inspect.isfunction(function):
        return _source(function.__code__, function.__globals__) or _compiled(function.__code__)
    if inspect.isfunction(call := type(part).__call__):
        return _describe(call)
    return getattr(part, "__qualname__", type(part).__qualname__)


def _source(code: CodeType, module: dict[str, object]) -> list[str]:
    linecache.checkcache(code.co_filename)  # It may have been edited, and then reloaded.
    try:
        file = _parsed("".join(linecache.getlines(code.co_filename, module)))
    except (SyntaxError, ValueError):
        return []
    found = list(file.functions.get((code.co_name, code.co_firstlineno), ()))
    for node in found:  # It grows as it goes.
        for name in sorted(_names_used(node)):
            found += [maker for maker in file.makers.get(name, ()) if maker not in found]
    return [ast.unparse(node) for node in found]


def _compiled(constant: object) -> object:
    """For code with no source, as in `python -c`. It changes with the version of Python."""
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, [*map(_compiled, constant.co_consts)]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


class _File:
    def __init__(self, text: str) -> None:
        tree = ast.parse(text)
        self.functions: defaultdict[tuple[str, int], list[ast.AST]] = defaultdict(list)
        """By name and first line, as a code object has them."""
        self.makers: defaultdict[str, list[ast.AST]] = defaultdict(list)
        """The top-level statements that define each name."""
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
            for name in _names_made(statement):
                self.makers[name].append(statement)


_parsed = functools.lru_cache(maxsize=2)(_File)


def _names_made(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        yield statement.name
    elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        for target in (
            statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        ):
            yield from (node.id for node in ast.walk(target) if isinstance(node, ast.Name))


def _names_used(node: ast.AST) -> set[str]:
    """Less its own arguments and variables."""
    names = [one for one in ast.walk(node) if isinstance(one, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {one.arg for one in ast.walk(node) if isinstance(one, ast.arg)}
    return {name.id for name in names} - own
