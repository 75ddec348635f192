"""A scenario as users would type it, and the names made from it."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from siting.model.durations import Duration
from siting.model.options import each_source, flag
from siting.model.quantities import Quantity
from siting.model.scenario import OPTIONS, Scenario

IN_MEMORY = "(from Python)"
NAMED_LIMITS = (
    *("capacity", "backup", "busy", "move", "close"),
    *("budget", "each", "also", "stages", "job"),
)


def plan_name(scenario: Scenario) -> str:
    """`--name`, or one made from the input and the question."""
    if scenario.name and scenario.name.strip():
        return scenario.name.strip()
    if scenario.response:
        return f"{stem(scenario.accidents[0])}-calibration"
    method = scenario.chosen_method
    parts = [
        stem(scenario.accidents[0]) if scenario.accidents else "accidents",
        stem(each_source(scenario.sites)[0], "sites") if method == "given" else method,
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
    verb, sources, options = _parts(scenario, whole_paths)
    in_memory = any(IN_MEMORY in each_source(value) for value in (sources, *options.values()))
    return (_python_call if in_memory else _shell_line)(verb, sources, options)


def shell_command(scenario: Scenario, verb: str) -> str:
    """The same for a terminal, even if the user must then put in a file for each table."""
    return _shell_line(verb, *_parts(scenario)[1:])


def compare_command(sources: list[Any], asked: Scenario, names: list[str]) -> str:
    """`names` are the options of `asked` that were given, even if at their defaults."""
    shown, accidents = ([*map(shown_source, each)] for each in (sources, asked.accidents))
    options = {
        name: accidents if name == "accidents" else typed_option(name, getattr(asked, name))
        for name in names
    }
    in_memory = IN_MEMORY in (*shown, *accidents, *options.values())
    return (_python_call if in_memory else _shell_line)("compare", shown, options)


def _parts(scenario: Scenario, whole_paths: bool = False) -> tuple[str, list[str], dict[str, Any]]:
    return (
        "calibrate" if scenario.response else "plan" if scenario.sites is None else "evaluate",
        [shown_source(source, whole_paths) for source in scenario.accidents],
        {name: typed_option(name, value, whole_paths) for name, value in scenario.given().items()},
    )


def _python_call(verb: str, sources: list[str], options: dict[str, Any]) -> str:
    """A variable named for its part stands for whatever was in memory."""

    def argument(variable: str, value: Any) -> str:
        values = value if isinstance(value, list) else [value]
        return variable if IN_MEMORY in values else repr(values[0] if len(values) == 1 else value)

    first = argument("plans" if verb == "compare" else "accidents", sources)
    keywords = (f"{name}={argument(name, value)}" for name, value in options.items())
    return f"siting.{verb}({', '.join([first, *keywords])})"


def _shell_line(verb: str, sources: list[str], options: dict[str, Any]) -> str:
    words = ["siting", verb, *sources]
    for name, value in options.items():
        if value is False:
            continue
        if value is True:
            words.append(flag(name))
            continue
        for text in map(str, value if isinstance(value, list) else [value]):
            words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def typed_option(name: str, value: Any, whole_paths: bool = False) -> Any:
    """An option's value as a number, a switch, text or a list of texts."""
    if value is None:
        return None
    if OPTIONS[name].may_be_file:
        if OPTIONS[name].repeats and isinstance(value, tuple):
            return [shown_source(source, whole_paths) for source in value]
        return shown_source(value, whole_paths)
    if isinstance(value, Mapping):
        if OPTIONS[name].repeats:
            return [_signed(str(column)) + _joined(wanted) for column, wanted in value.items()]
        return _pairs(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, Quantity | Duration):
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


def _signed(column: str) -> str:
    """A filter's key with its sign: `kind=`, `kind!=`, `injured>`."""
    return column if column.endswith(("=", "<", ">")) else f"{column}="


def _joined(values: Any) -> str:
    if isinstance(values, set | frozenset):
        values = sorted(map(str, values))
    return ",".join(map(str, values)) if isinstance(values, list | tuple) else str(values)


def _pairs(mapping: Mapping[Any, Any]) -> str:
    return ",".join(
        f"{key}:{_pairs(value)}" if isinstance(value, Mapping) else f"{key}={value}"
        for key, value in mapping.items()
    )
