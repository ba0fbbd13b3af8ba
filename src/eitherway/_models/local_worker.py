"""The embedded model's process: JSON lines in on stdin, JSON lines out on stdout.

It is run as a script. It says `{"ready": true}` or gives a fault and ends, then answers each
request under the request's id. A newer line cancels the current request; the end of stdin, which
comes even when the parent is killed, ends the process.
"""

import contextlib
import json
import os
import queue
import sys
import threading
from pathlib import Path
from typing import Any

Inbox = queue.SimpleQueue[dict[str, Any]]

_MODEL_FILES = ["*.json", "*.safetensors", "*.jinja"]


class LoadError(Exception):
    """Carries the fault and its detail."""


def main(name: str) -> None:
    # The engine logs to stdout, so the replies move to a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)

    def send(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=replies, flush=True)

    inbox = Inbox()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    try:
        runner = _open(name)
    except LoadError as error:
        send(dict(zip(("fault", "detail"), error.args, strict=True)))
        os._exit(1)
    send({"ready": True})
    while True:
        request = inbox.get()
        if request and inbox.empty():
            send({"id": request["id"], **_generate(runner, request, inbox)})


def _listen(inbox: Inbox) -> None:
    try:
        for line in sys.stdin.buffer:
            inbox.put(json.loads(line))
    finally:
        os._exit(0)


def _open(name: str) -> Any:
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _load(str(folder))
    if name.startswith(("/", ".", "~")):
        raise LoadError("misconfigured", f"There is no folder {folder}.")

    from huggingface_hub import errors, snapshot_download

    # The cache comes first, so that a model once downloaded needs no network.
    with contextlib.suppress(Exception):
        return _load(snapshot_download(name, allow_patterns=_MODEL_FILES, local_files_only=True))
    try:
        downloaded = snapshot_download(name, allow_patterns=_MODEL_FILES)
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise LoadError(
            "misconfigured",
            f"{name} is neither a folder nor a model on Hugging Face. Check the name, and set "
            "HF_TOKEN if the model is private or gated.",
        ) from None
    except Exception as error:
        raise LoadError(
            "unavailable",
            f"{name} could not be downloaded from Hugging Face ({type(error).__name__}). Connect "
            "to the network once, or give a folder as local:PATH.",
        ) from None
    return _load(downloaded)


def _load(folder: str) -> Any:
    import mistralrs

    if not any(Path(folder).glob("*.safetensors")):
        raise LoadError("misconfigured", f"{folder} holds no .safetensors weights.")
    try:
        which: Any = mistralrs.Which.Plain(model_id=folder)
        return mistralrs.Runner(which=which, in_situ_quant="Q8_0")
    except Exception as error:
        raise LoadError("misconfigured", f"The model in {folder} did not load: {error}") from None


def _generate(runner: Any, request: dict[str, Any], inbox: Inbox) -> dict[str, Any]:
    import mistralrs

    chat = mistralrs.ChatCompletionRequest(
        model="default",
        messages=request["messages"],
        max_tokens=request["max_tokens"],
        temperature=0,
        grammar=json.dumps(request["schema"]),
        grammar_type="json_schema",
        enable_thinking=False,  # The grammar leaves it no room.
        stream=True,
    )
    text, finish, tokens = "", "length", (None, None)
    try:
        for chunk in runner.send_chat_completion_request(chat):
            if not inbox.empty():
                break
            text += chunk.choices[0].delta.content or ""
            finish = chunk.choices[0].finish_reason or finish
            if chunk.usage:
                tokens = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
    except ValueError as error:  # Too long a prompt, or a schema that it cannot compile.
        return {"fault": "misconfigured", "detail": str(error)}
    return {"text": text, "finish": finish, "tokens": tokens}


if __name__ == "__main__":
    main(sys.argv[1])
