import pytest

from support.server import Server


@pytest.fixture(scope="module")
def listener():
    with Server() as server:
        yield server


@pytest.fixture
def server(listener):
    listener.requests.clear()
    return listener
