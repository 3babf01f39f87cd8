"""However a text is cut into chunks, these scanners find what they find in the whole of it."""

import json
import random

import pytest

from guardhook.evals import AllowedLinks, ContainsEmail, ContainsLink, NoHiddenText, NoPII, NoSecrets
from support.fakes import TOKENS, key_marker, noise, private_key
from support.redaction import check_stream
from support.watching import assert_stream_agrees, random_chunks

COMMON = [*"   \n.,:-_/\\\"'()a1é见。", "word", "\\n", "\\u00e9", "\ud800"]
LINKS = [
    *[
        "https://",
        "http:",
        "example.com",
        "evil.example",
        "www.",
        "t.me",
        ".co",
        "https://example.com",
        "ftp://",
    ],
    *["https://evil.example/a", 'xmlns="', "&amp;", "&#46;", "\\/", "\\@", '",', "](", ":80", *"@[]<>?。"],
]
TARGETS = [
    *[
        "](",
        "]:",
        "]: ",
        "a[0]",
        "//evil.zz",
        "javascript:x",
        " src=",
        " href = ",
        " srcset=",
        "url(",
        "data=",
    ],
    *["<javascript:x", "&#47;", " " * 45, *"<>=\t"],
]
EMAILS = [
    "pat",
    "@",
    "@",
    "example.com",
    "pat@example.org",
    "@2x.png",
    "..",
    "+",
    "a" * 70,
    "b." * 130,
    "%40",
    "＠",
    "\\_",
    "\\.",
]
NUMBERS = [
    *[
        "415",
        "555",
        "2671",
        "415-555-2671",
        "4155552671",
        "(415) ",
        "+1 ",
        "+44 20 7946 0958",
        "020 7946 0958",
    ],
    *["4111 1111 ", "1111 1111", "4111111111111111", "536-22-1234", "536221234", "SSN ", "call ", "order "],
    *["DE89 3704 0044 0532 0130 00", "DE89", "GB82WEST12345698765432", "00", "+", "x", "４", "1 " * 20],
    *[
        "DE 89 3704 0044 0532 0130 00",
        "IBAN",
        "ext",
        "e",
        "\t",
        "-12/",
        " people",
        " is my cell",
        "Pat (",
        "wa.me/",
    ],
]
ADDRESSES = ["203.0.113.7", "2001:db8::1", "203.0.", "::", "ffff", "version ", "2001:", "1:" * 8]
SECRETS = [
    *TOKENS.values(),
    *[private_key(), key_marker("BEGIN"), key_marker("END"), key_marker("BEGIN"), noise(40), "-----"],
    *["db://", "://", "u:p", "u:${P}", "@", "@host", "sk-", "aws_secret_key=", "some prose " * 12],
    *["x" * 20, "#", "\\_", "%20", "12345678:AA"],
]
HIDDEN = [*"\u200b\u200c\u200d\ufe0f\ufeff\u202e\u200f\u00ad\U000e0041👩💻ی🏴"]

SCANNERS = {
    "links": (ContainsLink(), LINKS),
    "allowed links": (AllowedLinks(["example.com"]), LINKS),
    "link targets": (AllowedLinks(["example.com"]), TARGETS),
    "links and targets": (AllowedLinks(["example.com"]), LINKS + TARGETS),
    "emails": (ContainsEmail(), EMAILS),
    "numbers": (NoPII(allow=["+44 20 7946 0958"]), NUMBERS + EMAILS[:5]),
    "national numbers": (NoPII(kinds=["phone"], regions=["GB", "DE"]), NUMBERS),
    "ip addresses": (NoPII(kinds=["ip"]), ADDRESSES),
    "secrets": (NoSecrets(), SECRETS),
    "hidden text": (NoHiddenText(), HIDDEN),
}
ROUNDS = 400


def random_text(rng, pieces):
    return "".join(rng.choice(rng.choice((pieces, COMMON))) for _ in range(rng.randint(1, 24)))


@pytest.mark.parametrize("name", SCANNERS)
def test_a_stream_finds_what_the_whole_text_holds(name):
    evaluator, pieces = SCANNERS[name]
    rng = random.Random(name)
    texts_with_matches = 0
    for _ in range(ROUNDS):
        text = random_text(rng, pieces)
        texts_with_matches += evaluator.scanner.found(text)
        assert_stream_agrees(evaluator.scanner, random_chunks(text, rng))
    assert texts_with_matches > ROUNDS // 20


@pytest.mark.parametrize("name", SCANNERS)
@pytest.mark.parametrize("sentence", ["Plain words, with 3 commas (or so): fine. ", "这是一段没有空格的中文"])
def test_prose_flows(name, sentence):
    text = sentence * 10
    watcher = SCANNERS[name][0].scanner.watch()
    assert max(index + 1 - watcher.feed(character) for index, character in enumerate(text)) <= 8


@pytest.mark.parametrize("name", SCANNERS)
def test_redacted_json_stays_json(name):
    evaluator, pieces = SCANNERS[name]
    rng = random.Random(name)
    for _ in range(ROUNDS // 8):
        document = json.dumps({"a": random_text(rng, pieces), "b": random_text(rng, pieces)})
        cleaned = check_stream(rng, [evaluator.scanner], [document])
        assert cleaned is None or json.loads(cleaned)
