"""Bytes to text."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from chardetng_py import EncodingDetector

from siting.model.errors import InputError

# The detector uses the web's names, which mean these larger code pages.
_CODE_PAGES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}


def encoding_of(blocks: Iterable[bytes]) -> str:
    """chardetng's verdict, once a block has held something other than ASCII."""
    detector = EncodingDetector()
    any(detector.feed(block, last=False) for block in blocks)
    verdict = detector.guess(tld=None, allow_utf8=True)
    return _CODE_PAGES.get(verdict, verdict)


def known_encoding(encoding: str) -> str:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"--encoding has no {encoding!r}. Try utf-8, cp1252 or cp1250.") from None
    return encoding


def open_text(path: Path, encoding: str | None) -> TextIO:
    """The file as text, with every kind of line end read as a newline."""
    with path.open("rb") as file:
        marked = json.detect_encoding(file.peek(4)[:4])  # a byte-order mark, or UTF-16 without one
        blocks = iter(lambda: file.read(2**17) + file.readline(2**14), b"")
        encoding = encoding or (encoding_of(blocks) if marked == "utf-8" else marked)
    return path.open(encoding=known_encoding(encoding), errors="replace")
