"""Guard a LangChain model by wrapping the SDK client inside it.

Callbacks see streamed text only after the caller has, so they cannot guard.
Needs `pip install langchain-openai`.
"""

from langchain_openai import ChatOpenAI
from local_model import local_model

from guardhook import GuardError, Policy, wrap
from guardhook.evals import ContainsNone, NoPII

policy = Policy(guard=[ContainsNone(keywords=["swordfish"])], redact=[NoPII()])

with local_model() as base_url:
    model = ChatOpenAI(model="local", base_url=base_url, api_key="unused")
    wrap(model.root_client, policy)
    wrap(model.root_async_client, policy)

    print(model.invoke("When do you open?").text)
    print(model.invoke("Who do I contact?").text)

    try:
        for chunk in model.stream("What is the password?"):
            print(chunk.text, end="")
    except GuardError as error:
        print(f"[blocked by {error.report.failures[0].name}]")
