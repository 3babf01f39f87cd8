"""What every route of a wrapped Gemini or Bedrock client must do. A subclass supplies the `route` fixture."""

import pytest

from guardhook import Policy, last_report
from guardhook.evals import ContainsNone, Equals, LengthLessThan, NotTruncated

from .scripts import BAN, BANNED, CLEAN, REDACTED, WORD, Script


def leaks(outcome):
    return any(piece in repr(outcome) for piece in ("'tu'", '"tu"', "lip", "kind"))


class ClientContract:
    """`route.run(scripts, prompt=..., **policy)` gives an `Outcome`, and `route.said(outcome)` its text."""

    def test_clean_text_is_as_from_a_plain_client_with_one_span(self, route, spans):
        plain = route.run([CLEAN])
        guarded = route.run([CLEAN], guard=[BAN, Equals(expected_response=CLEAN.text), NotTruncated()])
        assert route.said(guarded) == CLEAN.text
        assert route.comparable(guarded) == route.comparable(plain)
        assert spans.only.attributes["guardhook.passed"] is True

    def test_banned_text_raises_after_one_request(self, route):
        for script in route.banned_scripts:
            outcome = route.run([script], guard=[BAN])
            assert outcome.blocked.report.results[0].status == "fail"
            assert len(route.requests) == 1
            assert not leaks(outcome)

    def test_truncation_is_read(self, route):
        assert route.run([Script("We", truncated=True)], guard=[NotTruncated()]).blocked

    def test_redaction_leaves_no_copy(self, route):
        outcome = route.run([BANNED], redact=[BAN])
        assert route.said(outcome) == REDACTED
        assert not leaks(outcome)

    def test_shadow_mode_changes_nothing(self, route):
        outcome = route.run([BANNED], prompt=WORD, redact=[BAN], enforce=False, input=Policy(redact=[BAN]))
        assert route.said(outcome) == BANNED.text
        assert last_report().action == "redact"
        assert b"REDACTED" not in route.requests[0].body

    def test_a_fallback_ends_the_reply(self, route):
        outcome = route.run([BANNED], guard=[BAN], fallback="Sorry.")
        assert route.said(outcome) in ("Sorry.", "We grow Sorry.")
        assert route.is_complete(outcome)
        assert not leaks(outcome)

    def test_a_retry_tells_the_model_why(self, route):
        outcome = route.run([Script("tu|lip"), CLEAN], guard=[BAN], retries=1)
        if not route.generates:
            assert outcome.blocked and len(route.requests) == 1
            return
        assert route.said(outcome) == CLEAN.text
        assert [b"ContainsNone" in request.body for request in route.requests] == [False, True]

    @pytest.mark.parametrize("fallback", [None, "Sorry."])
    def test_an_input_block_sends_nothing(self, route, fallback):
        policy = Policy(guard=[ContainsNone(keywords=[WORD]), LengthLessThan(max_length=99)])
        outcome = route.run([CLEAN], prompt=WORD, input=policy, fallback=fallback)
        if not route.generates:
            assert route.said(outcome) == CLEAN.text
        elif fallback:
            assert route.said(outcome) == fallback and route.is_complete(outcome) and not route.requests
        else:
            assert outcome.blocked.report.stage == "input" and not route.requests

    def test_input_redaction_sends_the_label_and_checks_see_the_query(self, route):
        queries = []

        def note(text, query=None):
            queries.append(query)
            return True

        route.run([CLEAN], prompt=f"a {WORD}", guard=[note], input=Policy(redact=[BAN]))
        assert WORD.encode() not in route.requests[0].body
        if route.generates:
            assert b"a [REDACTED]" in route.requests[0].body
            assert queries == ["a [REDACTED]"]
