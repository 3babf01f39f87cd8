"""Dicts, lists, dataclasses and Pydantic models, read in their JSON form."""

from __future__ import annotations

import copy
import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ..result import CheckError
from ..settings import MAX_JSON_DEPTH

NO_LONGER_FITS = "the redacted value no longer fits its type"


def is_structured(kind: type) -> bool:
    return issubclass(kind, Mapping | list) or dataclasses.is_dataclass(kind) or hasattr(kind, "model_dump")


def to_json(value: Any, *, skip_unknown: bool = False) -> str:
    """With `skip_unknown`, an object that has no JSON form is `null`; without, it is an error."""

    def plain(item: Any) -> Any:
        if hasattr(item, "model_dump"):
            return item.model_dump(by_alias=True, warnings=False)
        if dataclasses.is_dataclass(item):
            return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
        if isinstance(item, Mapping):
            return dict(item)
        if isinstance(item, set | frozenset):
            return list(item)
        if isinstance(item, Enum):
            return item.value
        if isinstance(item, date | time):
            return item.isoformat()
        if isinstance(item, Decimal | UUID | PurePath | timedelta) or _is_pydantic_scalar(item):
            return str(item)
        if hasattr(item, "tolist"):  # NumPy's arrays and numbers.
            return item.tolist()
        if skip_unknown:
            return None
        raise CheckError(f"the value holds a {type(item).__name__}, which has no JSON form: pass extract=")

    try:
        return json.dumps(value, ensure_ascii=False, default=plain)
    except (RecursionError, ValueError):
        problem = f"the value is circular, or past the limit of {MAX_JSON_DEPTH} levels"
    except TypeError:
        problem = "the value has a key with no JSON form: pass extract="
    raise CheckError(problem)


def _is_pydantic_scalar(item: Any) -> bool:
    return type(item).__module__.startswith(("pydantic.", "pydantic_core.", "ipaddress"))


def rewritten(value: Any, old_json: str, new_json: str) -> Any:
    """`value` as it would be if its JSON form were `new_json`. Unchanged parts are shared."""
    try:
        return _rewritten(value, json.loads(old_json), json.loads(new_json), typed=False)
    except (TypeError, ValueError):
        pass  # Raised outside the handler, since validation errors quote the text.
    raise CheckError(NO_LONGER_FITS)


def _rewritten(value: Any, old: Any, new: Any, typed: bool) -> Any:
    if old == new:
        return value
    if hasattr(value, "model_dump"):
        return value.model_validate_json(json.dumps(new), by_alias=True, by_name=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if old.keys() != new.keys():
            raise ValueError
        changed = [name for name in old if old[name] != new[name]]
        return dataclasses.replace(
            value, **{name: _rewritten(getattr(value, name), old[name], new[name], True) for name in changed}
        )
    if isinstance(value, Mapping):
        entries = zip(value.items(), old.items(), new.items(), strict=True)
        mapping = copy.copy(value) if isinstance(value, dict) else {}
        mapping.clear()
        for (key, item), (old_key, old_item), (new_key, new_item) in entries:
            mapping[key if old_key == new_key else new_key] = _rewritten(item, old_item, new_item, typed)
        return mapping
    if isinstance(value, list | tuple | set | frozenset):
        items = [_rewritten(item, a, b, typed) for item, a, b in zip(value, old, new, strict=True)]
        return getattr(type(value), "_make", type(value))(items)
    if typed and type(value) is not str:
        raise ValueError
    return new


def from_json(kind: type, text: str) -> Any:
    """A value of type `kind` whose JSON form is `text`."""
    try:
        if hasattr(kind, "model_validate_json"):
            return kind.model_validate_json(text)
        parsed = json.loads(text)
        if dataclasses.is_dataclass(kind):
            return kind(**parsed)
        if isinstance(parsed, list if issubclass(kind, list) else dict):
            return parsed
    except (TypeError, ValueError):
        pass
    raise CheckError(f"the fallback is not the JSON form of a {kind.__name__}")
