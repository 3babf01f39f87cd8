"""Made-up credentials, built at run time so that none sits in the repository."""

import random
import string

ALNUM = string.ascii_letters + string.digits


def noise(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


def key_marker(word, kind="RSA "):
    return f"-----{word} {kind}PRIVATE" + " KEY-----"


def private_key(kind="RSA ", newline="\n"):
    lines = [key_marker("BEGIN", kind), noise(64), noise(63) + "/", noise(10) + "==", key_marker("END", kind)]
    return newline.join(lines)


TOKENS = {
    "openai": "sk-" + noise(48),
    "openai project": "sk-proj-" + noise(120, ALNUM + "-_"),
    "anthropic": "sk-ant-api03-" + noise(95, ALNUM + "-_"),
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "google": "AIza" + noise(35),
    "google oauth": "ya29." + noise(80),
    "github": "ghp_" + noise(36),
    "github fine-grained": "github_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "glpat-" + noise(20),
    "slack": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "stripe": "sk_live_" + noise(24),
    "hugging face": "hf_" + noise(34),
    "npm": "npm_" + noise(36),
    "sendgrid": "SG." + noise(22) + "." + noise(43),
    "jwt": "eyJ" + noise(33) + ".eyJ" + noise(40) + "." + noise(43),
}
