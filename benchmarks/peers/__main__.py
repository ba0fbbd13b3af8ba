"""eitherway beside pydantic-ai, instructor, LiteLLM and LangChain, on loopback.

    python -m benchmarks.peers [CONTENDER...]

Each is installed in an environment of its own under `.venv-peers`, and sees none of your keys.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import server
from benchmarks.peers.faults import GOOD, HOPELESS, RECOVERABLE
from tests.support.server import ModelServer

ROOT = Path(__file__).parents[2]
OPENAI = "openai[aiohttp]==3.76.1"
PACKAGES = {
    "eitherway": [".", "--reinstall-package", "eitherway"],
    "pydantic_ai": ["pydantic-ai-slim[openai]==2.82.0", OPENAI],
    "instructor": ["instructor==1.18.0", OPENAI],
    "litellm": ["litellm==1.114.2"],
    "langchain": ["langchain-openai==1.8.11", OPENAI],
}
NOTHING_OUTBOUND = {
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_OFFLINE": "1",
    # Whatever is still tried goes to a loopback port where nothing listens.
    "https_proxy": "http://127.0.0.1:9",
    "no_proxy": "127.0.0.1",
}


def install(contender: str) -> Path:
    folder, uv = ROOT / ".venv-peers" / contender, [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    options = ["--compile-bytecode", "--python", folder, *PACKAGES[contender]]
    subprocess.run([*uv, "pip", "install", *options], check=True, cwd=ROOT)
    return folder


def measure(folder: Path, what: str, *urls: str) -> Any:
    command = [folder / "bin/python", "-m", "benchmarks.peers.measure", folder.name, what, *urls]
    with tempfile.TemporaryDirectory() as home:
        variables = {"PATH": os.environ["PATH"], "HOME": home, "EITHERWAY_HOME": home}
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=ROOT, env=variables | NOTHING_OUTBOUND
        )
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def missed_faults(folder: Path, sound_url: str) -> dict[str, str]:
    scripts = RECOVERABLE | HOPELESS
    with contextlib.ExitStack() as running:
        servers = [running.enter_context(ModelServer()) for _ in scripts]
        for one, script in zip(servers, scripts.values(), strict=True):
            one.replies(*script)
        results = measure(folder, "faults", sound_url, *(f"{one.url}/v1" for one in servers))
    return {
        fault: result
        for fault, result in zip(scripts, results, strict=True)
        if result != ("billing" if fault in RECOVERABLE else "none")
    }


def report(contender: str, at_once: str, slow: str) -> None:
    folder = install(contender)
    files = (file for file in folder.glob("lib/**/*") if file.is_file() and file.suffix != ".pyc")
    size = sum(file.stat().st_size for file in files)
    packages = len([*folder.glob("lib/*/*/*.dist-info")])
    starts = [measure(folder, "start", at_once) for _ in range(7)]
    cpu, missed = measure(folder, "cpu", at_once), missed_faults(folder, at_once)
    faults = len(RECOVERABLE | HOPELESS)
    print(
        f"{contender}\n"
        f"  CPU a call    {cpu['seconds'] * 1e6:,.0f} µs, {cpu['ratio']:.1f} times a bare POST\n"
        f"  a burst       {measure(folder, 'burst', slow)} s\n"
        f"  faults        {faults - len(missed)} of {faults} right; missed: {missed}\n"
        f"  import        {median(one['import'] for one in starts):.2f} s; "
        f"{median(one['first_answer'] for one in starts):.2f} s to the first answer\n"
        f"  installed     {size / 1e6:.0f} MB in {packages} packages"
    )


def main() -> None:
    with (
        server.running("--says", GOOD) as at_once,
        server.running("--says", GOOD, "--delay", "0.1") as slow,
    ):
        for contender in sys.argv[1:] or PACKAGES:
            report(contender, at_once, slow)


if __name__ == "__main__":
    main()
