"""`code`: a FastAPI and SQLAlchemy project."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import jinja2

from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.apps.modgen._execute import python
from eitherway.apps.modgen._module import Entity, Module
from eitherway.apps.modgen._names import class_name, one_line

_FILES = (
    *("pyproject.toml", "app/__init__.py", "app/main.py", "app/database.py", "app/crud.py"),
    *("app/models.py", "app/schemas.py", "app/routes/__init__.py"),
    *("tests/conftest.py", "tests/samples.py", "tests/test_api.py"),
)


def project(module: Module) -> dict[str, str]:
    files = {path: _render(path.replace("/", "."), module=module) for path in _FILES}
    for entity in module.entities:
        files[f"app/routes/{entity.name}.py"] = _render(
            "app.routes.entity.py", module=module, entity=entity
        )
    return _tidied(files)


def readme(module: Module, schema: Schema, notes: Sequence[str], *, with_screens: bool) -> str:
    return _render(
        "README.md", module=module, schema=schema, notes=notes, with_screens=with_screens
    )


def _needed_first(entity: Entity, module: Module) -> list[str]:
    graph, waiting = {}, [entity]
    while waiting:
        if (one := waiting.pop()).name not in graph:
            graph[one.name] = [r.target for r in one.relations if one.needs(r)]
            waiting += map(module.entity, graph[one.name])
    return [name for name in TopologicalSorter(graph).static_order() if name != entity.name]


def _tidied(files: dict[str, str]) -> dict[str, str]:
    """Ruff drops the imports that this module does not need, and lays the code out."""
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text, encoding="utf-8", newline="\n")
        for step in (["check", "--fix-only", "--select", "F401,I"], ["format"]):
            ruff = [
                sys.executable,
                "-P",
                "-m",
                "ruff",
                *step,
                "--quiet",
                "--no-cache",
                "--no-respect-gitignore",
            ]
            subprocess.run(ruff, cwd=folder, check=True, capture_output=True)
        return {path: Path(folder, path).read_text(encoding="utf-8") for path in files}


def _as_markdown(text: str) -> str:
    """One line, with nothing that Markdown or HTML would act on."""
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
    environment.globals.update(python=python, needed_first=_needed_first)
    environment.filters.update(literal=repr, klass=class_name, text=_as_markdown, fenced=_fenced)
    return environment
