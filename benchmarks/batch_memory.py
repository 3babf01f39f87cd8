"""Peak memory of `guardhook check` on a million rows of 1 KB, with every output switched on.

Run `python -m benchmarks.batch_memory [ROWS]`. It needs about 2.5 GB of temporary disk space, and
exits with status 1 if the command takes more than the target. POSIX only.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TARGET_MB = 200
POLICY = r"""
version: 1
observe:
  - Contains: {keyword: refund}
  - Regex: {pattern: 'ORD-\d{6}'}
  - LengthLessThan: {max_length: 2000}
"""
FILLER = "Thank you for writing to us about the lamp that arrived with a cracked shade. " * 13


def write_rows(path: Path, count: int) -> None:
    """Every tenth row fails."""
    with path.open("w") as file:
        for number in range(count):
            text = f"Your {'refund' if number % 10 else 'credit'} for ORD-{number:06} is on its way. {FILLER}"
            file.write(json.dumps({"id": number, "response": text[:1024]}) + "\n")


def main(count: int) -> int:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "policy.yaml").write_text(POLICY)
        write_rows(folder / "rows.jsonl", count)
        command = "check rows.jsonl --policy policy.yaml --json --min-pass-rate 0"
        outputs = "--output results.jsonl --html page.html --junit junit.xml"
        started = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-m", "guardhook", *command.split(), *outputs.split()], cwd=folder
        )
        seconds = time.perf_counter() - started
        page_size = (folder / "page.html").stat().st_size
    summary = json.loads(printed)
    if (summary["rows"], summary["passed"]) != (count, count - len(range(0, count, 10))):
        raise SystemExit("the command gave the wrong counts")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{count:,} rows in {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU)")
    print(f"peak memory {peak_mb:.0f} MB (target: under {TARGET_MB}); HTML page {page_size / 1e3:.0f} KB")
    return int(peak_mb >= TARGET_MB)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
