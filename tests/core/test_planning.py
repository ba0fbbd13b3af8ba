"""What is worked out once, and what a user can switch off."""

from eitherway._core import planner
from tests.support.decisions import router
from tests.support.processes import run_quietly


def test_using_a_deadline_or_a_mode_again_does_not_plan_again(monkeypatch):
    monkeypatch.setenv("EITHERWAY_STORE", "off")
    route = router()
    route("refund"), route.using(mode="auto")("refund")
    monkeypatch.delattr(planner, "Plan")
    for seconds in (1, 2, 3):
        assert route.using(deadline=seconds)("refund").reason == "sure"
        assert route.using(deadline=seconds, mode="auto")("refund").reason == "sure"


def test_the_exit_hooks_can_be_switched_off(tmp_path):
    code = """
    import signal
    os.environ["RQ_JOB_ID"] = "as in a forked worker"
    original = os._exit
    route("refund")
    print(os._exit is original, signal.getsignal(signal.SIGTERM) is signal.SIG_DFL)
    """
    assert run_quietly(tmp_path, code) == "False False\n"
    assert run_quietly(tmp_path, code, EITHERWAY_EXIT_HOOKS="off") == "True True\n"
