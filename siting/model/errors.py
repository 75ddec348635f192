"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or options. The message names the file, row or option, and the fix."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence offering the known words nearest to `word`, or the first few if none is near."""
    by_folded = {name.casefold(): name for name in known}
    if near := get_close_matches(word.casefold(), by_folded):
        return f"Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?"
    names = [repr(name) for name in by_folded.values()]
    return f"Choose from {', '.join(names[:15])}{', ...' if len(names) > 15 else ''}."
