"""What the formats have in common: reading records, unknown content, and building SDK objects."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from enum import Enum
from importlib import import_module
from typing import Any

from guardhook.reading.payload import Changes, Path, at
from guardhook.reading.structured import rewritten, to_json
from guardhook.reading.transcript import Transcript
from guardhook.reply import Part
from guardhook.result import CheckError

FALLBACK_ID = "guardhook_fallback"

_MACHINERY = frozenset(
    "type id object role model status phase format signature thought_signature thought_signatures "  # noqa: SIM905
    "fingerprint obfuscation caller created_by execution media_type".split()
)
_MACHINERY_ENDINGS = ("_id", "Id", "Signature", "continuation_token", "continuationToken", "_type")
_OPAQUE_TYPES = frozenset(
    "base64 image image_url input_audio input_image computer_screenshot redacted_thinking "  # noqa: SIM905
    "reasoning.encrypted".split()
)
_NOTHING: Mapping[str, Any] = {}


def fields(value: Any) -> Mapping[str, Any]:
    """A dict, or an SDK object's fields. Asking a Pydantic model for one that it lacks is slow."""
    if isinstance(value, dict):
        return value
    own = getattr(value, "__dict__", _NOTHING)
    extra = getattr(value, "__pydantic_extra__", None)
    return {**own, **extra} if extra else own


def listed(value: Any) -> Sequence[Any]:
    if isinstance(value, (list, tuple)):  # A union would be built anew on every call.
        return value
    if value is None:
        return ()
    raise CheckError(f"the response holds {type(value).__name__} where a list belongs")


def plain(value: Any) -> Any:
    return value.model_dump(exclude_unset=True, by_alias=True, warnings=False) if _is_model(value) else value


def as_text(arguments: Any) -> str | None:
    """Tool arguments, which some providers send already parsed."""
    return arguments if arguments is None or isinstance(arguments, str) else to_json(arguments)


def strings(value: Any, path: Path, known: Collection[str] = ()) -> Iterator[tuple[Path, str]]:
    """Each string in a value that is neither machinery nor media, nor under one of its `known` keys."""
    if isinstance(value, str):
        if value and not isinstance(value, Enum):
            yield path, value
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from strings(item, (*path, index))
    elif (record := fields(value)) and str(record.get("type")) not in _OPAQUE_TYPES:
        for key, item in record.items():
            if item and key not in known and not _is_machinery(key, record):
                yield from strings(item, (*path, key))


def read_asides(
    out: Transcript,
    value: Any,
    path: Path,
    choice: Hashable = 0,
    *,
    known: Collection[str] = (),
    part: Part = "answer",
    sealed: bool = True,
    group: Hashable = None,
) -> None:
    """Show the bans every string in a value.

    With a `group`, each string may go on in a later chunk, until `close_group` or the choice's end.
    """
    for where, text in strings(value, path, known):
        key: Hashable = ("whole", len(out.lanes)) if group is None else (group, where[len(path) :])
        out.aside(part, key, text, where, choice, sealed=sealed)
        if group is None:
            out.close("aside", key, choice)
        else:
            out.notes.setdefault(("group", group), set()).add(key)


def close_group(out: Transcript, group: Hashable, choice: Hashable = 0) -> None:
    for key in out.notes.pop(("group", group), ()):
        out.close("aside", key, choice)


def read_call(
    out: Transcript, name: Any, arguments: Any, id: Any, choice: Hashable = 0, *, hosted: bool = False
) -> None:
    """A tool call that arrives in one piece."""
    block = ("whole", len(out.lanes))
    out.tool_call(block, name, as_text(arguments), choice, id, hosted=hosted)
    out.close("tool_arguments", block, choice)


def reparsed(parsed: Any, old: str, new: str) -> Any:
    """What an SDK parsed from the text `old`, now that the text is `new`. May raise `CheckError`."""
    # A chunk that happens to be a number is parsed too.
    return None if isinstance(parsed, int | float) else rewritten(parsed, old, new)


def scrub_beside(payload: Any, path: Path, text: str) -> Changes:
    """The changes to the fields next to a redacted text that spell it out."""
    record, changes = fields(at(payload, path[:-1])), Changes()
    if record.get("logprobs"):
        changes[(*path[:-1], "logprobs")] = []
    for key in ("parsed", "parsed_output"):
        if record.get(key) is not None and path[-1] in ("text", "content"):
            changes[(*path[:-1], key)] = parse_as(type(record[key]), text)
    return changes


def parse_as(kind: type, text: str) -> Any:
    from pydantic import TypeAdapter

    try:
        return TypeAdapter(kind).validate_json(text)
    except Exception:
        pass  # Raised outside the handler, since validation errors quote the text.
    raise CheckError(f"the new text does not fit {kind.__name__}")


def parsed_fallback(text: str, kind: type, blocked_values: Sequence[Any]) -> Any:
    """What an SDK's `parse` would make of a fallback. `None` if no parsing was asked for."""
    arguments = getattr(kind, "__pydantic_generic_metadata__", {}).get("args", ())
    for target in (*map(type, blocked_values), *arguments):
        if isinstance(target, type) and target not in (type(None), object):
            return parse_as(target, text)
    return None


def build(kind: type, data: dict[str, Any], blocked: Any = None) -> Any:
    """`data` as an object of type `kind`, under the same request id as `blocked`."""
    if issubclass(kind, dict):
        return data
    if kind.__module__.partition(".")[0] not in ("openai", "anthropic"):
        return kind(**data)
    built = kind.construct(**data)  # type: ignore[attr-defined]
    return with_request_ids(built, blocked)


def with_request_ids(built: Any, source: Any) -> Any:
    """The SDKs set these on a response's object after they have built it."""
    for name in ("_request_id", "_workspace_id"):
        if built is not source and hasattr(source, name):
            setattr(built, name, getattr(source, name))
    return built


def build_events(events: list[dict[str, Any]], seen: Sequence[Any], module: str, union: str) -> list[Any]:
    """`events` as members of an SDK's union of event types, unless the stream was of dicts."""
    if not seen or isinstance(seen[0], dict):
        return list(events)
    construct = import_module(f"{module.partition('.')[0]}._models").construct_type
    return [construct(type_=getattr(import_module(module), union), value=event) for event in events]


def is_named(kind: type, packages: Collection[str], names: Collection[str]) -> bool:
    """Whether `kind` derives from an SDK's class, told without importing the SDK."""
    return any(
        base.__name__ in names and base.__module__.partition(".")[0] in packages for base in kind.__mro__
    )


def _is_machinery(key: object, record: Mapping[str, Any]) -> bool:
    if key in ("data", "base64"):
        return bool(record.get("mime_type"))
    return isinstance(key, str) and (
        key in _MACHINERY or key.endswith(_MACHINERY_ENDINGS) or key.startswith("encrypted_")
    )


def _is_model(value: Any) -> bool:
    return hasattr(value, "model_dump")
