"""What `make dashboard` runs: start a local Phoenix, send it the demo's calls, and wait for Ctrl-C."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import guardhook
from guardhook.cli import demo
from guardhook.integrations.phoenix import PhoenixAnnotations

EXAMPLES = Path(__file__).resolve().parent
PHOENIX_PYTHON = EXAMPLES.parent / ".envs/phoenix/bin/python"
START_SECONDS = 180
# A new Phoenix's first project, without its filter for root spans, which would hide background checks.
EVERY_SPAN = "/projects/UHJvamVjdDox/spans?spanFilterCondition="


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def local_phoenix(port):
    """Yields the address of a Phoenix whose data lasts as long as the block."""
    if is_listening(port):
        sys.exit(f"Port {port} is in use: choose another, as in make dashboard PORT={port + 1}")
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "wb") as log:
        command = [PHOENIX_PYTHON, "-P", EXAMPLES / "phoenix_server.py", str(port), folder]
        server = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"Phoenix did not start:\n{Path(log.name).read_text()[-3000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()  # Its data is about to be deleted, so there is nothing to shut down for.
            server.wait()


def send_demo(url):
    # The demo goes to this Phoenix, whatever backend the shell is set up for.
    for name in [name for name in os.environ if name.startswith(("OTEL_", "PHOENIX_"))]:
        del os.environ[name]
    os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = url
    guardhook.setup_tracing()
    guardhook.configure(hooks=[PhoenixAnnotations(url)])
    demo.show_calls()
    if not guardhook.flush():
        sys.exit("Phoenix did not take the demo's calls.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=6006)
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Phoenix...", flush=True)
    with suppress(KeyboardInterrupt), local_phoenix(port) as url:
        send_demo(url)
        print(f"\nOpen {url}{EVERY_SPAN}")
        print("Ctrl-C stops Phoenix and deletes its data.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
