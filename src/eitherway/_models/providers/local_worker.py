"""The embedded model's process: JSON lines in on stdin, JSON lines out on stdout.

A GGUF file runs on llama.cpp, and a safetensors model on mistral.rs, which llama.cpp cannot read.

It is run as a script. It says `{"ready": true}` or gives a fault and ends, then answers each
request under the request's id. A newer line cancels the current request; the end of stdin, which
comes even when the parent is killed, ends the process.
"""

import contextlib
import json
import os
import queue
import secrets
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Inbox = queue.SimpleQueue[Json]
Generate = Callable[[Json, Inbox], Json]

_MODEL_FILES = ["*.json", "*.safetensors", "*.jinja"]
_GGUF_CONTEXT_TOKENS = 8192  # A model's own limit can take gigabytes to allocate.


class LoadError(Exception):
    """Carries the fault and its detail."""


def main(name: str) -> None:
    # The engine logs to stdout, so the replies move to a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)

    def send(message: Json) -> None:
        print(json.dumps(message), file=replies, flush=True)

    inbox = Inbox()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    try:
        generate = _open(name)
    except LoadError as error:
        send(dict(zip(("fault", "detail"), error.args, strict=True)))
        os._exit(1)
    send({"ready": True})
    while True:
        request = inbox.get()
        if request and inbox.empty():
            send({"id": request["id"], **generate(request, inbox)})


def _listen(inbox: Inbox) -> None:
    try:
        for line in sys.stdin.buffer:
            inbox.put(json.loads(line))
    finally:
        os._exit(0)


def _open(name: str) -> Generate:
    path, is_gguf = Path(name).expanduser(), name.lower().endswith(".gguf")
    load = _load_gguf if is_gguf else _load_safetensors
    if path.is_file() if is_gguf else path.is_dir():
        return load(str(path))
    if name.startswith(("/", ".", "~")) or (is_gguf and name.count("/") < 2):
        raise LoadError("misconfigured", f"There is no {'file' if is_gguf else 'folder'} {path}.")

    from huggingface_hub import errors

    # The cache comes first, so that a model once downloaded needs no network.
    with contextlib.suppress(Exception):
        return load(_download(name, is_gguf, local_files_only=True))
    try:
        downloaded = _download(name, is_gguf, local_files_only=False)
    except (
        errors.RepositoryNotFoundError,
        errors.RemoteEntryNotFoundError,
        errors.HFValidationError,
    ):
        raise LoadError(
            "misconfigured",
            f"{name} is neither on this machine nor on Hugging Face. Check the name, and set "
            "HF_TOKEN if the model is private or gated.",
        ) from None
    except Exception as error:
        raise LoadError(
            "unavailable",
            f"{name} could not be downloaded from Hugging Face ({type(error).__name__}). Connect "
            "to the network once, or give a path as local:PATH.",
        ) from None
    return load(downloaded)


def _download(name: str, is_gguf: bool, *, local_files_only: bool) -> str:
    from huggingface_hub import hf_hub_download, snapshot_download

    if is_gguf:
        owner, repository, file = name.split("/", 2)
        return hf_hub_download(f"{owner}/{repository}", file, local_files_only=local_files_only)
    return snapshot_download(name, allow_patterns=_MODEL_FILES, local_files_only=local_files_only)


def _load_gguf(file: str) -> Generate:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = file
    options.n_ctx, options.n_parallel = _GGUF_CONTEXT_TOKENS, 1
    options.cache_ram_mib = 512  # Earlier prompts, whose prefixes it can reuse.
    # It always listens on a loopback port too. Nobody has this key, so nobody can use that.
    options.api_keys, options.ui = [secrets.token_hex(16)], False
    try:
        return partial(_generate_with_llama_cpp, xllamacpp.Server(options))
    except RuntimeError:
        raise LoadError(
            "misconfigured",
            f"{file} did not load. It is cut short, is no GGUF file, or needs a newer xllamacpp.",
        ) from None


def _generate_with_llama_cpp(server: Any, request: Json, inbox: Inbox) -> Json:
    reply: Json = {"text": "", "finish": "length", "tokens": (None, None)}

    def receive(chunk: Json) -> bool:
        if "error" in chunk:
            reply.update(fault="misconfigured", detail=chunk["error"]["message"])
        for choice in chunk.get("choices", ()):
            reply["text"] += choice["delta"].get("content") or ""
            reply["finish"] = choice["finish_reason"] or reply["finish"]
        if usage := chunk.get("usage"):
            reply["tokens"] = usage["prompt_tokens"], usage["completion_tokens"]
        return not inbox.empty()  # True stops it.

    chat = {
        "messages": request["messages"],
        "max_tokens": request["max_tokens"],
        "temperature": 0,
        "json_schema": request["schema"],
        "chat_template_kwargs": {"enable_thinking": False},
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,  # So that it can also be stopped while it reads the prompt.
    }
    server.handle_chat_completions(chat, receive)
    return reply


def _load_safetensors(folder: str) -> Generate:
    import mistralrs

    if not any(Path(folder).glob("*.safetensors")):
        raise LoadError(
            "misconfigured",
            f"{folder} holds no .safetensors weights. For GGUF, name the file, as in "
            "local:PATH/FILE.gguf or local:OWNER/REPOSITORY/FILE.gguf.",
        )
    try:
        which: Any = mistralrs.Which.Plain(model_id=folder)
        return partial(
            _generate_with_mistralrs, mistralrs.Runner(which=which, in_situ_quant="Q8_0")
        )
    except Exception as error:
        raise LoadError("misconfigured", f"The model in {folder} did not load: {error}") from None


def _generate_with_mistralrs(runner: Any, request: Json, inbox: Inbox) -> Json:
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
