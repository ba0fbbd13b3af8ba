"""Describes compose's MCP tools, as the official client lists them."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from tests.surface.facts import NO_DEFAULT, parameter


def describe(folder):
    return {tool.name: _parameters(tool.input_schema) for tool in asyncio.run(_tools())}


async def _tools():
    command = ["-m", "eitherway", "compose", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    async with Client(server) as client:
        return (await client.list_tools()).tools


def _parameters(schema):
    facts = []
    for name, field in schema["properties"].items():
        is_required = name in schema.get("required", ())
        facts.append(parameter(name, NO_DEFAULT if is_required else field.get("default")))
        for option in field.get("anyOf", [field]):
            accepted = map(repr, option["enum"]) if "enum" in option else [option["type"]]
            facts += [f"{name} takes {one}" for one in accepted]
    return facts
