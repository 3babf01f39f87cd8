"""An SVG chart of how many times faster guardhook is than a peer, on a logarithmic scale."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, log10
from typing import NamedTuple

from .page import figure

WIDTH, LEFT, RIGHT, TOP, ROW = 920, 450, 840, 84, 26
MET, MISSED, PLAIN, INK, FAINT = "#1f6fb2", "#d9822b", "#9aa4ae", "#1f2328", "#d8dee4"


class Bar(NamedTuple):
    label: str
    ratio: float
    target: float | None


def _text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def chart(bars: Sequence[Bar]) -> str:
    powers = [0, *(log10(value) for bar in bars for value in (bar.ratio, bar.target or 1))]
    low, high = min(powers) - 0.1, max(powers)
    bottom = TOP + ROW * len(bars)

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (log10(ratio) - low) / (high - low)

    parts = [
        _box(0, 0, WIDTH, bottom + 40, "white"),
        _text(
            20, 30, "The peer's CPU time divided by guardhook's", style='font-size="17" font-weight="bold"'
        ),
        _text(20, 56, "Right of 1x, guardhook is faster. The scale is logarithmic."),
        _box(500, 45, 14, 14, MET) + _text(520, 56, "met"),
        _box(570, 45, 14, 14, MISSED) + _text(590, 56, "missed"),
        _box(660, 45, 14, 14, PLAIN) + _text(680, 56, "no target"),
        _box(770, 42, 2, 20, INK) + _text(780, 56, "target"),
    ]
    for power in range(ceil(low), floor(high) + 1):
        parts.append(_box(x(10**power), TOP - 6, 1, bottom - TOP + 8, FAINT if power else INK))
        parts.append(_text(x(10**power), bottom + 20, f"{figure(10**power)}x", "middle"))
    for place, (label, ratio, target) in enumerate(bars):
        y = TOP + ROW * place
        start, end = sorted((x(1), x(ratio)))
        parts += [
            _text(LEFT - 12, y + 15, label, "end"),
            _box(start, y + 3, end - start, 14, PLAIN if not target else MET if ratio >= target else MISSED),
            _box(x(target) - 1, y, 2, 20, INK) if target else "",
            _text(WIDTH - 20, y + 15, f"{figure(ratio)}x", "end", 'font-weight="bold"'),
        ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 40}" width="{WIDTH}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
