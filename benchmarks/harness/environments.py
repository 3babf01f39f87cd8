"""One virtual environment for each peer, under .envs/. Two of them import as `guardrails`."""

import shutil
import subprocess
import sys
from importlib.metadata import version

from .race import ROOT

# Both sides of a comparison use the same release of these.
_OTEL, _OPENAI = (f"{name}=={version(name)}" for name in ("opentelemetry-sdk", "openai"))
_VALIDATORS = ("contains-string", "regex-match", "valid-json", "valid-length")

#: Each peer's version, then what else it needs.
PEERS = {
    "athina": ("1.7.39", "setuptools<81", "pyarrow<21", "langchain-community<0.4", "qdrant-client<1.15"),
    "deepeval": ("4.3.1",),
    "guardrails-ai": ("0.11.0", _OTEL, *(f"guardrails-ai-{name}==0.1.0" for name in _VALIDATORS)),
    "openai-guardrails": ("0.3.6", _OPENAI),
    "opik": ("2.2.122",),
    "pydantic-evals": ("2.85.0", _OTEL),
}


def python_for(peer: str) -> str:
    """The peer's interpreter. Its environment is made again whenever the pins or Python change."""
    release, *others = PEERS[peer]
    requirements = [f"{peer}=={release}", *others]
    folder = ROOT / ".envs" / peer
    python, stamp = str(folder / "bin" / "python"), folder / "installed"
    wanted = "\n".join([sys.version, *requirements])
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {peer} in {folder}", file=sys.stderr)
        uv = shutil.which("uv")
        subprocess.run(
            [sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if uv else []), folder], check=True
        )
        install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        subprocess.run([*install, "--quiet", *requirements], check=True)
        stamp.write_text(wanted)
    return python
