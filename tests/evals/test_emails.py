import pytest

from guardhook.evals import ContainsEmail, IsEmail


@pytest.mark.parametrize(
    "text", ["pat@example.com", "o'brien+x@mail.example.org", "josé@bücher.example", "pat@corp.local"]
)
def test_is_email(text):
    assert IsEmail().judge(text, {}).status == "pass"


@pytest.mark.parametrize(
    "text",
    [
        *["", "a@b..", "a..b@example.com", "pat@example.com\n", " pat@example.com", "mail pat@example.com"],
        *["pat@localhost", "logo@2x.png", "\ud800@example.com", "a@\ud800.com", "a" * 300 + "@example.com"],
    ],
)
def test_is_not_email(text):
    assert IsEmail().judge(text, {}).status == "fail"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("Write to pat@example.com.", "pat@example.com"),
        ("<pat+x@mail.example.org>", "pat+x@mail.example.org"),
        ("'o'brien@example.com'", "o'brien@example.com"),
        ("联系pat@example.com谢谢", "pat@example.com"),
        ("ask...pat@corp.local--soon", "pat@corp.local"),
        ("mailto:josé@bücher.example?subject=a", "josé@bücher.example"),
        (r'"a\npat@example.com\nb"', "pat@example.com"),
    ],
)
def test_contains_email(text, address):
    result = ContainsEmail().explain(text, {})
    assert [text[start:end] for start, end in result.matches] == [address]


@pytest.mark.parametrize(
    "text",
    [
        "left-pad@1.3.0",
        "logo@2x.png",
        "ping @pat.smith",
        "a@np.ones(3)",
        "a@b.T",
        r'"\n@app.route"',
        "root@host",
    ],
)
def test_contains_no_email(text):
    assert ContainsEmail().judge(text, {}).status == "fail"
