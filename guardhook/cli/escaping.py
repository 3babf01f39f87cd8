"""Keeping text from a dataset inert in a terminal, in XML and in a spreadsheet."""

from __future__ import annotations

import re

# Controls, bidi overrides, line separators, and what UTF-8 or XML cannot hold.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def visible(text: str) -> str:
    """With active characters written as escapes. Tabs and line feeds stay."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """`visible`, and unable to pose as another line of output."""
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def spreadsheet_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
