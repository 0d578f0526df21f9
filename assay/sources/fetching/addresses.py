"""Which addresses may be fetched. A name is judged by the IP addresses that it resolves to, however it is spelled."""

import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from assay.errors import SourceUnavailableError
from assay.sources.fetching.limits import Deadline

Resolver = Callable[[str], Sequence[str]]

_DEFAULT_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` passes these: protocol assignments (before Python 3.11.10), 6to4 relays, and Azure's host agent.
_ALSO_INTERNAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")))


def parse_address(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """An http(s) address without its fragment. Errors never repeat it, since it may hold a password."""
    try:
        url = (base.join(text.strip()) if base else httpx.URL(text.strip())).copy_with(fragment=None)
        is_complete = bool(url.host) and (url.port is None or 0 < url.port < 2**16)
    except (httpx.InvalidURL, ValueError) as error:
        raise SourceUnavailableError("the address is malformed") from error
    if url.scheme not in _DEFAULT_PORTS:
        raise SourceUnavailableError("only http and https addresses are fetched")
    if not is_complete:
        raise SourceUnavailableError("the address is malformed")
    if url.userinfo:
        raise SourceUnavailableError("an address with a user name or password is not fetched")
    return url


def host_of(url: httpx.URL) -> str:
    return url.raw_host.decode().lower().rstrip(".")


def port_of(url: httpx.URL) -> int:
    return url.port or _DEFAULT_PORTS[url.scheme]


def is_listed(url: httpx.URL, hosts: Iterable[str]) -> bool:
    """A listed host covers all its ports, and `host:port` only that one."""
    names = {host_of(url), url.host, f"[{url.host}]"}
    names |= {f"{name}:{port_of(url)}" for name in names}
    return any(host.lower().rstrip(".") in names for host in hosts)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(carried)) if carried else ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _ALSO_INTERNAL)


def system_resolver(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    # IPv4 goes first, since a route to IPv6 that leads nowhere is common and costs a time-out.
    return list(dict.fromkeys(str(address[0]) for *_, address in sorted(found, key=lambda entry: entry[0])))


class Guard:
    """Serves one fetch. It resolves each host once, so a name cannot change between the check and the connection."""

    def __init__(self, resolve: Resolver, private_hosts: Sequence[str], typed: httpx.URL | None = None) -> None:
        self._resolve = resolve
        self._private_hosts = private_hosts
        self._typed = typed
        self._resolved: dict[str, Sequence[str]] = {}

    def admit(self, url: httpx.URL, deadline: Deadline) -> Sequence[str]:
        """The IP addresses at which `url` may be asked for."""
        host = host_of(url)
        if host not in self._resolved:
            self._resolved[host] = [host] if _is_ip_address(host) else self._look_up(host, deadline)
        if not self._may_be_private(url) and not all(map(is_public, self._resolved[host])):
            raise SourceUnavailableError(f"{host} is not a public host; if it is yours, add it to ASSAY_PRIVATE_HOSTS")
        return self._resolved[host]

    def _may_be_private(self, url: httpx.URL) -> bool:
        # A default port is None, so the step from http to https stays on the typed host.
        is_typed = self._typed is not None and (host_of(url), url.port) == (host_of(self._typed), self._typed.port)
        return is_typed or is_listed(url, self._private_hosts)

    def _look_up(self, host: str, deadline: Deadline) -> Sequence[str]:
        """In a thread that can be left behind, since the system's resolver takes no time limit."""
        answer: Future[Sequence[str]] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._resolve(host))
            except Exception as error:  # noqa: BLE001 - raised again in the waiting thread
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(deadline.remaining())
        except (OSError, UnicodeError) as error:
            raise SourceUnavailableError(f"could not find the host {host}; check the name and the network") from error


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
