"""One call, in each form of chat log. Langfuse's follow its field reference and its API's types."""

import json
from datetime import datetime, timedelta
from pathlib import Path


def write_lines(name, lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


def asked(text):
    user = f'Route this ticket: "{text}"\nOne word.'
    return [{"role": "system", "content": "You route."}, {"role": "user", "content": user}]


def times(number):
    start = datetime(2026, 1, 1) + timedelta(hours=number)
    return start, start + timedelta(seconds=2)


def openai(number, text, answer):
    return {"messages": [*asked(text), {"role": "assistant", "content": answer}], "user_id": number}


def tool_call(number, text, answer):
    call = {"function": {"name": "route", "arguments": json.dumps({"queue": answer})}}
    user = {"role": "user", "content": [{"type": "text", "text": text}]}
    reply = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {"messages": [user, reply], "metadata": {"user_id": number}}


def langfuse_blob(number, text, answer):
    start, end = (f"{one:%Y-%m-%d %H:%M:%S.%f}" for one in times(number))
    return {
        "id": f"o{number}",
        "trace_id": "t",
        "type": "GENERATION",
        "name": "route",
        "start_time": start,
        "end_time": end,
        "latency": 2000,
        "total_cost": 0.001,
        "input": json.dumps(asked(text)),
        "output": json.dumps({"role": "assistant", "content": answer}),
        "user_id": str(number),
    }


def langfuse_api(number, text, answer):
    start, end = (f"{one.isoformat()}Z" for one in times(number))
    return {
        "id": f"o{number}",
        "traceId": "t",
        "type": "GENERATION",
        "userId": str(number),
        "startTime": start,
        "endTime": end,
        "costDetails": {"total": 0.001},
        "input": {"tools": [], "messages": asked(text)},
        "output": {"role": "assistant", "content": f'```json\n{{"value": "{answer}"}}\n```'},
    }


FORMS = {
    "openai": openai,
    "tool call": tool_call,
    "langfuse blob": langfuse_blob,
    "langfuse api": langfuse_api,
}
