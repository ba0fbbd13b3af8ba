"""Runs each page as a reader would: its scripts and commands in order, in one folder."""

import inspect
import random
import re
import shlex
import shutil
import sys

import pytest
from openai.types.shared import chat_model

import eitherway as ew
from eitherway._cli.batch.target import load
from tests.support.processes import PYTHON, ROOT, eitherway, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Those that install, serve until stopped or take minutes. Other tests and `.ci/wheel` run them.
NOT_RUN = re.compile(
    r"pip |make |export |eitherway (console|demo|modgen serve)|.*benchmarks\.|.*=URL"
)

APP = """
import eitherway as ew

@ew.decision(prompt="Route this support ticket.")
def route(text: str) -> ew.Ruling[str]:
    return ew.unsure("billing" if "refund" in text else "other", score=len(text))
"""


@pytest.fixture
def folder(tmp_path):
    """What the pages take their reader to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "src/eitherway/apps/coach/demo.csv", tmp_path / "strong.csv")
    (tmp_path / "dump.sql").write_text("CREATE TABLE book (id int PRIMARY KEY, title text);")
    (tmp_path / "app.py").write_text(APP)
    return tmp_path


def log_answers(folder):
    route, chance = load(f"{folder}/app.py:route"), random.Random(0)
    for number in range(200):
        topic, queue = chance.choice([("a refund", "billing"), ("my screen", "other")])
        with ew.testing.force_answer(queue):
            route(f"About {topic}, case {number}")
    ew.flush()


def steps(page, folder):
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.S):
        if language == "python":
            named = re.match(r"# (\w+\.py)", code)
            (script := folder / (named[1] if named else "example.py")).write_text(code)
            if "import dask" not in code:  # It needs a cluster, as in `tests/hosts`.
                yield [*PYTHON, script]
            continue
        for line in code.replace("\\\n", "").splitlines():
            if not NOT_RUN.match(line):
                program, *arguments = shlex.split(line, comments=True)
                yield [program, *arguments]


def run_step(command, folder):
    program, *arguments = command
    if program == "eitherway":
        return eitherway(*arguments, cwd=folder)
    if program not in ("python", sys.executable):
        arguments = ["-m", program, *arguments]
    return run([sys.executable, *arguments], cwd=folder, timeout=300)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    if re.search(r"^eitherway (log|calibrate|trial) route", page.read_text(), re.M):
        log_answers(folder)
    for command in steps(page, folder):
        done = run_step(command, folder)
        assert done.returncode == 0, (command, done.stderr)
        assert "Warning:" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w/.]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / (path or page.name)).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert anchor in ["", *(re.sub(r"\W+", "-", heading.lower()) for heading in headings)]


def test_the_docs_name_no_model_that_openai_is_shutting_down():
    listed, _, deprecated = inspect.getsource(chat_model).partition("Deprecated values")
    assert "shutdown date: 2026-12-11" in " ".join(deprecated.split())
    files = [*PAGES, *(ROOT / "src").rglob("*.py"), *(ROOT / "examples").glob("*.py")]
    named = {name for f in files for name in re.findall(r"\bgpt-[\w.-]*\w", f.read_text())}
    assert named
    for name in named:
        assert (f'"{name}"' in listed, f'"{name}"' in deprecated) == (True, False), name
