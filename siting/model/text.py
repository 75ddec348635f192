"""Users' text in a terminal."""

import re

# Terminal escapes, line breaks, the marks that reverse text, and bytes that were not UTF-8.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
