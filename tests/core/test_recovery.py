"""Redaction of a function's values, input policies, retries and fallbacks."""

import asyncio
import copy
import functools
from collections import OrderedDict, deque
from collections.abc import Awaitable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr, computed_field

from guardhook import GuardError, Policy, evaluate, last_report
from guardhook.evals import ContainsNone, LengthLessThan, OneLine, Regex
from guardhook.testing import capture

BAN = ContainsNone(["swordfish"])
DIGITS = ~Regex(r"\d{6}")
DAY = date(2027, 1, 2)


class Note(BaseModel):
    text: str = Field(alias="Text", max_length=12)
    count: int = 0
    day: date = DAY


@dataclass(frozen=True)
class Card:
    text: str
    count: int = 0


@dataclass
class Deck:
    cards: list[Card]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("pin 123456", "pin [REDACTED]"),
        (
            {"pin": 123456, "on": DAY, 7: ("a\n123456",)},
            {"pin": "[REDACTED]", "on": DAY, 7: ("a\n[REDACTED]",)},
        ),
        ({"123456": 1}, {"[REDACTED]": 1}),
        (OrderedDict(a="123456"), OrderedDict(a="[REDACTED]")),
        (Note(Text="123456"), Note(Text="[REDACTED]")),
        ([Card("123456"), Card("ok")], [Card("[REDACTED]"), Card("ok")]),
    ],
)
def test_redaction_keeps_the_type_and_leaves_the_original_alone(value, expected):
    before = copy.deepcopy(value)
    result = evaluate(redact=DIGITS)(lambda: value)()
    assert (result, type(result)) == (expected, type(expected))
    assert value == before
    assert evaluate(redact=DIGITS, enforce=False)(lambda: value)() is value


@pytest.mark.parametrize(
    "value",
    [Note(Text="x", count=123456), Note(Text="pin 123456"), Card("x", 123456), {"123456": 1, "654321": 2}],
)
@pytest.mark.parametrize("on_error", ["block", "allow"])
def test_a_value_that_redaction_would_break_is_blocked(value, on_error):
    with pytest.raises(GuardError, match="no longer fits") as caught:
        evaluate(redact=DIGITS, on_error=on_error)(lambda: value)()
    assert caught.value.__context__ is None


class Base(BaseModel):
    pass


class Detail(Base):
    note: str


class Rich(BaseModel, extra="forbid", frozen=True):
    text: str = Field("", serialization_alias="Text")
    hidden: str = Field("", exclude=True)
    item: Base = Base()
    key: SecretStr = SecretStr("")
    cents: Annotated[int, AfterValidator(lambda euros: euros * 100), Field(le=999)] = 0
    more: dict[Any, Any] = {}
    raw: bytes = b""
    _tries: int = 0
    _response: str = ""

    @computed_field
    def size(self) -> int:
        return len(self.text)


def test_redacting_a_model_leaves_its_other_fields_as_they_were():
    def rich(secret):
        more = {DAY: (DAY, secret)}
        value = Rich(text=secret, hidden=secret, item=Detail(note=secret), key="k", cents=2, more=more)
        value._tries = 4
        return value

    original = rich("123456")
    original._response = "123456"
    result = evaluate(redact=DIGITS)(lambda: original)()
    assert result == rich("[REDACTED]")
    assert result.model_fields_set == original.model_fields_set


@pytest.mark.parametrize(
    "value", [Rich(hidden="123456"), [Rich(item=Detail(note="123456"))], Rich(raw=b"123456")]
)
def test_bans_read_what_a_model_holds_but_does_not_serialise(value):
    assert "found the pattern" in Policy(guard=DIGITS).check(value)[0].reason


def test_what_a_model_computes_is_read_and_cannot_be_redacted():
    class Split(BaseModel):
        half: str

        @computed_field
        def whole(self) -> str:
            return self.half * 2

    assert Policy(redact=DIGITS).check(Split(half="123")).blocked


def test_what_a_dataclass_derives_follows_the_redaction():
    @dataclass
    class Derived:
        text: str

        def __post_init__(self):
            self.words = self.text.split()

    assert evaluate(redact=DIGITS)(lambda: Derived("a 123456"))().words == ["a", "[REDACTED]"]


def test_an_extracted_value_cannot_be_redacted():
    with pytest.raises(GuardError, match="cannot be rewritten"):
        evaluate(redact=DIGITS, extract=lambda pair: pair[0])(lambda: ("123456", 1))()


def test_a_retry_sees_the_blocked_attempt_and_each_attempt_is_in_the_trace(spans):
    replies, seen = iter(["swordfish", "swordfish", "fine", "fine"]), []

    @evaluate(guard=BAN, retries=2)
    def answer():
        seen.append(last_report() and last_report().attempt)
        return next(replies)

    assert answer() == answer() == "fine"
    assert seen == [None, 1, 2, None]
    first, second, call, _ = spans.ours
    assert [span.attributes["guardhook.action"] for span in (first, second, call)] == [
        "block",
        "block",
        "allow",
    ]
    assert first.parent.span_id == second.parent.span_id == call.context.span_id
    assert call.attributes["guardhook.attempt"] == 3
    assert call.status.is_ok


@pytest.mark.parametrize(("reply", "options", "calls"), [("swordfish", {}, 3), (None, {}, 1)])
def test_only_a_failure_is_retried(reply, options, calls):
    made = []
    with pytest.raises(GuardError):
        evaluate(guard=BAN, retries=2, **options)(lambda: made.append(1) or reply)()
    assert len(made) == calls


def test_shadow_mode_neither_retries_nor_falls_back(spans):
    shadow = evaluate(guard=BAN, input=Policy(guard=BAN), retries=2, fallback="no", enforce=False)
    assert shadow(lambda text: text)("swordfish") == "swordfish"
    attributes = spans.only.attributes
    assert (attributes["guardhook.action"], attributes["guardhook.enforced"]) == ("block", False)
    assert attributes["guardhook.failed"] == ("input.ContainsNone", "ContainsNone")
    assert spans.only.status.is_ok


async def apologise(report):
    return ["sorry", report.failures[0].name]


@pytest.mark.parametrize(
    ("reply", "fallback", "expected"),
    [
        ("swordfish", "Sorry.", "Sorry."),
        (None, "Sorry.", "Sorry."),
        ({"a": "swordfish"}, '{"a": "sorry"}', {"a": "sorry"}),
        (Note(Text="swordfish"), '{"Text": "sorry"}', Note(Text="sorry")),
        (Card("swordfish"), '{"text": "sorry"}', Card("sorry")),
        ([Card("swordfish")], '[{"text": "sorry"}]', [Card("sorry")]),
        (Deck([Card("swordfish")]), '{"cards": [{"text": "sorry"}]}', Deck([Card("sorry")])),
        ({"a": "swordfish"}, lambda report: None, None),
        ("swordfish", apologise, ["sorry", "ContainsNone"]),
    ],
)
def test_fallbacks(reply, fallback, expected, spans):
    async def later():
        return reply

    decorate = evaluate(guard=BAN, fallback=fallback)
    assert asyncio.run(decorate(later)()) == decorate(lambda: reply)() == expected
    assert (last_report().action, last_report().blocked) == ("fallback", True)
    assert all(span.status.is_ok and span.attributes["guardhook.action"] == "fallback" for span in spans.ours)


def test_a_fallback_that_does_not_fit_the_type_raises():
    with pytest.raises(GuardError, match="not the JSON form of a Note"):
        evaluate(guard=BAN, fallback="Sorry.")(lambda: Note(Text="swordfish"))()
    assert last_report().action == "block"


def chat(*texts):
    roles = ("user", "assistant")
    return [{"role": "system", "content": "never say swordfish"}] + [
        {"role": roles[index % 2], "content": text} for index, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    ("argument", "index"),
    [
        ("swordfish", None),
        (Card("swordfish"), None),
        ({"client": object(), "q": "swordfish"}, None),
        (chat("swordfish", "no", "hello"), 1),
        (chat("hello", "hi", "two\nlines"), 3),
        (chat("two\nlines", "a prefill"), 1),
        (deque(["swordfish"]), None),
        ({DAY: "swordfish"}, None),
        (3, None),
    ],
)
def test_an_input_block_means_that_the_function_is_not_called(argument, index, spans):
    with pytest.raises(GuardError) as caught:
        evaluate(input=Policy(guard=[BAN, OneLine()]))(lambda question: pytest.fail("called"))(argument)
    assert caught.value.message_index == index
    assert spans.only.attributes["guardhook.input.action"] == "block"
    assert "guardhook.input.eval.OneLine.status" in spans.only.attributes


def test_only_bans_read_earlier_messages_and_nothing_reads_the_models_own():
    answer = evaluate(input=Policy(guard=[BAN, OneLine()]))(lambda messages: "ok")
    assert answer(chat("two\nlines", "swordfish", "hello")) == "ok"


def test_input_redaction_reaches_the_function_and_its_checks_but_not_the_caller():
    messages, seen = chat("pin 123456", "ok", "and 654321"), []
    before = copy.deepcopy(messages)

    @evaluate(lambda text, query: not seen.append(query), input=Policy(redact=DIGITS))
    def answer(messages, *more, query):
        return f"{messages[1]['content']}, {messages[3]['content']}, {more[0]}"

    with capture() as reports:
        assert answer(messages, "111111", query="222222") == "pin [REDACTED], and [REDACTED], [REDACTED]"
    assert (messages, seen) == (before, ["[REDACTED]"])
    assert [(report.stage, report.action) for report in reports] == [("input", "redact"), ("output", "allow")]
    assert last_report().input is reports[0]


def test_input_args_narrows_and_self_is_never_read():
    @dataclass
    class Bot:
        rules: str = "swordfish"

        @evaluate(input=Policy(guard=BAN))
        def plain(self, question):
            return "ok"

        @evaluate(input=Policy(guard=[BAN, LengthLessThan(5)]), input_args=["question"])
        def narrowed(self, system, question):
            return "ok"

    assert Bot().plain("hi") == Bot().narrowed("swordfish", question="hi") == "ok"
    with pytest.raises(ValueError, match="names 'query'"):
        evaluate(input=Policy(guard=BAN), input_args=["query"])(lambda question: "")


def test_a_fallback_after_an_input_block_follows_the_return_annotation():
    decorate = evaluate(input=Policy(guard=BAN), fallback='{"text": "no"}')

    def card(question) -> Card | None: ...
    def chunks(question) -> Iterator[str]: ...
    def later(question) -> Awaitable[Card]: ...

    assert decorate(card)("swordfish") == asyncio.run(decorate(later)("swordfish")) == Card("no")
    assert list(decorate(chunks)("swordfish")) == ['{"text": "no"}']


def test_a_fallback_is_awaitable_where_another_decorator_hides_a_coroutine():
    async def answer(question): ...

    hidden = functools.wraps(answer)(lambda question: answer(question))

    async def main():
        return await evaluate(input=Policy(guard=BAN), fallback="no")(hidden)("swordfish")

    assert asyncio.run(main()) == "no"
