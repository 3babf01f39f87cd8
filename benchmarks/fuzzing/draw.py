"""Turning a fuzzer's bytes into choices, texts and chunks."""

from collections.abc import Sequence
from itertools import islice
from typing import AnyStr, TypeVar

T = TypeVar("T")

AWKWARD = (
    *'\\ "\n.,:ßéİﬁ中。😀\u0301\u00ad\u200b\u200d\ufe0f\ud83d\xa0٣＠',
    *(r"\n", r"\\", r"\"", r"\/", r"\u00", r"\u0040", r"\u002e", r"\u0061", r"\ud83d", r"\ude00"),
)


class Draw:
    """Once the bytes are spent, every choice is the first."""

    def __init__(self, data: bytes) -> None:
        self._bytes = iter(data)

    def below(self, limit: int) -> int:
        return next(self._bytes, 0) % limit

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def bytes(self, most: int) -> bytes:
        return bytes(islice(self._bytes, self.below(most + 1)))

    def text(self, words: Sequence[str], most: int = 40) -> str:
        """A mix of `words`, awkward characters and plain ASCII."""
        return "".join(
            words[byte % len(words)] if byte >= 128 + len(AWKWARD) or byte < 32 else _single(byte)
            for byte in self.bytes(most)
        )

    def cut(self, whole: AnyStr) -> list[AnyStr]:
        sizes, chunks = self.bytes(4) or b"\0", []
        while whole:
            size = 1 + sizes[len(chunks) % len(sizes)] % 24
            chunks.append(whole[:size])
            whole = whole[size:]
        return chunks


def _single(byte: int) -> str:
    return chr(byte) if byte < 128 else AWKWARD[byte - 128]
