"""Calls somora's MCP tools with the Python SDK, on stdio or HTTP, and prints what they give."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def connect(http: httpx2.AsyncClient, mode: str) -> Client:
    if sys.argv[1] == "stdio":
        program = StdioServerParameters(command="somora", args=["mcp"], env=dict(os.environ))
        return Client(program, mode=mode)
    http.headers["Authorization"] = "Bearer " + os.environ["KEY"]
    return Client(streamable_http_client(os.environ["URL"] + "/mcp", http_client=http), mode=mode)


async def show(client: Client, label: str, tool: str, **arguments: str) -> None:
    result = await client.call_tool(tool, arguments)
    reply = result.structured_content
    if result.is_error or reply is None:
        print(f"{label}: refused")
    elif tool == "get":
        print(f"{label}: {reply['text'].strip()}")
    else:
        print(f"{label}:", *sorted(note["path"] for note in reply.get("hits") or reply["notes"]))


async def main() -> None:
    async with httpx2.AsyncClient(timeout=60) as http:
        for mode in "auto", "legacy":
            async with connect(http, mode) as client:
                print(f"{mode}:", *sorted(tool.name for tool in (await client.list_tools()).tools))
        async with connect(http, "auto") as client:
            await show(client, "search", "search", query="boiler tag:house")
            await show(client, "like", "search", like="House/Boiler", query="tag:house")
            await show(client, "list", "list", query="tag:house")
            await show(client, "backlinks", "backlinks", ref="Boiler")
            for ref in "House/Boiler", "Diary/Monday", "vault/Knee", "Salary.md":
                await show(client, f"get {ref}", "get", ref=ref)
            await show(client, "get ../home/config.yaml", "get", ref="../home/config.yaml")
            await show(client, "backlinks Salary", "backlinks", ref="Salary")
            await show(client, "like Salary", "search", like="Salary")


asyncio.run(main())
