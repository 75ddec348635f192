"""The panels that show how a clustering method reached its answer."""

from __future__ import annotations

from typing import Any

from siting.model.result import Result


def panels(result: Result) -> list[Any]:
    return []
