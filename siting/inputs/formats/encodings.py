"""Bytes to text."""

import codecs
import re
from math import inf

from charset_normalizer import CharsetMatch, from_bytes

from siting.model.errors import InputError

_UTF8_LETTER = re.compile(rb"[\xc3-\xc5][\x80-\xbf][a-z]|[a-z][\xc3-\xc5][\x80-\xbf]")


def decoded(data: bytes, name: str, code_page: str | None) -> CharsetMatch:
    """The text and its encoding: UTF-8, UTF-16, or else the code page."""
    stated, code_page = code_page, codecs.lookup(code_page or "cp1252").name
    # Tables have too few words to guess a language from, so the first that decodes is taken.
    among = ["utf_8", "utf_16", code_page]
    match = from_bytes(data, steps=1, chunk_size=1, threshold=inf, cp_isolation=among).best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or {code_page}. Save it as UTF-8, or name its "
            "code page, as in --encoding cp1250."
        )
    if match.encoding == "cp1252" and not stated and (found := _UTF8_LETTER.search(data)):
        line = data.count(b"\n", 0, found.start()) + 1
        raise InputError(
            f"{name} mixes UTF-8, as on line {line:,}, with another encoding, so one word could be "
            "read as two. Save all of it as UTF-8, or accept that with --encoding cp1252."
        )
    return match


def is_encoding(name: str) -> bool:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return True
