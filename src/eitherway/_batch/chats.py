"""Reads a line of a chat log, in OpenAI's `messages` form or from Langfuse's export, as a call."""

import contextlib
import os
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from eitherway._base.jsonable import decode
from eitherway._base.problem import Problem

TEXT, CONTEXT, ANSWER = "text", "context", "answer"
"""The names of the user's last message, of all the messages before it, and of the reply."""

# Langfuse's exports and its API spell these in snake case or in camel case, so case is dropped.
_OF_LANGFUSE = {"traceid", "projectid", "starttime", "timestamp"}
_MIN_TEMPLATE_LENGTH, _MIN_TEXTS_TO_COMPARE = 8, 10


class Chat(NamedTuple):
    arguments: dict[str, Any]
    fields: dict[str, Any]
    """The reply, what it cost, and the line's other keys."""


class Template(NamedTuple):
    """The words that an app puts around every text, which would drown the text."""

    start: str = ""
    end: str = ""

    @classmethod
    def of(cls, chats: Iterable[Chat]) -> "Template":
        texts = list({text for chat in chats if isinstance(text := chat.arguments.get(TEXT), str)})
        if len(texts) < _MIN_TEXTS_TO_COMPARE:
            return cls()
        # The texts themselves may share their first letters, or their last full stop.
        start = re.sub(r"\w+\Z", "", _common_start(texts))
        backwards = _common_start([text.removeprefix(start)[::-1] for text in texts])
        end = re.sub(r"\A[\w.?!]+", "", backwards[::-1])
        return cls(start, end) if len(start + end) >= _MIN_TEMPLATE_LENGTH else cls()

    def removed_from(self, chat: Chat) -> Chat:
        if not (any(self) and isinstance(text := chat.arguments.get(TEXT), str)):
            return chat
        inner = text.removeprefix(self.start).removesuffix(self.end)
        others = {name: value for name, value in chat.arguments.items() if name != TEXT}
        return chat._replace(arguments=_arguments_in(inner) | others)


def is_chat(line: dict[str, Any]) -> bool:
    is_langfuse = {"input", "output"} <= line.keys() and _OF_LANGFUSE & _caseless(line).keys()
    return bool(_messages(line.get("messages")) or is_langfuse)


def read(line: dict[str, Any]) -> Chat | None:
    """Return None for a line that is no model's call, such as a span. Raises `Problem`."""
    if messages := _messages(line.get("messages")):
        has_reply = messages[-1]["role"] == "assistant"
        asked, reply = (messages[:-1], messages[-1]) if has_reply else (messages, line)
    elif line.get("type", "GENERATION") == "GENERATION":
        asked, reply = _parsed(line["input"]), _parsed(line["output"])
    else:
        return None
    metadata, answer = line.get("metadata"), _answer(reply) if reply is not line else None
    answer = None if line.get("level") == "ERROR" else answer
    # A reply goes by the name that each format has for it, unless the line has a field so named.
    names = dict.fromkeys((ANSWER, "assistant", "content"), answer)
    fields = names | (metadata if isinstance(metadata, dict) else {}) | line | _measures(line)
    fields["messages" if messages else "output"] = answer
    return Chat(_arguments(asked), fields | (answer if isinstance(answer, dict) else {}))


def _common_start(texts: list[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071  It compares characters, as is wanted here.


def _arguments(asked: Any) -> dict[str, Any]:
    is_wrapped = isinstance(asked, dict)  # Langfuse puts the messages beside any tools.
    if not (messages := _messages(asked.get("messages") if is_wrapped else asked)):
        if is_wrapped and asked.keys() == {"args", "kwargs"}:  # A function under `@observe`.
            by_position = {f"arg{i}" if i else TEXT: v for i, v in enumerate(asked["args"] or ())}
            return by_position | dict(asked["kwargs"] or {})
        return dict(asked) if is_wrapped else {TEXT: asked}
    *earlier, last = (_text(message.get("content")) for message in messages)
    return _arguments_in(last) | {CONTEXT: "\n".join(earlier)}


def _arguments_in(text: str) -> dict[str, Any]:
    return parsed if isinstance(parsed := _parsed(text), dict) else {TEXT: text}


def _answer(reply: Any) -> Any:
    match reply:
        case {"choices": [{"message": message}, *_]} | [{"role": "assistant"} as message]:
            return _answer(message)
        case {"tool_calls": [{"function": {"name": name, **call}}, *_]} | {
            "function_call": {"name": name, **call}
        }:
            return _parsed(call.get("arguments")) or name
        case {"role": "assistant"}:
            return _parsed(_text(reply.get("content"))) or None
    return reply


def _text(content: Any) -> str:
    if not isinstance(content, list):
        return str(content or "")
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise Problem("It has an image or a file, which a learner cannot read.")
    return "\n".join(part["text"] for part in content)


def _measures(line: dict[str, Any]) -> dict[str, Any]:
    """What the call cost, under the names that a table's columns would have."""
    keys = _caseless(line)
    usage, costs = keys.get("usagedetails") or keys.get("usage"), keys.get("costdetails")
    usage, costs = (_caseless(one) if isinstance(one, dict) else {} for one in (usage, costs))
    found = {
        "model": keys.get("providedmodelname") or keys.get("model"),
        "cost": keys.get("totalcost") or keys.get("calculatedtotalcost") or costs.get("total"),
        "input_tokens": usage.get("input") or usage.get("prompttokens"),
        "output_tokens": usage.get("output") or usage.get("completiontokens"),
        "created_at": keys.get("starttime") or keys.get("timestamp"),
    }
    # Langfuse's own `latency` is in seconds or in milliseconds, by the age of the export.
    with contextlib.suppress(KeyError, TypeError, ValueError):
        start, end = (datetime.fromisoformat(keys[key]) for key in ("starttime", "endtime"))
        found["latency"] = (end - start).total_seconds()
    return {name: value for name, value in found.items() if value}


def _messages(value: Any) -> list[dict[str, Any]]:
    is_list = isinstance(value, list)
    return value if is_list and all(isinstance(m, dict) and "role" in m for m in value) else []


def _parsed(value: Any) -> Any:
    """An object or a list that was saved as JSON text, perhaps in a code fence."""
    if isinstance(value, str):
        text = re.sub(r"\A```\w*\s|```\Z", "", value.strip()).strip()
        with contextlib.suppress(ValueError):
            return decode(text) if text.startswith(("{", "[", '"')) else value
    return value


def _caseless(data: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("_", "").lower(): value for key, value in data.items()}
