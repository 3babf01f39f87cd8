"""Stand-ins for a library's own iterator: its attributes and type, with guarded chunks."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from inspect import getattr_static
from types import MemberDescriptorType
from typing import Any, Self

from wrapt import BaseObjectProxy

from .drivers import aclose, afollow, close, follow
from .stream import Stream


class _Proxy(BaseObjectProxy):  # type: ignore[type-arg]
    def __getattr__(self, name: str) -> Any:
        """Under a guard, plain data alone is handed on. A method or a property could read the source."""
        policy = self._self_stream.call.policy
        if policy.acts and policy.enforce and not name.startswith("_"):
            found = getattr_static(self.__wrapped__, name, None)
            is_slot = isinstance(found, MemberDescriptorType)
            found = getattr(self.__wrapped__, name) if is_slot else found
            if hasattr(found, "__get__") or callable(found) or isinstance(found, Iterator | AsyncIterator):
                raise AttributeError(f"{name} could go round the guard on this stream: iterate it instead")
        return getattr(self.__wrapped__, name)


class IteratorProxy(_Proxy):
    """`chunks` is what to pull from, if that is not `source` itself."""

    def __init__(self, source: Any, stream: Stream, chunks: Any = None) -> None:
        super().__init__(source)
        self._self_stream = stream
        self._self_chunks = follow(stream, source if chunks is None else chunks)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._self_chunks)

    def close(self) -> None:
        self._self_chunks.close()
        self._self_stream.abandon(None)
        close(self.__wrapped__)

    def __enter__(self) -> Self:
        self.__wrapped__.__enter__()
        return self

    def __exit__(self, *exception: Any) -> Any:
        self.close()
        return self.__wrapped__.__exit__(*exception)


class AsyncIteratorProxy(_Proxy):
    def __init__(self, source: Any, stream: Stream) -> None:
        super().__init__(source)
        self._self_stream = stream
        self._self_chunks = afollow(stream, source)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._self_chunks)

    async def aclose(self) -> None:
        await self._self_chunks.aclose()
        self._self_stream.abandon(None)
        await aclose(self.__wrapped__)

    close = aclose

    async def __aenter__(self) -> Self:
        await self.__wrapped__.__aenter__()
        return self

    async def __aexit__(self, *exception: Any) -> Any:
        await self.aclose()
        return await self.__wrapped__.__aexit__(*exception)


class EitherIteratorProxy(IteratorProxy):
    """For an object that can be iterated both ways, as LiteLLM's streams can. The consumer picks one."""

    def __init__(self, source: Any, stream: Stream) -> None:
        super().__init__(source, stream)
        self._self_async = AsyncIteratorProxy(source, stream)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._self_async)

    async def aclose(self) -> None:
        await self._self_async.aclose()
