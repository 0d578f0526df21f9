import gzip
import socket
import ssl
import subprocess
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from shutil import which

import pytest

from assay.errors import SourceUnavailableError
from assay.sources.fetching import Limits
from tests.support.http_server import CutOff, Response, Slow, Trickle
from tests.support.site_server import LoopbackResolver, SiteServer, loopback_fetcher

MEGABYTE = 2**20
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def site():
    with SiteServer() as server:
        server.put("/page", b"hello " * 100)
        yield server


@pytest.fixture
def fetcher():
    return loopback_fetcher("127.0.0.1")


@contextmanager
def fails_soon(reason):
    started = time.monotonic()
    with pytest.raises(SourceUnavailableError, match=reason):
        yield
    assert time.monotonic() - started < 3


def test_robots_txt_is_read_once_and_obeyed_also_after_a_redirect(site, fetcher):
    site.robots("\ufeffUser-agent: assay\nDisallow: /closed\n\nUser-agent: *\nDisallow: /\n")
    with ThreadPoolExecutor(4) as threads:
        assert all(download.body for download in threads.map(fetcher.fetch, [site.url + "/page"] * 4))
    with SiteServer() as other, fails_soon("robots.txt of 127.0.0.1 forbids"):
        fetcher.fetch(other.redirect("/go", site.put("/closed", b"no")))
    assert site.paths == ["/robots.txt", *["/page"] * 4]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_robots_txt_that_is_not_served_allows_everything(site, fetcher, status):
    site.always("/robots.txt", status)
    assert fetcher.fetch(site.url + "/page").body


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_failing_robots_txt_forbids_everything_until_it_recovers(site, fetcher, status):
    site.always("/robots.txt", status)
    with fails_soon(f"HTTP {status} .* robots.txt"):
        fetcher.fetch(site.url + "/page")
    assert "/page" not in site.paths
    site.recover()
    assert fetcher.fetch(site.url + "/page").body


def test_the_start_of_a_huge_redirected_robots_txt_counts(site, fetcher):
    site.redirect("/robots.txt", site.put("/rules", b"User-agent: *\nDisallow: /page\n" + b"# padding\n" * 100_000))
    with fails_soon("forbids"):
        fetcher.fetch(site.url + "/page")


@pytest.mark.parametrize(("robots", "limits"), [("", {"interval": 0.1}), ("Crawl-delay: 9999", {"interval": 0})])
def test_requests_are_paced_and_a_crawl_delay_is_bounded(site, robots, limits):
    site.robots(f"User-agent: *\n{robots}")
    fetcher, started = loopback_fetcher(limits=Limits(longest_wait=0.1, **limits)), time.monotonic()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: fetcher.fetch(site.url + "/page", from_user=True), range(3)))
    assert 0.2 <= site.requests[-1].time - started < 3


def test_a_host_gets_two_requests_at_once_and_holds_up_no_other(site):
    fetcher, arrived, release = loopback_fetcher("a.test", "b.test"), threading.Semaphore(0), threading.Event()
    usual = site.respond

    def respond(request):
        if request.path == "/held":
            arrived.release()
            release.wait(10)
        return usual(request)

    site.respond = respond
    site.put("/held", b"at last")
    with ThreadPoolExecutor(4) as threads:
        downloads = threads.map(fetcher.fetch, [site.at("a.test", "/held")] * 4)
        assert all(arrived.acquire(timeout=5) for _ in range(2))
        assert fetcher.fetch(site.at("b.test", "/page")).body
        at_once = site.paths.count("/held")
        release.set()
        assert (at_once, [download.body for download in downloads]) == (2, [b"at last"] * 4)


def test_a_busy_host_is_asked_once_more(site):
    fetcher = loopback_fetcher("127.0.0.1", http_backoff=0.05)
    site.script("/page", 429)
    assert fetcher.fetch(site.url + "/page").body
    assert all(second.time - first.time >= 0.05 for first, second in pairwise(site.requests[1:]))
    site.always("/page", 503)
    with fails_soon("HTTP 503"):
        fetcher.fetch(site.url + "/page")
    assert site.paths.count("/page") == 4


def test_a_host_that_asks_for_a_long_pause_is_left_alone(site, fetcher):
    site.script("/page", Response(429, headers={"Retry-After": "3600"}))
    for reason in ("HTTP 429", "asked for a pause"):
        with fails_soon(reason):
            fetcher.fetch(site.url + "/page")
    assert site.paths.count("/page") == 1


@pytest.mark.parametrize(
    ("step", "reason"),
    [(404, "HTTP 404"), (206, "HTTP 206"), (CutOff(), "broke"), (Slow(9), "within"), (Trickle(0.02), "within 0.4 s")],
)
def test_a_bad_answer_is_never_a_download(site, step, reason):
    site.always("/page", step)
    with fails_soon(reason):
        loopback_fetcher("127.0.0.1", http_timeout=0.4).fetch(site.url + "/page")


def test_trickled_headers_end_at_the_deadline_and_the_host_is_not_waited_for_again():
    stop = threading.Event()

    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not stop.wait(0.02):
                connection.sendall(b"a")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        fetcher = loopback_fetcher("127.0.0.1", http_timeout=0.6)
        for _ in range(2):
            with fails_soon("no complete answer"):
                fetcher.fetch(f"http://127.0.0.1:{listener.getsockname()[1]}/page")
        stop.set()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_dead_host_an_unknown_name_and_a_silent_resolver_fail_soon(site, sandbox, fetcher):
    with fails_soon("could not connect"):
        fetcher.fetch(sandbox.nowhere)
    answered = threading.Event()
    for resolve in (LoopbackResolver(unknown=("site.test",)), lambda host: answered.wait(10) and ["127.0.0.1"]):
        with fails_soon("could not find the host"):
            loopback_fetcher(resolve=resolve, http_timeout=0.1).fetch(site.at("site.test", "/page"))
    answered.set()


def test_redirects_are_capped(site, fetcher):
    with fails_soon("more than 8 times"):
        fetcher.fetch(site.redirect("/loop", "/loop"))
    assert site.paths.count("/loop") == 9


def test_size_is_capped_whether_or_not_it_is_declared(site):
    fetcher = loopback_fetcher("127.0.0.1", limits=Limits(max_bytes=MEGABYTE))
    assert len(fetcher.fetch(site.put("/fits", bytes(MEGABYTE))).body) == MEGABYTE
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (MEGABYTE + 1, bytes(MEGABYTE + 1))
    undeclared = site.put("/chunked", chunked, headers={"Transfer-Encoding": "chunked", "Content-Length": "1"})
    for url in (site.put("/large", bytes(MEGABYTE + 1)), undeclared):
        with fails_soon("over 1 MB"):
            fetcher.fetch(url)


def test_a_compressed_reply_is_read_whole_or_not_at_all(site, fetcher):
    text = b"kelp " * 100_000
    assert fetcher.fetch(site.put("/z", gzip.compress(text) * 2, headers=GZIP)).body == text * 2
    assert fetcher.fetch(site.put("/z", zlib.compress(text), headers={"Content-Encoding": "deflate"})).body == text
    for body, headers, reason in [
        (gzip.compress(text)[:-20], GZIP, "cut off"),
        (text, GZIP, "damaged"),
        (gzip.compress(gzip.compress(text)), {"Content-Encoding": "gzip, gzip"}, "not asked for"),
    ]:
        with fails_soon(reason):
            fetcher.fetch(site.put("/z", body, headers=headers))


def test_a_gzip_bomb_is_not_inflated(site):
    fetcher = loopback_fetcher("127.0.0.1", limits=Limits(max_inflated_bytes=MEGABYTE))
    fetcher.fetch(site.url + "/page")
    url = site.put("/bomb", gzip.compress(bytes(40 * MEGABYTE)), headers=GZIP)
    tracemalloc.start()
    try:
        with fails_soon("over 1 MB once decompressed"):
            fetcher.fetch(url)
        assert tracemalloc.get_traced_memory()[1] < 4 * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_https_sends_the_name_and_checks_the_certificate_against_it(site, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    name = "-subj /CN=site.test -addext subjectAltName=DNS:site.test"
    subprocess.run(f"{command} {name}".split(), cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    tls, names = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    tls.sni_callback = lambda connection, name, context: names.append(name)
    site.use_tls(tls)

    fetcher = loopback_fetcher("site.test", "other.test")
    assert fetcher.fetch(f"https://site.test:{site.port}/page").body
    with fails_soon("mismatch"):
        fetcher.fetch(f"https://other.test:{site.port}/page")
    assert names == ["site.test", "site.test", "other.test"]
