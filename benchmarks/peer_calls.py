"""The plainest ways to do what a decision does, against which its cost is measured."""

import json
from typing import Literal

import aiohttp
import laboratory
from pydantic import BaseModel

PROMPT = "Route this support ticket."

Queue = Literal["billing", "technical", "other"]


class Answer(BaseModel):
    value: Queue


SCHEMA = {"name": "answer", "schema": Answer.model_json_schema(), "strict": True}


def keyword(text: str) -> Queue:
    return "billing" if "refund" in text.lower() else "other"


experiment = laboratory.Experiment.decorator(keyword)(keyword)
"""One `laboratory` experiment, which publishes nothing."""


async def bare_post(session: aiohttp.ClientSession, url: str) -> None:
    """An aiohttp POST, with pydantic's validation of the reply."""
    body = {
        "model": "bench",
        "messages": [
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": json.dumps({"text": "My screen is blank"})},
        ],
        "response_format": {"type": "json_schema", "json_schema": SCHEMA},
    }
    async with session.post(f"{url}/chat/completions", json=body) as response:
        reply = await response.json()
    Answer.model_validate_json(reply["choices"][0]["message"]["content"])
