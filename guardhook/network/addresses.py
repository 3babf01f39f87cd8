"""Which addresses a link that the model wrote may lead to."""

from __future__ import annotations

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Protocol assignments (Teredo among them), relays, documentation, and the address by which an Azure
# machine reaches its host. Some Python versions call these global.
_NOT_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "3fff::/20"))
)


def look_up(host: str) -> list[str]:
    """A host's addresses, IPv4 first since IPv6 is often unrouted. An unknown host has none."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except UnicodeError:  # An empty or overlong label.
        return []
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:  # The resolver is down, which says nothing of the host.
            raise TimeoutError from None
        return []
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)


def is_public(text: str) -> bool:
    """Whether an address is on the public internet. One that wraps an IPv4 address is judged by that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            address = inner
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in n for n in _NOT_PUBLIC)
