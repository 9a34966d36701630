"""Tell a hop over the internet from one within the receiving site, by its Received header."""

import re

_CLIENT = r"(?is)\s*+from\s(.{0,1000}?)(?:\sby\s(?![^()]*+\))|$)"
_ADDRESS = r"(?i)[\[( ](?:IPv6:)?(?:::ffff:)?(\d++(?:\.\d++){3}|[0-9a-f]*+:[0-9a-f]*+:[0-9a-f:]*+)[\])]"
_PRIVATE = r"(?i)(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::1$|f[cde]\w\w:"


def is_from_outside(received: str) -> bool:
    """A client chooses its own greeting, which may be an address, so every address must be private."""
    client = re.match(_CLIENT, received[:1000])
    if not client:
        return False
    if addresses := re.findall(_ADDRESS, client[1]):
        return not all(re.match(_PRIVATE, address) for address in addresses)
    return not client[1].lstrip().lower().startswith("localhost")
