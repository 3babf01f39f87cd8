"""The shapes of phone numbers, and the checks that tell them from other digits."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .number_kinds import (
    DASHES,
    DIGITS,
    SPACES,
    Confirmed,
    D,
    before,
    group_ends,
    is_in_a_row_of_numbers,
    plain,
)

_GAP = f"[./{DASHES}{SPACES}]"
_GAPS = rf"[./()（）{DASHES}{SPACES}]{{0,3}}+"
_WIDE_GAP = rf"(?:[{SPACES}][{DASHES}][{SPACES}]|{_GAP})?"
# An `x` may follow: it starts an extension.
_END = rf"(?![A-Za-wyz{DIGITS}]|[.{DASHES}]{D})"

INTERNATIONAL_SHAPE = (
    rf"(?:[(（]?[+＋](?:[{SPACES}](?!{D}{{4}}))?[(（]?|0(?:0|11{_GAP}))[1-9１-９](?:{_GAPS}{D}){{6,15}}{_END}"
)
_NORTH_AMERICAN = rf"(?:1{_GAP}?)?(?:[(（]{D}{{3}}[)）]|{D}{{3}}){_WIDE_GAP}{D}{{3}}{_WIDE_GAP}{D}{{4}}{_END}"
_ANYWHERE = rf"[(（]?{D}(?:{D}|(?!{D}){_GAPS}{D}(?={D})){{7,12}}{_END}"

# Nothing else is written so, whether or not the number has been assigned.
_UNMISTAKABLE = re.compile(
    rf"(?:1\D?)?(?:\([2-9]\d\d\)\D{{0,3}}\d{{3}}\D?|[2-9]\d\d([.{DASHES}])\d{{3}}\1)\d{{4}}"
)
_OTHER_SHAPE = re.compile(
    r"\+?(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d(?!\d)|[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d(?!\d)"  # Dates
    r"|(?:19|20)\d\d\D(?:19|20)\d\d(?!\d)"  # Years
    r"|\d+\.\d+(?![\d.])|\+\d+\.\d{1,8}\Z"  # Decimals
    r"|\d{1,3}(?:\.\d{1,3}){3}\Z"  # IP addresses
)
_FEWEST_DIGITS = 7
_INT32_LIMITS = ("2147483647", "2147483648")

_PHONE_WORD = re.compile(
    r"(?i)phone|(?<![a-z])(?:tel|call|mobile|cell|fax|dial|sms|whatsapp|contact|reach)|电话|電話|手机|전화"
)
_LINKING = r"(?:[\W_]|number|num|no|id|code|is|was|号)*+\Z"
_IDENTIFIER_NEXT = re.compile(
    r"(?i)(?:(?<![a-z])(?:order|ord|invoice|inv|tracking|ticket|ref|reference|serial|isbn|sku|id|version"
    rf"|build|commit|confirmation|transaction)s?|订单){_LINKING}"
)
_QUANTITY_NEXT = re.compile(
    rf"(?i)(?<![a-z])(?:timestamp|seed|total|sum|answer|result|population|account){_LINKING}"
    r'|(?:[/_-]|(?:[$€£¥#=]|":|\d ?[*^/+-]) ?)\Z'
)


class Phones:
    """Confirms international numbers, and the national numbers of some regions."""

    def __init__(self, regions: Sequence[str]) -> None:
        import phonenumbers

        self._library = phonenumbers
        self._regions = {region: phonenumbers.country_code_for_region(region) for region in regions}
        self._north_american = 1 in self._regions.values()
        #: What the regions' numbers look like. The narrow shape spares the library most digits.
        self.national_shapes = [_NORTH_AMERICAN] if self._north_american else []
        if set(self._regions.values()) - {1}:
            self.national_shapes.append(_ANYWHERE)

    def plain_forms(self, written: str) -> set[str]:
        """The digits with the country code, for each way in which the text reads as a phone number."""
        readings = (self._read(written, region) for region in (None, *self._regions))
        return {reading[0] for reading in readings if reading}

    def confirm_international(self, number: re.Match[str]) -> Confirmed:
        if _OTHER_SHAPE.match(number[0]):
            return None
        has_plus = number[0][0] != "0"
        if not has_plus and (_hint(number) == "other" or (number[0].isdigit() and not _hint(number))):
            return None
        possible = None
        for end, written in _prefixes(number):
            digits = plain(written) if has_plus else plain(written).removeprefix("011").lstrip("0")
            if reading := self._read(f"+{digits}", None):
                if reading[1]:
                    return end, reading[0]
                if has_plus and len(digits) >= 10 and not possible:
                    possible = end, reading[0]
        return possible

    def confirm_national(self, number: re.Match[str]) -> Confirmed:
        hint = _hint(number)
        if (
            self._north_american
            and _UNMISTAKABLE.fullmatch(number[0])
            and (hint != "other" or "(" in number[0])
        ):
            return number.end(), f"1{plain(number[0])[-10:]}"
        if hint != "phone" and (is_in_a_row_of_numbers(number) or number[0] in _INT32_LIMITS):
            return None
        if hint == "other" or _OTHER_SHAPE.match(number[0]):
            return None
        for end, written in _prefixes(number):
            digits = plain(written)
            for region, code in self._regions.items():
                if code == 1 and len(digits.removeprefix("1")) != 10:
                    continue
                reading = self._read(digits, region)
                if reading and (hint == "phone" or (reading[1] and self._is_as_dialled(digits, region))):
                    return end, reading[0]
        return None

    def _read(self, written: str, region: str | None) -> tuple[str, bool] | None:
        """A number's digits with its country code, and whether it is in an assigned range."""
        library = self._library
        try:
            number = library.parse(written, region)
        except library.NumberParseException:
            return None
        if library.is_possible_number_with_reason(number) != library.ValidationResult.IS_POSSIBLE:
            return None
        digits = f"{number.country_code}{library.national_significant_number(number)}"
        return digits, library.is_valid_number(number)

    def _is_as_dialled(self, digits: str, region: str) -> bool:
        """In some countries nearly any short number is valid, so it must have its leading zero."""
        trunk_prefix = self._library.ndd_prefix_for_region(region, True)
        return len(digits) >= 10 or digits.startswith(trunk_prefix or "")


def _prefixes(number: re.Match[str]) -> list[tuple[int, str]]:
    """The number, then the number without the groups that may belong to whatever follows it."""
    text, start = number.string, number.start()
    ends = [
        end
        for end in group_ends(number)
        if end == number.end() or text.startswith((" ", "/", ")", ". "), end)
    ]
    return [(end, text[start:end]) for end in ends if len(plain(text[start:end])) >= _FEWEST_DIGITS]


def _hint(number: re.Match[str]) -> str | None:
    """What the line so far calls it: "phone", "other" or nothing."""
    lead = before(number).rpartition("\n")[2]
    if _IDENTIFIER_NEXT.search(lead):
        return "other"
    if _PHONE_WORD.search(lead):
        return "phone"
    return "other" if number[0].isdigit() and _QUANTITY_NEXT.search(lead) else None
