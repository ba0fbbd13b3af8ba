import collections
import re

import eitherway as ew
from eitherway import plugin
from eitherway.apps import coach, compose, modgen
from tests.support.processes import ROOT, run_quietly


def test_the_public_names():
    assert ew.__all__ == [
        *("Budget", "Call", "Decision", "Divergence", "File", "Mode", "Model", "Outcome"),
        *("Reject", "Ruling", "Unavailable"),
        *("configure", "decision", "final", "flush", "learned", "sure", "testing", "unsure"),
    ]
    public = {name for name in vars(ew) if not name.startswith("_")}
    assert public == {*ew.__all__, "plugin", "apps"}
    assert plugin.__all__ == [
        *("App", "Database", "DateColumn", "Mode", "NumberColumn", "Problem", "Table"),
        *("csv_writer", "data_folder", "forget", "is_guest", "mode_in_force", "model_in_force"),
        *("open_text", "render", "say", "say_json", "serve", "store_mode", "stored_mode"),
    ]
    assert coach.__all__ == ["export_sets", "import_log", "plan_workout", "weekly_brief"]
    assert compose.__all__ == [
        *("PRE_SEARCH_LIMIT", "STRONG_MATCH_THRESHOLD"),
        *("edit", "generate", "keep", "refine", "render_html", "search", "undo", "validate"),
    ]
    assert modgen.__all__ == ["build", "resolve"]


def test_importing_starts_nothing_and_a_rule_s_call_loads_nothing_heavy(tmp_path, home):
    code = """
    import threading
    print(threading.active_count(), os.path.exists(os.environ["EITHERWAY_HOME"]))
    route("refund")
    heavy = {"aiohttp", "sqlalchemy", "alembic", "rich", "typer", "opentelemetry"}
    heavy |= {"charset_normalizer", "dateparser", "dateutil"}
    import eitherway.plugin
    print(ew.flush(), heavy & set(sys.modules))
    """
    assert run_quietly(tmp_path, code) == "1 False\nTrue set()\n"


def test_the_architecture_names_only_files_and_types_that_exist():
    page = (ROOT / "docs/development/architecture.md").read_text()
    source = ROOT / "src/eitherway"
    assert all((source / path).exists() for path in re.findall(r"`(_[\w/]+(?:\.py|/))`", page))
    for name, path in re.findall(r"(?m)^\| `([A-Z]\w+)` \|.*`(_[\w/]+\.py)` \|$", page):
        assert re.search(rf"\b{name}\b", (source / path).read_text()), name


def test_no_folder_has_over_25_source_files():
    folders = collections.Counter(file.parent for file in (ROOT / "src").rglob("*.py"))
    assert max(folders.values()) <= 25
