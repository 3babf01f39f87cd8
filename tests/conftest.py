import os

import pytest

from guardhook.log import warn_once
from guardhook.settings import settings
from support.tracing import tracing

# Set before any SDK is imported: no test may reach past loopback.
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_EC2_METADATA_DISABLED="true",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    OPENAI_AGENTS_DISABLE_TRACING="1",
)


@pytest.fixture(autouse=True)
def default_settings():
    yield
    settings.__init__()
    warn_once.cache_clear()


@pytest.fixture
def spans():
    with tracing() as exporter:
        yield exporter
