"""Guard every model call of an agent in the OpenAI Agents SDK, the ones between tool calls included.

Needs `pip install openai-agents`.
"""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from local_model import local_model
from openai import AsyncOpenAI

from guardhook import GuardError, wrap
from guardhook.evals import ContainsNone, NoPII

set_tracing_disabled(True)  # The SDK would upload its own traces to OpenAI.


async def main(base_url: str) -> None:
    client = AsyncOpenAI(base_url=base_url, api_key="unused")
    wrap(client, guard=[ContainsNone(keywords=["swordfish"])], redact=[NoPII()])
    agent = Agent(name="Support", model=OpenAIChatCompletionsModel("local", client))

    async with client:
        for question in ("When do you open?", "Who do I contact?", "What is the password?"):
            try:
                print((await Runner.run(agent, question)).final_output)
            except GuardError as error:
                print(f"[blocked by {error.report.failures[0].name}]")


with local_model() as url:
    asyncio.run(main(url))
