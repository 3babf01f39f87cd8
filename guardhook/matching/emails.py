"""Finds email addresses in running text, by their syntax alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .domains import FILE_ENDINGS, TOP_LEVEL
from .scanner import Match, Scanner
from .words import ALNUM, LETTER, WORD, past_escape

_MAX_LOCAL = 64
_MAX_DOMAIN = 255

_LOCAL_CHAR = rf"(?:[A-Za-z0-9.%+'\u0300-\u036f-]|{WORD})"
_DOMAIN_CHAR = rf"(?:[A-Za-z0-9.\u0300-\u036f-]|{ALNUM})"
_AT = re.compile(rf"@(?<={_LOCAL_CHAR}@)(?={ALNUM})")
_LOCAL_BACKWARDS = re.compile(rf"(?!\.)(?:(?!\.\.){_LOCAL_CHAR})+")
_DOMAIN = re.compile(
    rf"(?:{ALNUM}(?:[\u0300-\u036f-]*+{ALNUM})*+\.)+(xn--[a-z0-9]++|{LETTER}{{2,}}+)(?!{ALNUM})"
)
_TAIL_BACKWARDS = re.compile(rf"(?:{_DOMAIN_CHAR}{{0,{_MAX_DOMAIN}}}+@)?{_LOCAL_CHAR}{{0,{_MAX_LOCAL}}}+")
_LONGEST_TAIL = _MAX_DOMAIN + 1 + _MAX_LOCAL


class EmailScanner(Scanner):
    """Finds every address but those in `allow`, whose letter case does not matter."""

    labels = ("EMAIL",)

    def __init__(self, allow: Iterable[str] = ()) -> None:
        self._allowed = frozenset(address.lower() for address in allow)

    def find(self, text: str, start: int = 0) -> Iterator[Match]:
        position = start
        while sign := _AT.search(text, position):
            at, position = sign.span()
            domain = _DOMAIN.match(text, position, position + _MAX_DOMAIN)
            if not domain or _is_file_or_call(text, domain):
                continue
            local = _LOCAL_BACKWARDS.match(text[max(start, at - _MAX_LOCAL) : at][::-1])
            name = text[past_escape(text, at - local.end()) : at].lstrip(".'-") if local else ""
            if name and f"{name}@{domain[0]}".lower().lstrip("_") not in self._allowed:
                start = position = domain.end()
                yield Match(at - len(name), start, "EMAIL")

    def undecided(self, text: str, start: int) -> int:
        length = len(text)
        tail = _TAIL_BACKWARDS.match(
            text[start if length - start < _LONGEST_TAIL else -_LONGEST_TAIL :][::-1]
        )
        return length - tail.end() if tail else length


def _is_file_or_call(text: str, domain: re.Match[str]) -> bool:
    """`logo@2x.png`, or the matrix product in `a@np.ones(3)`."""
    ending = domain[1].lower()
    return ending in FILE_ENDINGS or (text.startswith("(", domain.end()) and ending not in TOP_LEVEL)
