import time
from contextlib import contextmanager

import pytest

from assay.errors import SourceUnavailableError
from assay.sources.http import HttpService
from tests.support.http_server import CutOff, LoopbackServer, Response, Slow, Trickle


@pytest.fixture
def server():
    with LoopbackServer() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


def get(url, max_seconds=5, **options):
    service = HttpService(**{"name": "Shop", "timeout": 5, "retries": 3, "backoff": 1, **options})
    return service.get(url, max_bytes=100, max_seconds=max_seconds).body


def test_back_off_doubles_until_the_retries_are_spent(server, pauses):
    server.always("/", 503)
    with pytest.raises(SourceUnavailableError, match=r"^Shop unavailable: HTTP 503 Service Unavailable$"):
        get(server.url)
    assert pauses == [1, 2, 4]


@pytest.mark.parametrize(
    ("retry_after", "pause"),
    [("7", 7), ("86400", 60), ("Fri, 01 Jan 2100 00:00:00 GMT", 60), ("Sat, 01 Jan 2000 00:00:00 GMT", 1), ("soon", 1)],
)
def test_retry_after_is_honoured_within_bounds(server, pauses, retry_after, pause):
    server.script("/", Response(429, headers={"Retry-After": retry_after}))
    assert get(server.url) == b"hello"
    assert pauses == [pause]


def test_a_broken_connection_is_retried(server, pauses):
    server.script("/", CutOff())
    assert get(server.url) == b"hello"
    assert pauses == [1]


def test_silence_times_out_and_is_retried(server, pauses):
    server.always("/", Slow(30))
    with pytest.raises(SourceUnavailableError, match=r"no answer within 0\.1 s"):
        get(server.url, timeout=0.1, retries=1)
    assert pauses == [1]


def test_a_trickle_meets_the_deadline(server):
    server.always("/", Trickle(0.1))
    with pytest.raises(SourceUnavailableError, match=r"took over 0\.05 s"):
        get(server.url, max_seconds=0.05)


def test_a_lasting_refusal_is_not_retried(server):
    server.always("/", 403)
    with pytest.raises(SourceUnavailableError, match="HTTP 403"):
        get(server.url)
    assert len(server.requests) == 1


def test_a_refused_connection_fails_fast(pauses):
    with LoopbackServer() as stopped:
        url = stopped.url
    with pytest.raises(SourceUnavailableError, match="could not connect"):
        get(url, backoff=30)
    assert pauses == [0.5]


def test_a_redirect_loop_ends(server):
    server.always("/", Response(302, headers={"Location": "/again"}))
    with pytest.raises(SourceUnavailableError, match="too many redirects"):
        get(server.url)


def test_each_retry_and_redirect_takes_its_own_turn_and_none_is_held_while_pausing(server, pauses):
    turns = []

    @contextmanager
    def turn():
        requests_before, pauses_before = len(server.requests), len(pauses)
        try:
            yield
        finally:
            turns.append((len(server.requests) - requests_before, len(pauses) - pauses_before))

    server.script("/", 429, Response(301, headers={"Location": "/moved"}))
    assert get(server.url, turn=turn) == b"hello"
    assert turns == [(1, 0)] * 3
