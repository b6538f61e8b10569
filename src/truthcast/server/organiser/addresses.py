"""The address by which other people reach this server, for links that are handed to them."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request


def public_address(request: Request) -> str:
    """As the organiser's browser has it. A reverse proxy may rewrite Host, but it passes these headers on.

    Another site can link here, so a referrer is believed only when the browser says that it is this site.
    A form from another site has been refused before this is called.
    """
    headers = request.headers
    origin = headers.get("origin") if request.method == "POST" else None
    referrer = headers.get("referer") if headers.get("sec-fetch-site") == "same-origin" else None
    for stated in map(urlsplit, filter(None, (origin, referrer))):
        if stated.scheme in ("http", "https"):
            return f"{stated.scheme}://{stated.netloc}"
    return f"{request.url.scheme}://{headers.get('x-forwarded-host', request.url.netloc).split(',')[0].strip()}"


def is_this_machine(address: str) -> bool:
    """
    >>> [is_this_machine(f"http://{host}:8000") for host in ("localhost", "[::1]", "0.0.0.0", "example.org")]
    [True, True, True, False]
    """
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"
