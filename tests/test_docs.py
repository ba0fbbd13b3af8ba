"""Runs each page as a reader would: its scripts and commands in order, in one folder.

- A `python` block is a script. If it starts with `# NAME.py` it is a file: saved, and imported.
- Each line of an `sh` block is a command. `export` sets variables for the rest of the page.
- A `text` block is the output of the code block before it. Spacing, times, costs and ids may
  differ, and `...` stands for anything that the page leaves out.

Every provider's address is that of a mock model on loopback, which answers by keyword.
"""

import doctest
import inspect
import random
import re
import shlex
import shutil

import pytest
from openai.types.shared import chat_model

import eitherway as ew
from eitherway._base.vocabulary import REASONS
from eitherway._batch.target import load
from tests.support.processes import PYTHON, ROOT, eitherway, run
from tests.support.server import answer

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
# Those that install, serve until stopped or take minutes. Other tests and `.ci/wheel` run them.
NOT_RUN = re.compile(r"pip |make |eitherway (console|demo|modgen serve)|.*benchmarks\.|.*=URL")
VARIES = {
    "TIME": r"\b\d\d-\d\d \d\d:\d\d:\d\d\b",
    "DURATION": r"\b\d[\d.]* m?s\b",
    "ID": r"\b[0-9a-f]{32}\b",
    "COST": r"\$\d+\.\d+",
    "RULER": "─+",
}

# The mock gives the first answer whose keyword is in the request's last message.
MOCK_ANSWERS = {
    "Is water wet": "yes",
    "stolen": "lost_or_stolen_card",
    "landlord": "transfer_not_received_by_recipient",
    "shoes": "request_refund",
    "sign in": "urgent",
    "charged": "billing",
    "want a refund": "billing",
    "": "technical",
}

APP = """
import eitherway as ew

@ew.decision(prompt="Route this support ticket.")
def route(text: str) -> ew.Ruling[str]:
    return ew.unsure("billing" if "refund" in text else "other", score=len(text))
"""


def mock_reply(request):
    asked = str(request.body["messages"][-1]["content"])
    return answer(next(value for keyword, value in MOCK_ANSWERS.items() if keyword in asked))


@pytest.fixture
def folder(tmp_path, server, monkeypatch):
    """What the pages take their reader to have. No model is named until a page exports one."""
    server.replies(mock_reply)
    monkeypatch.delenv("EITHERWAY_MODEL")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "src/eitherway/apps/coach/demo.csv", tmp_path / "strong.csv")
    (tmp_path / "dump.sql").write_text("CREATE TABLE book (id int PRIMARY KEY, title text);")
    (tmp_path / "app.py").write_text(APP)
    return tmp_path


def log_answers(folder):
    """Gives `route` a history, for the pages that read one without making it."""
    route, chance = load(f"{folder}/app.py:route"), random.Random(0)
    for number in range(200):
        topic, queue = chance.choice([("a refund", "billing"), ("my screen", "other")])
        with ew.testing.force_answer(queue):
            route(f"About {topic}, case {number}")
    ew.flush()


def run_python(code, folder):
    named = re.match(r"# (\w+)\.py", code)
    (script := folder / f"{named[1] if named else 'example'}.py").write_text(code)
    if "import dask" in code:  # It needs a cluster, as in `tests/hosts`.
        return
    yield run([*PYTHON, *(["-c", f"import {named[1]}"] if named else [script])], folder, 300)


def run_commands(code, folder, monkeypatch):
    for line in code.replace("\\\n", "").splitlines():
        if NOT_RUN.match(line):
            continue
        program, *arguments = shlex.split(line, comments=True)
        if program == "export":
            for name, _, value in (argument.partition("=") for argument in arguments):
                assert not name.endswith(("_URL", "_HOST")), "Examples may reach only the mock."
                monkeypatch.setenv(name, value)
        elif program == "eitherway":
            yield eitherway(*arguments, cwd=folder)
        else:
            module = [] if program == "python" else ["-m", program]
            yield run([*PYTHON, *module, *arguments], folder, 300)


def outputs(page, folder, monkeypatch):
    """Runs a page. Yields each output that it states, with what was really printed."""
    text, printed = page.read_text(), ""
    if re.search(r"^eitherway (log|learn) route", text, re.M):
        log_answers(folder)
    for language, code in re.findall(r"```(python|sh|text)\n(.*?)```", text, re.S):
        if language == "text":
            yield code, printed
            continue
        printed = ""
        is_python = language == "python"
        for done in (
            run_python(code, folder) if is_python else run_commands(code, folder, monkeypatch)
        ):
            assert done.returncode == 0, (done.args, done.stdout, done.stderr)
            assert "Warning:" not in done.stderr
            printed += done.stdout


def matches(stated, printed):
    for name, pattern in VARIES.items():
        stated, printed = re.sub(pattern, name, stated), re.sub(pattern, name, printed)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(stated, printed, flags)


def marked(page):
    """A page that asks the mock under a short deadline would time out on a busy machine."""
    text = page.read_text()
    is_racing = "deadline=" in text and "export EITHERWAY_MODEL" in text
    return pytest.param(
        page, id=str(page.relative_to(ROOT)), marks=[pytest.mark.alone] if is_racing else []
    )


@pytest.mark.parametrize("page", [marked(page) for page in PAGES])
def test_the_examples_print_what_the_page_states(page, folder, monkeypatch):
    for stated, printed in outputs(page, folder, monkeypatch):
        assert matches(stated, printed), f"The page states:\n{stated}\nIt printed:\n{printed}"


@pytest.mark.parametrize(
    ("stated", "is_right"),
    [
        ("route  llm  9 ms\nbilling\n", True),
        ("route ...\nbilling\n", True),
        ("route  rule  9 ms\nbilling\n", False),
        ("route  llm  9 ms\n", False),
    ],
)
def test_a_stated_output_may_differ_only_in_what_varies(stated, is_right):
    assert matches(stated, "route llm 1.2 s\nbilling\n") == is_right


def test_the_api_page_defines_every_option_and_reason():
    rows = set(re.findall(r"^\| `(\w+)` \|", (DOCS / "reference/api.md").read_text(), re.M))
    assert {*inspect.signature(ew.decision).parameters, *REASONS} <= rows


def test_troubleshooting_covers_every_reason():
    headings = " ".join(
        re.findall(r"^#+ .*", (DOCS / "reference/troubleshooting.md").read_text(), re.M)
    )
    assert set(REASONS) <= set(re.findall(r"\w+", headings))


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w/]+\.md)\)", (ROOT / "README.md").read_text())
    assert {DOCS / path for path in listed} == {*DOCS.rglob("*.md")}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text()):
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
