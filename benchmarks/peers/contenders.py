"""One typed call through each library, set up as its docs advise for speed and reliability.

Each has the provider's own structured output, the aiohttp transport, two retries, one repair where
it offers that, and its own timeout. Each is imported only in its own environment.
"""

import json
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import BaseModel

PROMPT = "Route this support ticket."
MODEL, KEY, RETRIES = "bench", "none", 2


class Answer(BaseModel):
    queue: Literal["billing", "technical", "other"]
    confidence: float


Ask = Callable[[str], Awaitable[Answer]]
"""Raises if it has no answer from the model."""


def messages(text: str) -> list[Any]:
    return [{"role": "system", "content": PROMPT}, {"role": "user", "content": text}]


def eitherway(url: str, deadline: float) -> Ask:
    import eitherway as ew

    model = ew.Model(f"openai:{MODEL}", base_url=url, api_key=KEY)

    @ew.decision(prompt=PROMPT, model=model, deadline=deadline)
    def route(text: str) -> Answer:
        return Answer(queue="other", confidence=0)

    async def ask(text: str) -> Answer:
        if (outcome := await route.acall(text)).fell_back:
            raise LookupError(outcome.reason)
        return outcome.value

    return ask


def bare(url: str, deadline: float) -> Ask:
    import aiohttp

    schema = {"name": "answer", "schema": Answer.model_json_schema(), "strict": True}
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=512), timeout=aiohttp.ClientTimeout(deadline)
    )

    async def ask(text: str) -> Answer:
        body = {
            "model": MODEL,
            "messages": messages(json.dumps({"text": text})),
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        async with session.post(f"{url}/chat/completions", json=body) as response:
            reply = await response.json()
        return Answer.model_validate_json(reply["choices"][0]["message"]["content"])

    return ask


def openai_client(url: str, deadline: float) -> Any:
    from openai import AsyncOpenAI, DefaultAioHttpClient

    return AsyncOpenAI(
        base_url=url,
        api_key=KEY,
        timeout=deadline,
        max_retries=RETRIES,
        http_client=DefaultAioHttpClient(),
    )


def pydantic_ai(url: str, deadline: float) -> Ask:
    from pydantic_ai import Agent, NativeOutput
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(
        OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=openai_client(url, deadline))),
        instructions=PROMPT,
        output_type=NativeOutput(Answer),
        model_settings={"request_timeout": deadline},
        retries=1,
    )

    async def ask(text: str) -> Answer:
        return (await agent.run(text)).output

    return ask


def instructor(url: str, deadline: float) -> Ask:
    import instructor

    client = instructor.from_openai(openai_client(url, deadline), mode=instructor.Mode.JSON_SCHEMA)
    return lambda text: client.create(
        model=MODEL, messages=messages(text), response_model=Answer, max_retries=1, timeout=deadline
    )


def litellm(url: str, deadline: float) -> Ask:
    import litellm

    litellm.suppress_debug_info = True

    async def ask(text: str) -> Answer:
        reply = await litellm.acompletion(
            f"openai/{MODEL}",
            messages(text),
            api_base=url,
            api_key=KEY,
            response_format=Answer,
            timeout=deadline,
            max_retries=RETRIES,
        )
        return Answer.model_validate_json(reply.choices[0].message.content)

    return ask


def langchain(url: str, deadline: float) -> Ask:
    from langchain_openai import ChatOpenAI
    from openai import DefaultAioHttpClient

    chain = ChatOpenAI(
        model=MODEL,
        base_url=url,
        api_key=KEY,
        timeout=deadline,
        max_retries=RETRIES,
        http_async_client=DefaultAioHttpClient(),
    ).with_structured_output(Answer, method="json_schema")
    return lambda text: chain.ainvoke(messages(text))
