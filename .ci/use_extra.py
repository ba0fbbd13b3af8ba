"""Does one real job with an extra, in an environment that has no other.

`.ci/wheel` and `.ci/versions` run it.
"""

import asyncio
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

import eitherway as ew
from eitherway import plugin

README = Path(__file__).parents[1] / "README.md"
COMMAND = str(Path(sys.executable).with_name("eitherway"))
NOBODY_LISTENS = "127.0.0.1:9"


def command(*arguments: str, **variables: str) -> Any:
    line = [COMMAND, *arguments, "--json"]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | variables)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def first_example(page: Path) -> None:
    example = page.read_text(encoding="utf-8").split("```python\n")[1].partition("```")[0]
    subprocess.run([sys.executable, "-c", example], check=True)
    assert command("stats")["decisions"]


def quickstart() -> None:
    first_example(README.parent / "docs/guide/quickstart.md")
    assert plugin.DateColumn([]).readings("5. března 2025")[0].month == 3


def bare() -> None:
    quickstart()
    for lacking in ("console", "coach", "compose", "modgen"):
        done = subprocess.run([COMMAND, lacking], capture_output=True, text=True)
        assert f"pip install 'eitherway[{lacking}]'" in done.stderr


def app_tables() -> None:
    Path("revisions").mkdir(exist_ok=True)
    Path("revisions/0001_notes.py").write_text(
        "revision, down_revision = '0001_notes', None\ndef upgrade(): pass"
    )
    with plugin.Database("notes", Path("revisions")).reading() as connection:
        assert connection.exec_driver_sql("SELECT * FROM notes_version").scalar() == "0001_notes"


def model() -> None:
    """Every kind of call, with telemetry on, and then the commands that read and run them."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    sys.path.insert(0, str(README.parent))
    from tests.support.server import ModelServer

    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    trace.set_tracer_provider(provider)

    @ew.decision(prompt="Route it.", deadline=60)
    def smoke(text: str) -> str:
        return "other"

    with ModelServer() as server:
        route = smoke.using(model=ew.Model("openai:gpt-5.4-mini", base_url=server.url))
        assert route("a").value == asyncio.run(route.acall("b")).value == "billing"
        assert route.using(mode="shadow")("c").value == "other"
        assert ew.flush()
    assert len(spans.get_finished_spans()) == 6
    assert [record["llm_value"] for record in command("log", "smoke", "-n", "3")] == ["billing"] * 3
    assert command("stats", "smoke")["decisions"][0]["cost"]["known"] > 0
    examples = README.with_name("examples")
    assert command("run", f"{examples}/triage.py:route", f"{examples}/messages.csv")["calls"]
    for words in (["--help"], ["run", "--help"], ["stats"]):
        subprocess.run([COMMAND, *words], check=True, stdout=subprocess.DEVNULL)


def console(*paths: str) -> None:
    start = [COMMAND, "console", "--port", "0", "--json"]
    with subprocess.Popen(start, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for path in paths or ("/", "/static/plotly.min.js"):
                assert browser.open(url + path).read()
        finally:
            server.terminate()


def serve() -> None:
    example = README.with_name("examples") / "triage.py"
    start = [COMMAND, "serve", str(example), "--port", "0", "--json"]
    with subprocess.Popen(start, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert json.load(client.open(f"{url}/decisions/route", b'{"args": {"text": "Hi"}}'))
            assert (
                "RouteArgs"
                in json.load(client.open(f"{url}/openapi.json"))["components"]["schemas"]
            )
            assert b"eitherway_decisions_total" in client.open(f"{url}/metrics").read()
        finally:
            server.terminate()


def parquet() -> None:
    """Its own results go back in, and then in as labels."""
    route = f"{README.with_name('examples')}/triage.py:route"
    Path("in.csv").write_text("text\nMy passcode is lost\n")
    command("run", route, "in.csv", "-o", "out.parquet")
    assert command("run", route, "out.parquet")["calls"] == 1
    assert command("label", "route", "out.parquet", "--column", "value")["labelled"] == 1


def postgres() -> None:
    """The tests have a server. Here the driver need only get as far as connecting."""
    checks = command("doctor", EITHERWAY_STORE=f"postgresql://{NOBODY_LISTENS}/log")["checks"]
    assert "refused" in str(checks)


def pydantic_ai() -> None:
    from pydantic_ai.messages import ModelResponse, TextPart
    from pydantic_ai.models.function import FunctionModel

    model = FunctionModel(lambda *_: ModelResponse([TextPart('{"value": true}')]))

    @ew.decision(prompt="Is it?", model=model, deadline=60)
    def is_so() -> bool:
        return False

    assert is_so().value


def local() -> None:
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    assert command("doctor", "--model", model, "--deadline", "600")["ok"]


def learn() -> None:
    @ew.decision(prompt="Is it a refund?", learn="model", max_disagreement=0.3)
    def is_refund(text: str) -> bool:
        return False

    for number in range(60):
        with ew.testing.force_answer(number % 2 == 0):
            is_refund(f"{('a refund of', 'the screen of')[number % 2]} item {number}")
    with ew.testing.force_answer(True):
        ew.flush()
        assert is_refund("a refund of item 2").reason == "learned"
    command("learn", "is_refund", "--max-disagreement", "0.3", "-o", "refund.learned")
    assert ew.learned("refund.learned")("a refund, please").value


def app(name: str, job: str) -> None:
    done = command("demo", "--model", "ollama:none", OLLAMA_HOST=NOBODY_LISTENS)["jobs"]
    assert any(one["job"].startswith(job) for one in done)
    console(f"/apps/{name}/")


def everything() -> None:
    first_example(README)
    done = command("demo", "--home", "new", HF_HUB_OFFLINE="1", HF_HOME="no-models")["jobs"]
    assert [job["source"] for job in done if "stand-in" not in job["job"]] == ["rule"] * 8


os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", no_proxy="127.0.0.1")
{
    "": bare,
    "quickstart": quickstart,
    "model": model,
    "app-tables": app_tables,
    "console": console,
    "parquet": parquet,
    "postgres": postgres,
    "pydantic-ai": pydantic_ai,
    "local": local,
    "learn": learn,
    "serve": serve,
    "coach": lambda: app("coach", "Workout"),
    "compose": lambda: app("compose", "UI"),
    "modgen": lambda: app("modgen", "Module"),
    "all": everything,
}[sys.argv[1]]()
