"""Generates the `code` form: a FastAPI and SQLAlchemy project."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import jinja2

from eitherway.apps.modgen._analyze.schema import Schema, place
from eitherway.apps.modgen._execute import python, samples
from eitherway.apps.modgen._module import Entity, Module
from eitherway.apps.modgen._names import class_name, one_line

_FILES = (
    "pyproject.toml", "app/__init__.py", "app/main.py", "app/database.py", "app/crud.py",
    "app/models.py", "app/schemas.py", "app/routes/__init__.py", "tests/conftest.py",
    "tests/samples.py", "tests/test_api.py", "alembic.ini", "app/migrations/env.py",
    "app/migrations/script.py.mako", "app/migrations/versions/0001_baseline.py",
)  # fmt: skip


def project(module: Module) -> dict[str, str]:
    files = {path: _render(path.replace("/", "."), module=module) for path in _FILES}
    for entity in module.entities:
        files[f"app/routes/{entity.name}.py"] = _render(
            "app.routes.entity.py", module=module, entity=entity
        )
    return _format_code(files)


def readme(module: Module, schema: Schema, notes: Sequence[str], *, with_screens: bool) -> str:
    return _render(
        "README.md", module=module, schema=schema, notes=notes, with_screens=with_screens
    )


def _dependencies(entity: Entity, module: Module) -> list[str]:
    """Returns the entities that need a row before this one can have one, in creation order."""
    graph, stack = {}, [entity]
    while stack:
        if (current := stack.pop()).name not in graph:
            graph[current.name] = [r.target for r in current.relations if current.requires(r)]
            stack += map(module.entity, graph[current.name])
    return [name for name in TopologicalSorter(graph).static_order() if name != entity.name]


def _format_code(files: dict[str, str]) -> dict[str, str]:
    """Runs Ruff to remove unused imports and format the code."""
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text, encoding="utf-8", newline="\n")
        ruff = [sys.executable, "-P", "-m", "ruff"]
        flags = ["--quiet", "--no-cache", "--no-respect-gitignore"]
        for step in (["check", "--fix-only", "--select", "F401,I"], ["format"]):
            subprocess.run([*ruff, *step, *flags], cwd=folder, check=True, capture_output=True)
        return {path: Path(folder, path).read_text(encoding="utf-8") for path in files}


def _escape(text: str) -> str:
    """Escapes text for Markdown and HTML, on one line."""
    return re.sub(r"[\\`*\[\]<>|&#~]|\b_|_\b|^[-+=]", r"\\\g<0>", one_line(text))


def _fenced(source: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", source)), default=0))
    return f"{fence}{language}\n{source.strip()}\n{fence}"


def _render(template: str, **context: object) -> str:
    return _templates().get_template(f"{template}.jinja").render(context)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        python=python, samples=samples, place=place, dependencies=_dependencies
    )
    environment.filters.update(
        literal=repr, tuple=tuple, klass=class_name, text=_escape, fenced=_fenced
    )
    return environment
