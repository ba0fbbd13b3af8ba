"""Describes every command, with its arguments and options."""

import itertools
import json
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.surface.facts import NO_DEFAULT, parameter


def describe(folder):
    # In a process of its own, since the program takes over the process that it starts in.
    command = [sys.executable, "-m", __name__, "--help"]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


def _command(name, command, parent=None):
    context = command.make_context(name, [], parent=parent, resilient_parsing=True)
    facts, positions = [], itertools.count(1)
    for one in command.params if parent else command.get_params(context):  # --help, just once.
        is_argument = one.param_type_name == "argument"
        first, *aliases = [str(next(positions))] if is_argument else _long_first(one.opts)
        kind = "flag" if getattr(one, "is_flag", False) else "value"
        if one.multiple or one.nargs != 1:
            kind = "values"
        facts.append(parameter(f"{first} {kind}", NO_DEFAULT if one.required else one.default))
        facts += [f"{first} or {alias}" for alias in aliases]
        facts += [f"{first} unless {opposite}" for opposite in one.secondary_opts]
        facts += [f"{first} takes {choice!r}" for choice in one.type_descriptor.choices or ()]
        if one.envvar:
            facts.append(f"{first} reads {one.envvar}")
    found = {name: ["exists", *facts]}
    if hasattr(command, "list_commands"):
        for child in command.list_commands(context):
            found |= _command(f"{name} {child}", command.get_command(context, child), context)
    return found


def _long_first(flags):
    return sorted(flags, key=lambda flag: not flag.startswith("--"))


def _print_description(program, *_, **__):
    print(json.dumps(_command("eitherway", program)))


if __name__ == "__main__":  # Starts the program, and describes it where Typer would run it.
    with mock.patch("typer.core.TyperGroup.main", _print_description):
        runpy.run_module("eitherway", run_name="__main__")
