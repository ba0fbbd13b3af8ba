"""Ends of a process that skip `atexit`."""

import json
import signal

import pytest

from tests.support.decisions import records
from tests.support.processes import eitherway, run, run_quietly, script_command


def test_sigterm_still_kills_but_the_log_is_written_first(tmp_path):
    code = "for _ in range(50): route('refund')\nos.kill(os.getpid(), 15); time.sleep(60)"
    done = run(script_command(tmp_path, code))
    assert (done.returncode, done.stderr, len(records())) == (-signal.SIGTERM, "", 50)


@pytest.mark.parametrize("first_call", ["before", "after"])
def test_an_app_s_own_sigterm_handler_stays_in_charge(tmp_path, first_call):
    code = f"""
    import signal
    def handler(*arguments):
        if callable(previous):
            previous(*arguments)
        print("handled")
    if "{first_call}" == "before": route("refund")
    previous = signal.signal(15, handler)
    route("refund")
    signal.raise_signal(15)
    print("alive")
    """
    assert run_quietly(tmp_path, code) == "handled\nalive\n"


def test_a_forked_child_that_ends_with_os_exit_keeps_its_status_and_its_records(tmp_path):
    code = """
    if os.fork() == 0:
        route("refund")
        os._exit(7)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert (run_quietly(tmp_path, code), len(records())) == ("7\n", 1)


def test_leaving_a_multiprocessing_pool_loses_nothing(tmp_path):
    code = """
    import multiprocessing
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(route, ["refund"] * 20)
    """
    run_quietly(tmp_path, code)
    assert len(records()) == 20


def test_a_forked_child_leaves_its_parent_s_connections_and_sigterm_alone(server, tmp_path):
    code = """
    import gc, signal
    route("help")
    if os.fork() == 0:
        gc.collect()
        print(signal.getsignal(15) is signal.SIG_DFL, flush=True)
        os._exit(0)
    os.wait()
    print(route.using(deadline=20)("help").reason)
    """
    for store in ("off", ""):
        assert run_quietly(tmp_path, code, EITHERWAY_STORE=store) == "True\nunsure\n"


def test_an_audit_that_exit_cuts_off_does_not_hide_the_later_ones(tmp_path):
    code = """
    async def llm(call):
        await asyncio.sleep(600 if call.args["text"] == "slow" else 0)
        return "billing"

    @ew.decision(llm=llm, max_disagreement=0.05, audit=1, deadline=600)
    def wrong(text: str) -> ew.Ruling[str]:
        return ew.sure("other")

    print(wrong("slow").reason)
    time.sleep(0.5)
    for _ in range(10): wrong("quick")
    """
    assert run(script_command(tmp_path, code)).stdout == "sure\n"
    stats = json.loads(eitherway("stats", "--json").stdout)
    assert stats["decisions"][0]["standings"][0]["standing"] == "demoted"
