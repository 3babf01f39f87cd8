"""Guard a Pydantic AI agent by giving its provider a wrapped client. Here a block has a fallback.

Needs `pip install "pydantic-ai-slim[openai]"`.
"""

import asyncio

from local_model import local_model
from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from guardhook import wrap
from guardhook.evals import ContainsNone, NoPII


async def main(base_url: str) -> None:
    client = wrap(
        AsyncOpenAI(base_url=base_url, api_key="unused"),
        guard=[ContainsNone(keywords=["swordfish"])],
        redact=[NoPII()],
        fallback="I can't share that.",
    )
    agent = Agent(OpenAIChatModel("local", provider=OpenAIProvider(openai_client=client)))

    async with client:
        for question in ("When do you open?", "Who do I contact?", "What is the password?"):
            print((await agent.run(question)).output)


with local_model() as url:
    asyncio.run(main(url))
