"""Scripts under gevent's `patch_all()`."""

import sys
import textwrap

import pytest

from tests.support.decisions import records
from tests.support.gguf import write_gguf
from tests.support.processes import PRELUDE, run
from tests.support.server import Hangs, answer

PATCH = "from gevent import monkey; monkey.patch_all()\nimport gevent\n"


def under_gevent(code, head=PATCH + PRELUDE, **options):
    done = run([sys.executable, "-c", head + textwrap.dedent(code)], **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("head", [PATCH + PRELUDE, PRELUDE + PATCH], ids=["early", "late"])
def test_calls_shadow_calls_audits_and_hooks(store, server, monkeypatch, head):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
    code = """
    @ew.decision(llm=lambda call: call.ask("Route it.", str), audit=1, max_disagreement=0.5)
    def hooked(text: str) -> ew.Ruling[str]:
        return ew.sure("billing")

    def work():
        calls = route, route.using(mode="shadow"), hooked, hooked.using(mode="llm")
        return " ".join(call("help").reason for call in calls), asyncio._get_running_loop()

    print({job.get() for job in [gevent.spawn(work) for _ in range(50)]} == {
        ("unsure mode sure mode", None)
    })
    route.override(route("help").id, "other")
    print(ew.flush())
    """
    assert under_gevent(code, head) == ["True", "True"]
    assert [record["llm_value"] for record in records()] == ["billing"] * 201


@pytest.mark.alone
def test_other_greenlets_run_while_one_waits_and_the_deadline_holds(server):
    server.replies(answer("billing"), Hangs())
    code = """
    route("loads the client")
    waiting, turns = gevent.spawn(route.using(deadline=0.5), "help"), 0
    while not waiting.ready():
        turns += 1
        gevent.sleep(0.001)
    print(waiting.get().reason, waiting.get().elapsed < 1.4, turns > 10)
    """
    assert under_gevent(code) == ["timeout", "True", "True"]


def test_a_child_forked_under_gevent_does_not_log_its_parent_s_calls(server):
    code = """
    route("help")
    if (child := os.fork()) == 0:
        print(route("help").source, flush=True)
        os._exit(0)
    os.waitpid(child, 0)
    """
    assert (under_gevent(code), len(records())) == (["llm"], 2)


def test_the_embedded_model_under_gevent(tmp_path):
    model = f"local:{write_gguf(tmp_path / 'tiny.gguf')}"
    code = """
    @ew.decision(prompt="Is it wet?", deadline=60)
    def wet(thing: str) -> bool: return False
    print(wet("water").reason)
    """
    assert under_gevent(code, EITHERWAY_MODEL=model, timeout=180) == ["unsure"]


@pytest.mark.parametrize(
    "head", [PATCH + PRELUDE, PRELUDE + PATCH, PRELUDE], ids=["early", "late", "unpatched"]
)
def test_no_thread_is_still_at_work_when_python_tears_down(store, server, monkeypatch, head):
    """Python would free a gevent hub, or libpq's state, under the thread that is using it."""
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("127.0.0.1", "localhost"))
    last_exit_handler = """
import atexit, faulthandler, sys
from time import sleep
begun, ended = [], []
@atexit.register
def show_threads():
    assert len(begun) == len(ended), "A thread is still reading the store."
    for _ in range(1000):  # A thread that has finished its work takes a moment to go.
        if len(sys._current_frames()) == 1:
            return
        sleep(0.01)
    faulthandler.dump_traceback()
"""
    code = """
    from eitherway._store import controls
    read = controls.read
    route("help")
    ew.flush()
    def slow_read(sql):
        begun.append(sql)
        time.sleep(0.3)
        state = read(sql)
        ended.append(sql)
        return state
    controls.read = slow_read
    ew._core.runtime.active.open_store(ew._base.settings.current().store).state.read_soon()
    while not begun:
        time.sleep(0.01)
    """
    under_gevent(code, last_exit_handler + head)
