"""Every address that is fetched here leads to the test's own server. Others are only classified."""

import pytest

from assay.errors import SourceUnavailableError
from assay.sources.fetching.addresses import Guard, is_public, parse_address
from assay.sources.fetching.limits import Deadline
from tests.support.site_server import LoopbackResolver, SiteServer, loopback_fetcher


@pytest.fixture
def site():
    with SiteServer() as server:
        server.put("/page", b"hello")
        yield server


@pytest.fixture
def inside():
    with SiteServer() as server:
        server.put("/secret", b"secret")
        yield server


def test_only_addresses_on_the_internet_are_public():
    internal = """
        0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.9 192.168.1.1 198.18.0.1
        224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1
        64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1::1 fc00::1 fe80::1%eth0 fec0::1 ff0e::1
    """
    public = ["93.184.215.14", "172.32.0.1", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::93.184.215.14"]
    assert [address for address in internal.split() + public if is_public(address)] == public


def test_every_address_of_a_name_must_be_public():
    answers = {"open.test": ["93.184.215.14"], "mixed.test": ["93.184.215.14", "127.0.0.1"]}
    guard = Guard(answers.__getitem__, ())  # A guard only decides: it opens no connection.
    assert guard.admit(parse_address("https://open.test/"), Deadline(5)) == answers["open.test"]
    with pytest.raises(SourceUnavailableError, match="not a public host"):
        guard.admit(parse_address("https://mixed.test/"), Deadline(5))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "inside.test", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1", "a.site.test"]
)
def test_a_private_host_is_refused_however_it_is_spelled(inside, host):
    with pytest.raises(SourceUnavailableError, match=r"not a public host.*ASSAY_PRIVATE_HOSTS"):
        loopback_fetcher("site.test").fetch(inside.at(host, "/secret"))
    assert inside.requests == []


@pytest.mark.parametrize("from_user", [False, True])
def test_other_schemes_passwords_and_malformed_addresses_are_refused(inside, tmp_path, from_user):
    (tmp_path / "note.txt").write_text("secret")
    refusals = {
        (tmp_path / "note.txt").as_uri(): "only http and https",
        f"ftp://site.test:{inside.port}/secret": "only http and https",
        inside.at("site.test:hunter2@127.0.0.1", "/secret"): "user name or password",
        inside.at("site.test", "/secret\r\nX: y"): "malformed",
        inside.at("xn--a", "/secret"): "malformed",
        f"http://site.test:{inside.port + 2**16}/secret": "malformed",
        f"http://:{inside.port}/secret": "malformed",
    }
    for url, reason in refusals.items():
        with pytest.raises(SourceUnavailableError, match=reason) as refusal:
            loopback_fetcher("site.test").fetch(url, from_user=from_user)
        assert "hunter2" not in str(refusal.value)
    assert inside.requests == []


def test_a_name_is_resolved_once_and_stays_in_the_host_header(site):
    site.redirect("/old", "/page#top")
    resolver = LoopbackResolver()
    download = loopback_fetcher("site.test", resolve=resolver).fetch(site.at("Site.Test", "/old"))
    assert (download.url, download.body) == (site.at("site.test", "/page"), b"hello")
    assert resolver.asked == ["site.test"]
    assert {request.headers["Host"] for request in site.requests} == {f"site.test:{site.port}"}


def test_a_private_host_can_be_listed_for_one_port(site, inside):
    fetcher = loopback_fetcher(f"site.test:{site.port}")
    assert fetcher.fetch(site.at("site.test", "/page")).body == b"hello"
    with pytest.raises(SourceUnavailableError, match="not a public host"):
        fetcher.fetch(inside.at("site.test", "/secret"))


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
def test_a_redirect_is_guarded(site, inside, path):
    site.redirect(path, inside.at("inside.test", "/secret"))
    with pytest.raises(SourceUnavailableError, match=r"inside\.test is not a public host"):
        loopback_fetcher("site.test").fetch(site.at("site.test", "/page"))
    assert inside.requests == []


def test_a_typed_address_may_be_private_but_lends_that_to_no_other(site, inside, tmp_path):
    fetcher = loopback_fetcher()
    assert fetcher.fetch(site.redirect("/same", "/page"), from_user=True).body == b"hello"
    for elsewhere in (inside.at("inside.test", "/secret"), inside.url + "/secret", tmp_path.as_uri()):
        with pytest.raises(SourceUnavailableError, match=r"not a public host|redirect was refused"):
            fetcher.fetch(site.redirect("/away", elsewhere), from_user=True)
    with pytest.raises(SourceUnavailableError, match="not a public host"):
        fetcher.fetch(site.url + "/page")
    assert inside.requests == []


def test_a_proxy_in_the_environment_is_not_used(site, inside, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, inside.url)
    assert loopback_fetcher("site.test").fetch(site.at("site.test", "/page")).body == b"hello"
    assert inside.requests == []
