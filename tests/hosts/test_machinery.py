"""Whatever the library's own machinery raises, the caller gets an answer."""

import asyncio
import logging

import pytest

import eitherway as ew
from tests.support.decisions import router
from tests.support.processes import run_quietly
from tests.support.server import error


@pytest.mark.parametrize(
    "part",
    [
        "threading.Thread.start",
        "asyncio.new_event_loop",
        "eitherway._core.runtime.cover_abrupt_exits",
        "eitherway._core.runtime.background.Background.submit",
        "eitherway._store.live.writer.LogWriter.add",
        "eitherway._models.network.Network.resolve",
    ],
)
@pytest.mark.parametrize("error", [RuntimeError, MemoryError])
@pytest.mark.parametrize("mode", ["auto", "shadow"])
def test_a_broken_part(server, monkeypatch, part, error, mode):
    def broken(*args, **kwargs):
        raise error("broken")

    route = router(mode=mode, max_disagreement=0.05, audit=1)
    with monkeypatch.context() as patch:
        patch.setattr(part, broken)
        for text in ("help", "refund"):
            outcome = route(text)
            assert outcome.value == ("billing" if outcome.source == "llm" else outcome.rule_value)
        ew.flush(timeout=10)


def test_a_log_handler_that_raises(server, monkeypatch):
    class Broken(logging.Handler):
        def emit(self, record):
            raise OSError("the log shipper is down")

    monkeypatch.setattr(logging.getLogger("eitherway"), "handlers", [Broken()])
    server.replies(error(401))
    assert asyncio.run(router().acall("help")).reason == "misconfigured"


@pytest.mark.parametrize("fails_in", ["on_start", "on_end"])
def test_a_span_processor_that_raises(server, tmp_path, fails_in):
    code = f"""
    import logging
    from opentelemetry import trace
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

    class Broken(SpanProcessor):
        def {fails_in}(self, *args, **kwargs):
            raise OSError("broken")

    logging.disable()
    (provider := TracerProvider()).add_span_processor(Broken())
    trace.set_tracer_provider(provider)
    print(route("help").reason, route("refund").reason)
    """
    assert run_quietly(tmp_path, code) == "unsure sure\n"
