"""Where an address begins and ends in running text: pieces of regular expressions, and escapes."""

from __future__ import annotations

import re

#: Scripts whose words touch a Latin address with no space between: Thai, Lao, Myanmar, Khmer and CJK.
UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff"
    r"\uff66-\uffdc\U00020000-\U0003ffff"
)
#: A letter, digit or underscore of any other script.
WORD = rf"[^\W{UNSPACED}]"
ALNUM = rf"[^\W_{UNSPACED}]"
LETTER = rf"[^\W\d_{UNSPACED}]"

_ESCAPE = re.compile(r"[nrtbf]|u[0-9a-fA-F]{4}")


def past_escape(text: str, offset: int) -> int:
    """Move the start of a word past the rest of a JSON escape, such as the `n` of a line break."""
    if offset and text[offset - 1] == "\\" and (escape := _ESCAPE.match(text, offset)):
        return escape.end()
    return offset
