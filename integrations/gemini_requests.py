"""The two kinds of request to Gemini, as the SDK's methods receive them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from google.genai import _transformers, types

from guardhook.function_call import async_chunks
from guardhook.reading.format import Message
from guardhook.reading.payload import Changes, Path, at, get, with_changes
from guardhook.result import CheckError
from guardhook.streaming.returned import guard_iterator

from .client_call import ClientCall, Request, Tools
from .formats.gemini_content import GenerateContent
from .formats.gemini_interactions import Interactions, is_pending
from .messages import messages_in, user_message
from .records import word

WITHHELD = "[message withheld]"


@dataclass
class _MethodCall(Request):
    """`method(**arguments)` sends it."""

    method: Callable[..., Any]
    arguments: Mapping[str, Any]
    is_async: bool
    streams: bool

    provider = "gemini"

    def send(self) -> Any:
        return self.method(**self.arguments)

    def guard_stream(self, call: ClientCall, result: Any) -> Any:
        return guard_iterator(call, result, call.ask) if self.streams else None

    def _chunks(self, text: str) -> Any:
        assert self.format is not None
        chunks = (chunk for chunk in self.format.fallback_chunks(text, (), ()))
        return async_chunks(chunks) if self.is_async else chunks


class _Requested(GenerateContent):
    """Knows the request's response schema, and so how to parse a fallback."""

    def __init__(self, config: Any) -> None:
        super().__init__(types.GenerateContentResponse)
        self._schemas = {key: get(config, key) for key in ("response_schema", "response_json_schema")}

    def fallback(self, text: str, kind: type, blocked: Any, model: str | None) -> Any:
        response = self.saying(text, kind, blocked, model)
        if any(self._schemas.values()):
            fields = response.model_dump(exclude_none=True)
            response = response._from_response(response=fields, kwargs={"config": self._schemas})
            if response.parsed is None:
                raise CheckError("it does not fit the response schema")
        return response


@dataclass
class ContentRequest(_MethodCall):
    """A generateContent call. `chat_turn` is the object that a chat is about to put in its history."""

    api_client: Any
    chat_turn: types.Content | None = None
    contents_path: Path = ("contents",)

    def __post_init__(self) -> None:
        self.format = _Requested(self.arguments.get("config"))

    @cached_property
    def _contents(self) -> list[types.Content]:
        return _transformers.t_contents(at(self.arguments, self.contents_path))

    def messages(self) -> Sequence[Message]:
        return messages_in(self._contents, ()) or ()

    def changed(self, changes: Changes) -> Self:
        contents = with_changes(self._contents, changes)
        if self.chat_turn is not None:
            self.chat_turn.parts = contents[-1].parts
        return self._with(contents)

    def with_feedback(self, text: str) -> Self:
        feedback = types.UserContent(parts=[types.Part(text=text)])
        return replace(self._with([*self._contents, feedback]), chat_turn=None)

    def tools(self) -> Tools:
        config = self.arguments.get("config")
        tools = _transformers.t_tools(self.api_client, get(config, "tools") or [])
        schemas = {
            declaration.name or "": declaration.parameters_json_schema or _json_schema(declaration.parameters)
            for tool in tools
            for declaration in tool.function_declarations or ()
        }
        calling = get(get(config, "tool_config"), "function_calling_config")
        names = get(calling, "allowed_function_names") or list(schemas)
        forced = names[0] if word(get(calling, "mode")) == "any" and len(names) == 1 else None
        # The tools of cached content were declared in another request.
        return (None if get(config, "cached_content") else schemas), forced

    def fallback(self, text: str) -> Any:
        assert self.format is not None
        kind, model = types.GenerateContentResponse, self.arguments.get("model")
        reply = self._chunks(text) if self.streams else self.format.fallback(text, kind, None, model)
        if self.chat_turn is not None:  # Or the chat would send it again, and be blocked for good.
            self.chat_turn.parts = [_withheld(part) for part in self.chat_turn.parts or ()]
        return reply

    def _with(self, contents: list[types.Content]) -> Self:
        return replace(self, arguments=with_changes(self.arguments, {self.contents_path: contents}))


def _withheld(part: types.Part) -> types.Part:
    if (result := part.function_response) is None:
        return types.Part(text=WITHHELD)
    # Every call in the history needs its result.
    stand_in = types.FunctionResponse(id=result.id, name=result.name, response={"error": WITHHELD})
    return types.Part(function_response=stand_in)


def _json_schema(schema: types.Schema | None) -> Any:
    """Gemini's dialect of OpenAPI, as JSON Schema."""
    if schema is None:
        return True
    own_terms = {"type", "nullable", "ref", "items", "any_of", "properties", "defs", "format"}
    result = schema.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=own_terms)
    if (kind := word(schema.type)) not in ("", "type_unspecified"):
        result["type"] = kind
    if kind not in ("", "string"):
        result.pop("enum", None)  # Its members are strings, whatever the type.
    if schema.ref:
        result["$ref"] = schema.ref
    if schema.items:
        result["items"] = _json_schema(schema.items)
    if schema.any_of:
        result["anyOf"] = [_json_schema(member) for member in schema.any_of]
    for key, members in (("properties", schema.properties), ("defs", schema.defs)):
        if members:
            result[key] = {name: _json_schema(member) for name, member in members.items()}
    return {"anyOf": [result, {"type": "null"}]} if schema.nullable else result


@dataclass
class InteractionRequest(_MethodCall):
    generates: bool = True

    format = Interactions()

    def messages(self) -> Sequence[Message]:
        return [message for path in self._places("input") for message in self._messages_at(path)]

    def changed(self, changes: Changes) -> Self:
        return replace(self, arguments=with_changes(self.arguments, changes))

    def with_feedback(self, text: str) -> Self:
        path = next(self._places("input"), ("input",))
        given, block = at(self.arguments, path), {"type": "text", "text": text}
        if given is None or isinstance(given, str):
            return self.changed({path: f"{given}\n\n{text}" if given else text})
        items = list(given) if isinstance(given, list | tuple) else [given]
        are_steps = any(message.position is not None for message in self._messages_at(path))
        return self.changed(
            {path: [*items, {"type": "user_input", "content": [block]} if are_steps else block]}
        )

    def tools(self) -> Tools:
        if not self.generates:
            return None, None
        tools = [tool for path in self._places("tools") for tool in at(self.arguments, path)]
        schemas = {
            get(tool, "name"): get(tool, "parameters") or True
            for tool in tools
            if get(tool, "type") == "function"
        }
        config = next((at(self.arguments, path) for path in self._places("generation_config")), None)
        choice = get(config, "tool_choice")
        allowed = get(choice, "allowed_tools")
        names = get(allowed, "tools") or list(schemas)
        forced = names[0] if "any" in (choice, get(allowed, "mode")) and len(names) == 1 else None
        return schemas or None, forced

    def fallback(self, text: str) -> Any:
        import httpx
        from google.genai._gaos.utils.eventstreaming import AsyncStream, Stream
        from google.genai.interactions import Interaction

        if not self.streams:
            return self.format.fallback(text, Interaction, None, self.arguments.get("model"))
        kind: Any = AsyncStream if self.is_async else Stream
        stream = kind(httpx.Response(200), json.loads)
        stream.generator = self._chunks(text)
        return stream

    def has_reply(self, result: Any) -> bool:
        return not is_pending(result)

    def _places(self, key: str) -> Iterator[Path]:
        return places(self.arguments, key)

    def _messages_at(self, path: Path) -> list[Message]:
        given = at(self.arguments, path)
        return messages_in(given, path) or user_message(given, path)


def places(arguments: Mapping[str, Any], key: str) -> Iterator[Path]:
    """Where an interaction's field is given: the SDK takes it in three ways."""
    for holder in (("extra_body",), ("request", "body"), ()):
        if at(arguments, (*holder, key)):
            yield (*holder, key)
