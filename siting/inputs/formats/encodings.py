"""Bytes to text."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from siting.model.errors import InputError


def encoding_of(blocks: Iterable[bytes]) -> str:
    """chardet's verdict on the first cells that are not ASCII; the rest would mislead it."""
    block = next((block for block in blocks if not block.isascii()), None)
    if block is None:
        return "utf-8"
    import chardet

    cells = dict.fromkeys(cell for cell in re.split(rb"[,;\t\r\n]", block) if not cell.isascii())
    era = chardet.EncodingEra.MODERN_WEB
    verdict = chardet.detect(b" ".join(cells), encoding_era=era, prefer_superset=True)
    return verdict["encoding"] or "utf-8"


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
