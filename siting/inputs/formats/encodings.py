"""Bytes to text."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from siting.model.errors import InputError


def encoding_of(blocks: Iterable[bytes]) -> str:
    """chardet's verdict on the first block that holds evidence; plain ASCII holds none."""
    for block in blocks:
        if b"\0" in block or not block.removeprefix(codecs.BOM_UTF8).isascii():
            import chardet

            era = chardet.EncodingEra.MODERN_WEB
            verdict = chardet.detect(block, encoding_era=era, prefer_superset=True)
            return verdict["encoding"] or "utf-8"
    return "utf-8-sig"


def known_encoding(encoding: str) -> str:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"--encoding has no {encoding!r}. Try utf-8, cp1252 or cp1250.") from None
    return encoding


def open_text(path: Path, encoding: str | None) -> TextIO:
    """The file as text, with every kind of line end read as a newline."""
    if encoding is None:
        with path.open("rb") as file:
            encoding = encoding_of(iter(lambda: file.read(2**17) + file.readline(2**14), b""))
    return path.open(encoding=known_encoding(encoding), errors="replace")
