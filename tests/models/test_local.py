import json
import signal
import socket
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

import eitherway as ew
from tests.support.decisions import deciding, router
from tests.support.embedded import downloaded
from tests.support.gguf import write_gguf
from tests.support.processes import eventually, run, run_quietly, script_command
from tests.support.server import closed_port


class Adjustment(BaseModel):
    sets: Annotated[int, Field(ge=-3, le=2)]
    note: Annotated[str, Field(max_length=12)]


@pytest.fixture
def model(embedded_model):
    return embedded_model


@pytest.fixture
def engine():
    pytest.importorskip("mistralrs")


def test_it_gives_typed_answers_within_their_bounds(model):
    outcome = deciding(Adjustment, model=model, deadline=120)()
    assert (outcome.source, type(outcome.value)) == ("llm", Adjustment)
    assert outcome.usage.input_tokens > outcome.usage.output_tokens > 0


def test_it_answers_again_after_a_call_gave_up(model):
    essay = deciding(Annotated[list[str], Field(min_length=900)], model=model, deadline=0.5)
    route = router(model=model, deadline=120)
    before = route("My screen is blank")
    assert essay().reason == "timeout"
    after = route("My screen is blank")
    assert (after.source, after.value) == ("llm", before.value)


def test_its_limits_have_their_reasons(model):
    route = router(model=model, deadline=120)
    assert route("word " * 20_000).reason == "misconfigured"
    assert route.using(model=ew.Model(model, max_tokens=2))("help").reason == "invalid"


@pytest.mark.alone
def test_a_gguf_file_answers_and_has_the_same_limits(tmp_path):
    model = f"local:{write_gguf(tmp_path / 'Tiny.GGUF')}"
    adjust = deciding(Adjustment, model=model, deadline=120)
    outcome = adjust()
    assert (outcome.source, type(outcome.value), outcome.usage.output_tokens > 0) == (
        "llm",
        Adjustment,
        True,
    )
    essay = deciding(Annotated[list[str], Field(min_length=900)], model=model, deadline=0.1)
    assert (essay().reason, adjust().source) == ("timeout", "llm")
    too_long = router(model=model, deadline=120)("word " * 20_000)
    assert (too_long.reason, "context size" in too_long.detail) == ("misconfigured", True)
    assert adjust.using(model=ew.Model(model, max_tokens=2))().reason == "invalid"


def test_a_gguf_file_on_the_hub_is_read_from_its_cache(tmp_path):
    repository = tmp_path / "hub/hub/models--some--model"
    for folder in ("refs", "snapshots/abc"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs/main").write_text("abc")
    write_gguf(repository / "snapshots/abc/q8.gguf")
    code = """
    def wet(thing: str) -> bool: return False
    for file in ("q8", "q4"):
        model = f"local:some/model/{file}.gguf"
        print(ew.decision(prompt="Wet?", model=model, deadline=60)(wet)("ice").reason)
    """
    command = script_command(tmp_path, code)
    done = run(
        command,
        HF_HOME=tmp_path / "hub",
        HF_HUB_CACHE=tmp_path / "hub/hub",
        HF_ENDPOINT=closed_port(),
    )
    assert done.stdout.split() == ["unsure", "unavailable"]


@pytest.mark.alone
def test_loading_holds_no_call_and_prints_nothing(tmp_path):
    printed = run_quietly(
        tmp_path,
        """
        from typing import Literal
        @ew.decision(prompt="Is it wet?")
        def wet(thing: str) -> Literal["yes", "no"]: return "no"
        print(wet.using(deadline=0.1)("water").reason, wet.using(deadline=120)("water").source)
        """,
        EITHERWAY_MODEL=f"local:{downloaded()}",
    )
    assert printed == "timeout llm\n"


def test_a_download_that_hangs_holds_neither_a_call_nor_exit(tmp_path, engine):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        printed = run_quietly(
            tmp_path,
            "print(route.using(deadline=2)('help').reason)",
            EITHERWAY_MODEL="local:some/model",
            HF_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}",
            HF_HOME=tmp_path / "hub",
        )
    assert printed == "timeout\n"


def test_once_downloaded_it_needs_no_network(tmp_path, model):
    code = """
    @ew.decision(prompt="Is it wet?", deadline=120)
    def wet(thing: str) -> bool: return False
    print(wet("water").source)
    """
    assert run_quietly(tmp_path, code, EITHERWAY_MODEL=model, HF_ENDPOINT=closed_port()) == "llm\n"


def test_a_folder_that_is_no_model_is_misconfigured(tmp_path, engine):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF")
    for folder, cause in [
        (tmp_path / "absent", "no folder"),
        (tmp_path, "no .safetensors"),
        ("absent.gguf", "no file"),
        (tmp_path / "cut.gguf", "cut short"),
    ]:
        outcome = router(model=f"local:{folder}", deadline=60)("help")
        assert outcome.reason == "misconfigured"
        assert cause in outcome.detail


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it reads Linux's /proc")
def test_a_dead_worker_is_replaced_and_none_outlives_a_killed_parent(tmp_path):
    model = f"local:{write_gguf(tmp_path / 'tiny.gguf')}"
    code = """
    import glob, json, signal
    @ew.decision(prompt="Is it wet?", deadline=120)
    def wet(thing: str) -> bool: return False
    def worker():
        return int("".join(open(f).read() for f in glob.glob("/proc/self/task/*/children")))
    wet("water")
    os.kill(worker(), signal.SIGKILL)
    sources = [wet("water").source for _ in range(2)]
    print(json.dumps([sources[-1], worker()]), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
    """
    done = run(script_command(tmp_path, code), EITHERWAY_MODEL=model, timeout=240)
    source, worker = json.loads(done.stdout)
    assert (source, done.returncode) == ("llm", -signal.SIGKILL)
    eventually(lambda: not is_running(worker))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False
