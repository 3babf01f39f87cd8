"""Serve Arize Phoenix to this machine only: phoenix_server.py PORT DATA_FOLDER

It runs in Phoenix's own environment, which `make dashboard` creates in .envs/phoenix.
"""

import os
import sys
from contextlib import nullcontext


def serve(port: str, folder: str) -> None:
    # Settings meant for another Phoenix, such as its database, or for the application's exporter.
    for name in [name for name in os.environ if name.startswith(("PHOENIX_", "OTEL_"))]:
        del os.environ[name]
    os.environ["PHOENIX_HOST"] = "127.0.0.1"
    os.environ["PHOENIX_PORT"] = port
    os.environ["PHOENIX_WORKING_DIR"] = folder
    os.environ["PHOENIX_DISABLE_AGENT_ASSISTANT"] = "true"
    for feature in ("TELEMETRY_ENABLED", "ALLOW_EXTERNAL_RESOURCES", "ENABLE_MCP_SERVER"):
        os.environ[f"PHOENIX_{feature}"] = "false"

    from phoenix.server import app, main

    # No setting keeps the gRPC port off the other interfaces, and spans arrive by HTTP anyway.
    assert hasattr(app, "GrpcServer"), "this Phoenix starts its gRPC listener some other way"
    app.GrpcServer = lambda *args, **kwargs: nullcontext()
    sys.argv[1:] = ["serve"]
    main.main()


if __name__ == "__main__":
    serve(*sys.argv[1:])
