"""A scenario as users would type it, and the names made from it."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from siting.model.options import flag
from siting.model.quantities import Quantity
from siting.model.scenario import OPTIONS, Scenario

IN_MEMORY = "(from Python)"
NAMED_LIMITS = ("capacity", "backup", "busy", "move", "close", "budget", "each")


def plan_name(scenario: Scenario) -> str:
    """`--name`, or one made from the input and the question."""
    if scenario.name and scenario.name.strip():
        return scenario.name.strip()
    method = scenario.chosen_method
    parts = [
        stem(scenario.accidents[0]) if scenario.accidents else "accidents",
        stem(scenario.sites, "sites") if method == "given" else method,
        scenario.units is not None and f"{scenario.units}-units",
        scenario.cover and scenario.cover.text.replace("%", "pct"),
        scenario.radius or scenario.cut,
        *(name for name in NAMED_LIMITS if name in scenario.given()),
    ]
    return "-".join(str(part) for part in parts if part)


def stem(source: Any, in_memory: str = "accidents") -> str:
    return Path(source).name.split(".")[0][:40] if isinstance(source, str) else in_memory


def command(scenario: Scenario, whole_paths: bool = False) -> str:
    """The command that makes this plan again. Whole paths are for the user's own terminal."""
    verb = "plan" if scenario.sites is None else "evaluate"
    sources = [shown_source(source, whole_paths) for source in scenario.accidents]
    return _typed([verb, *sources], scenario.given(), whole_paths)


def compare_command(sources: list[Any], asked: Scenario, names: list[str]) -> str:
    """`names` are the options of `asked` that were given, even if at their defaults."""
    words = ["compare", *map(shown_source, sources)]
    for source in asked.accidents:
        words += ["--accidents", shown_source(source)]
    return _typed(words, {name: getattr(asked, name) for name in names if name != "accidents"})


def _typed(start: list[str], options: dict[str, Any], whole_paths: bool = False) -> str:
    words = ["siting", *start]
    for name, value in options.items():
        if value is False:
            continue
        if value is True:
            words.append(flag(name))
            continue
        typed = typed_option(name, value, whole_paths)
        for text in map(str, typed if isinstance(typed, list) else [typed]):
            words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def typed_option(name: str, value: Any, whole_paths: bool = False) -> Any:
    """An option's value as a number, a switch, text or a list of texts."""
    if value is None:
        return None
    if "FILE" in OPTIONS[name].metavar:
        return shown_source(value, whole_paths)
    if isinstance(value, Mapping):
        if OPTIONS[name].repeats:
            return [f"{column}={_joined(wanted)}" for column, wanted in value.items()]
        return _pairs(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, Quantity):
        return value.text
    return list(value) if isinstance(value, tuple) else value


def shown_source(source: Any, whole_paths: bool = False) -> str:
    """Reports get passed around, so they name no folder above the working one."""
    if isinstance(source, list | tuple):
        return ",".join(map(shown_source, source))
    if not isinstance(source, str):
        return str(source) if re.match("int|float|date", type(source).__name__) else IN_MEMORY
    path = Path(source)
    if whole_paths or not path.is_absolute():
        return source
    here = Path.cwd()
    inside = path.is_relative_to(here) and here != here.parent
    return path.relative_to(here).as_posix() if inside else path.name


def _joined(values: Any) -> str:
    if isinstance(values, set | frozenset):
        values = sorted(map(str, values))
    return ",".join(map(str, values)) if isinstance(values, list | tuple) else str(values)


def _pairs(mapping: Mapping[Any, Any]) -> str:
    return ",".join(
        f"{key}:{_pairs(value)}" if isinstance(value, Mapping) else f"{key}={value}"
        for key, value in mapping.items()
    )
