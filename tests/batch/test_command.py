import csv
import html
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from guardhook.cli import main

COMMAND = [sys.executable, "-m", "guardhook", "check", "-", "--policy", "policy.yaml"]
ROWS = [
    {"custom_id": "a", "text": "fine"},
    {"text": "the swordfish"},
    {"text": "pat@example.com"},
    {"text": "ok"},
]
HOSTILE = (
    "</div></script><script>document.title='x'</script><img src=x>]]>&amp;\x1b[2J\0\ud800\u202e\n::error::"
)


def test_the_summary_names_rows_and_quotes_no_reply(check):
    run = check("a.jsonl", ROWS, "--junit", "junit.xml")
    assert run.status == 1
    assert re.search(r"row 2 \(line 2\)\n +fail +ContainsNone: found a keyword at offset 4", run.out)
    assert re.search(r"ContainsNone +75.0% +3 +1 +0 +0", run.out)
    assert not re.search(
        "swordfish|pat@", run.out + ElementTree.tostring(ElementTree.parse("junit.xml").getroot(), "unicode")
    )
    assert run.err == ""


@pytest.mark.parametrize(("rate", "status"), [("0.5", 0), ("50%", 0), ("0.51", 1)])
def test_the_gate_sets_the_status_and_junit_agrees(rate, status, check):
    assert check("a.jsonl", ROWS, "--min-pass-rate", rate, "--junit", "junit.xml").status == status
    suite = ElementTree.parse("junit.xml").find("testsuite")
    failed = [case.get("name") for case in suite.findall("testcase[failure]")]
    assert failed == (["pass rate", "NoPII", "ContainsNone"] if status else [])
    assert (suite.get("tests"), suite.get("failures")) == ("4", str(len(failed)))


@pytest.mark.parametrize(
    "options", [["--min-pass-rate", "95"], ["--jobs", "0"], ["--jobs", "2", "--dask", "x"]]
)
def test_bad_options(options, check):
    with pytest.raises(SystemExit, match="2"):
        check("a.jsonl", ROWS, *options)


def test_version_1_of_the_json_formats(check):
    run = check("a.jsonl", ROWS[:2], "--json")
    passed = {"pass_rate": 1.0, "pass": 2, "fail": 0, "error": 0, "skipped": 0}
    failure = {"name": "ContainsNone", "status": "fail", "reason": "found a keyword at offset 4"}
    assert json.loads(run.out) == {
        "version": 1,
        "policy": "support",
        "file": "a.jsonl",
        "ok": False,
        "min_pass_rate": 1.0,
        "rows": 2,
        "passed": 1,
        "pass_rate": 0.5,
        "actions": {"allow": 1, "redact": 0, "block": 1},
        "checks": {
            "NoPII": passed,
            "ContainsNone": passed | {"pass_rate": 0.5, "pass": 1, "fail": 1},
            "LengthLessThan": passed,
        },
        "first_failures": [{"row": 2, "line": 2, "id": None, "results": [failure]}],
    }
    first, second = run.rows
    assert second.pop("results")[1] == failure | {"score": None, "matches": [[4, 13]]}
    assert second == {
        "version": 1,
        "row": 2,
        "line": 2,
        "id": None,
        "passed": False,
        "action": "block",
        "text": None,
    }
    assert first["id"] == "a"


def test_text_stays_text_in_the_terminal_and_xml(check):
    run = check("a.jsonl", [{"id": HOSTILE[-20:], "text": HOSTILE}], "--show-text", "--junit", "junit.xml")
    for shown in (run.out, ElementTree.parse("junit.xml").find(".//failure").text):
        assert "<img src=x>]]>&amp;\\x1b[2J\\x00\\ud800\\u202e\\n::error::" in shown
        assert shown.replace("\n", "").isprintable()


def test_text_stays_text_in_a_spreadsheet(check):
    formulas = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1"]
    check("a.jsonl", [{"id": "=2", "text": text} for text in [*formulas, "é;=1"]], "--output", "out.csv")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in formulas), "é;=1"]
    assert {(row["id"], row["NoPII.status"]) for row in rows} == {("'=2", "pass")}


def test_the_page_is_bounded_and_marks_matches(check, folder):
    rows = [{"text": "a" * 50}] * 3000 + [
        {"text": f"pat@example.com {'b ' * 5000}"},
        {"text": "c " * 5000 + "SwordFish"},
    ]
    check("a.jsonl", rows, "--html", "page.html")
    page = (folder / "page.html").read_text()
    assert re.findall("<mark>(.*?)</mark>", page) == ["pat@example.com", "SwordFish"]
    assert page.count("<article") == 102


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser(check, folder):
    check(
        "a.jsonl",
        [{"id": '"><img src=x>', "text": f"swordfish{HOSTILE}"}, {"text": "ok"}],
        "--html",
        "page.html",
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [
        "chromium",
        *flags.split(),
        offline,
        f"--user-data-dir={folder}/profile",
        (folder / "page.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert "<title>support · guardhook</title>" in dom
    assert "<img" not in dom
    assert html.escape(HOSTILE.partition("\x1b")[0], quote=False) in dom
    assert ">1 of 2 shown<" in dom


@pytest.mark.parametrize("path", ["a.jsonl", "policy.yaml", "results.jsonl", "nowhere/page.html"])
def test_an_unusable_output_path_stops_the_run(path, check, folder):
    run = check("a.jsonl", ROWS, "--html", path)
    assert (run.status, path in run.err) == (2, True)
    assert sorted(os.listdir(folder)) == ["a.jsonl", "policy.yaml"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_an_interrupted_run_keeps_the_earlier_output(stop, folder):
    (folder / "out.jsonl").write_text("earlier")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "--output", "out.jsonl"], stdin=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        process.stdin.write(b'{"text": "a"}\n' * 700)
        process.stdin.flush()
        assert b"500 rows, 0 did not pass" in os.read(screen, 100)
        process.send_signal(getattr(signal, stop))
        status = process.wait(10)
    os.close(screen)
    assert (folder / "out.jsonl").read_text() == "earlier"
    if stop == "SIGTERM":
        assert (status, sorted(os.listdir(folder))) == (2, ["out.jsonl", "policy.yaml"])


def test_standard_input(folder):
    done = subprocess.run([*COMMAND, "--format", "csv"], input="text\nfine\n", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "1 of 1 rows passed" in done.stdout


def test_a_mistake_in_the_policy_is_status_2(check, folder):
    (folder / "policy.yaml").write_text("version: 1\nguard: [NoPI]")
    run = check("a.jsonl", ROWS)
    assert (run.status, "did you mean NoPII?" in run.err) == (2, True)


def test_other_commands(capsys):
    assert main(["schema"]) == 0
    assert json.loads(capsys.readouterr().out)["title"] == "guardhook policy"
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"guardhook \d\S+\n", capsys.readouterr().out)
