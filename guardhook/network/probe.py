"""Asks whether links answer, without trusting the model that wrote them."""

from __future__ import annotations

import socket
from collections.abc import Iterable, Iterator
from concurrent.futures import as_completed
from contextlib import suppress
from functools import cache, partial
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .addresses import is_public, look_up
from .quiet import spawn_quietly

if TYPE_CHECKING:
    import ssl

    import httpx

MAX_REDIRECTS = 10
MAX_URL_LENGTH = 16_000
CACHE_SIZE = 1024
CACHE_SECONDS = {"valid": 300.0, "invalid": 30.0}

_REDIRECTS = (301, 302, 303, 307, 308)
_PRESENT_BUT_CLOSED = (401, 403, 429)


class Answer(NamedTuple):
    """`why` completes the sentence "the link ...", and quotes nothing of it."""

    state: Literal["valid", "invalid", "unknown"]
    why: str = ""


_TIMED_OUT = Answer("unknown", "did not answer in time")

# Each operation on it is atomic, so there is no lock for a fork to catch held.
_cache: dict[tuple[str, bool], tuple[float, Answer]] = {}


def probe_all(urls: Iterable[str], *, timeout: float, allow_private: bool) -> Iterator[tuple[str, Answer]]:
    """Yield each URL's answer as it arrives, all within `timeout`. Closing hangs up on the rest."""
    known, unknown = [], []
    for url in urls:
        expires, answer = _cache.get((url, allow_private), (0.0, _TIMED_OUT))
        if expires > monotonic():
            known.append((url, answer))
        else:
            unknown.append(url)
    yield from known
    if not unknown:
        return
    probe = _Probe(timeout, allow_private)
    try:
        pending = {spawn_quietly(partial(probe.answer, url)): url for url in unknown}
        with suppress(TimeoutError):
            for future in as_completed(list(pending), timeout):
                yield pending.pop(future), future.result()
        for url in pending.values():
            yield url, _TIMED_OUT
    finally:
        probe.hang_up()


class _Probe:
    """The requests of one check, which share a deadline."""

    def __init__(self, timeout: float, allow_private: bool) -> None:
        self._tls = _tls_context()
        self._deadline = monotonic() + timeout
        self._allow_private = allow_private
        self._sockets: set[socket.socket] = set()

    def hang_up(self) -> None:
        """Free the threads that a server keeps busy by sending a byte at a time."""
        self._deadline = float("-inf")
        for connection in self._sockets.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, url: str) -> Answer:
        import httpx

        try:
            answer = self._follow(url)
        except (TimeoutError, httpx.TimeoutException):
            return _TIMED_OUT
        except httpx.TransportError:
            answer = Answer("invalid", "could not be reached")
        except (ValueError, httpx.InvalidURL):
            answer = Answer("invalid", "leads to a malformed address")
        if monotonic() > self._deadline:  # A failure may then be of our own making.
            return _TIMED_OUT
        if len(url) <= MAX_URL_LENGTH:
            if len(_cache) >= CACHE_SIZE:
                _cache.clear()
            _cache[url, self._allow_private] = monotonic() + CACHE_SECONDS[answer.state], answer
        return answer

    def _follow(self, link: str) -> Answer:
        import ada_url
        import httpx

        for _ in range(MAX_REDIRECTS + 1):
            if len(link) > MAX_URL_LENGTH:
                return Answer("invalid", f"is longer than {MAX_URL_LENGTH:,} characters")
            url = ada_url.URL(link)
            if url.protocol not in ("http:", "https:"):
                return Answer("invalid", "redirects to another scheme than http(s)")
            addresses = look_up(url.hostname)
            if not addresses:
                return Answer("invalid", "leads to an unknown host")
            if not self._allow_private and not all(map(is_public, addresses)):
                return Answer("invalid", "leads to an address that is not public")
            response = None
            with suppress(httpx.RemoteProtocolError, httpx.ReadError):  # Some servers hang up on HEAD.
                response = self._ask("HEAD", url, addresses)
            if response is None or (response.is_error and response.status_code not in _PRESENT_BUT_CLOSED):
                response = self._ask("GET", url, addresses)
            if response.is_success or response.status_code in _PRESENT_BUT_CLOSED:
                return Answer("valid")
            if response.status_code not in _REDIRECTS or "location" not in response.headers:
                return Answer("invalid", f"gave status {response.status_code}")
            link = ada_url.join_url(link, response.headers["location"])
        return Answer("invalid", f"redirects more than {MAX_REDIRECTS} times")

    def _ask(self, method: str, url: Any, addresses: list[str]) -> httpx.Response:
        import httpx

        for address in addresses[:-1]:
            with suppress(httpx.ConnectError):
                return self._request(method, url, address)
        return self._request(method, url, addresses[-1])

    def _request(self, method: str, url: Any, address: str) -> httpx.Response:
        """The response's status and headers, from the very address that was checked."""
        import httpx

        def watch(event: str, details: dict[str, Any]) -> None:
            if event == "connection.connect_tcp.complete":
                # A duplicate, because starting TLS detaches the original.
                opened.append(details["return_value"].get_extra_info("socket").dup())
                self._sockets.update(opened)
                if monotonic() > self._deadline:
                    self.hang_up()

        opened: list[socket.socket] = []
        seconds = self._deadline - monotonic()
        if seconds <= 0:
            raise TimeoutError
        target = httpx.URL(
            scheme=url.protocol[:-1],
            host=address,
            port=int(url.port) if url.port else None,
            raw_path=(url.pathname + url.search).encode(),
        )
        extensions = {
            "sni_hostname": url.hostname.strip("[]").removesuffix("."),
            "timeout": httpx.Timeout(seconds).as_dict(),
            "trace": watch,
        }
        headers = {"host": url.host, "user-agent": "guardhook", "accept": "*/*"}
        request = httpx.Request(method, target, headers=headers, extensions=extensions)
        try:
            # A bare transport knows no proxy, cookie or credential. A shared one would pool by
            # address, and so reuse a connection whose certificate was checked for another name.
            with httpx.HTTPTransport(verify=self._tls) as transport:
                response = transport.handle_request(request)
                response.close()
                return response
        finally:
            for connection in opened:
                self._sockets.discard(connection)
                connection.close()


@cache
def _tls_context() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
