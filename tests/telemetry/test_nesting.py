"""Beside anthropic's own spans and OpenInference's OpenAI instrumentor."""

import json
from contextlib import contextmanager

import anthropic
import openai
import pytest
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry import trace

from guardhook import evaluate, wrap
from guardhook.evals import ContainsNone
from support.server import Server

BAN = ContainsNone(keywords=["swordfish"])
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 20}


def respond(request, whole, events):
    if not request.json.get("stream"):
        return 200, {}, whole
    frames = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events]
    return 200, {"content-type": "text/event-stream"}, "".join(frames).encode()


@contextmanager
def anthropic_client():
    usage = {"input_tokens": 11, "output_tokens": 7}
    message = {"type": "message", "id": "id-1", "role": "assistant", "model": "m", "usage": usage}
    whole = {**message, "content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"}
    events = [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    with Server(lambda request: respond(request, whole, events)) as server:
        yield anthropic.Anthropic(base_url=server.url, api_key="dummy"), lambda client: client.messages


@contextmanager
def openai_client():
    common = {"id": "id-1", "model": "m", "usage": {"prompt_tokens": 11, "completion_tokens": 7}}
    said, choice = {"role": "assistant", "content": "Hi"}, {"index": 0, "finish_reason": "stop"}
    whole = {**common, "object": "chat.completion", "choices": [{**choice, "message": said}]}
    events = [{**common, "object": "chat.completion.chunk", "choices": [{**choice, "delta": said}]}]
    OpenAIInstrumentor().instrument(tracer_provider=trace.get_tracer_provider())
    try:
        with Server(lambda request: respond(request, whole, events)) as server:
            yield openai.OpenAI(base_url=server.url, api_key="dummy"), lambda client: client.chat.completions
    finally:
        OpenAIInstrumentor().uninstrument()


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("route", ["decorated", "wrapped"])
@pytest.mark.parametrize("connect", [anthropic_client, openai_client])
def test_the_models_span_nests_inside_and_alone_counts_tokens(spans, connect, route, stream):
    with connect() as (client, resource), trace.get_tracer("app").start_as_current_span("request") as request:
        if route == "wrapped":
            reply = resource(wrap(client, guard=[BAN])).create(**ASK, stream=stream)
        else:
            reply = evaluate(guard=[BAN])(lambda: resource(client).create(**ASK, stream=stream))()
        for _ in reply if stream else ():
            assert trace.get_current_span() is request
        assert trace.get_current_span() is request

    ours = spans.only
    assert ours.attributes["guardhook.eval.ContainsNone.status"] == "pass"
    assert ours.attributes["gen_ai.response.id"] == "id-1"
    assert ours.parent.span_id == request.get_span_context().span_id
    assert not [key for key in ours.attributes if "token" in key or "usage" in key]
    counters = ("gen_ai.usage.output_tokens", "llm.token_count.completion")
    (model,) = [span for span in spans.all if any(span.attributes.get(key) == 7 for key in counters)]
    assert model.parent.span_id == ours.context.span_id
