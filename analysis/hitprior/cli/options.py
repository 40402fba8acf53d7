"""The options that make a `Layout` and a `Protocol`, declared once for every command."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from hitprior.cli.modelling import names
from hitprior_models import InputError

type Command = Callable[..., None]
# For each option: its type, the word that stands for its value in --help, and its help.
type Options = dict[str, tuple[Any, str | None, str]]

_LAYOUT: Options = {
    "id_column": (str, "NAME", "The column of compound ids."),
    "smiles_column": (str, "NAME", "The column of structures."),
    "assay_column": (str, "NAME", "In a long table, the column of assay names."),
    "outcome_column": (str, "NAME", "In a long table, the column of outcomes or readouts."),
    "concentration_column": (str, "NAME", "In a long table, the column of concentrations."),
    "n_active_column": (str, "NAME", "In a table of counts, the column of hits."),
    "n_tested_column": (str, "NAME", "In a table of counts, the column of tests."),
    "logp_column": (str, "NAME", "Your own logP, in place of RDKit's."),
    "ionisation_column": (str, "NAME", "Your own ionisation classes."),
    "assays": (list[str], "A,B", "The assays; a threshold on a wide table needs them. * matches any text."),
    "exclude": (list[str], "A,B", "Columns or names that are not assays. * matches any text."),
    "include": (list[str], "A,B", "Columns of outcomes that are assays, though unlike the others."),
    "categories": (list[str], "A,B", "Columns of labels that look like numbers."),
    "structures": (Path, "FILE", "A second file, of ids and structures."),
    "active_above": (float, "NUMBER", "A readout at or above this is a hit."),
    "active_below": (float, "NUMBER", "A readout at or below this is a hit."),
    "active": (list[str], "A,B", "The labels that mean active."),
    "inactive": (list[str], "A,B", "The labels that mean inactive."),
    "discard": (list[str], "A,B", "Cells to discard and count, such as insoluble."),
    "minus_one": (str, "MEANING", "What -1 means: untested, inactive, or hit (in the other direction)."),
    "encoding": (str, "NAME", "The encoding of text files, if not UTF-8 or UTF-16: cp1252, for one."),
    "decimal": (str, "MARK", "The decimal mark: a point or a comma."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
}
_PROTOCOL: Options = {
    "protocol": (str, "default|paper", "The rules to start from. paper: all those of Hansson et al."),
    "drop_assays_without_actives": (bool, None, "Leave out assays with no active."),
    "common_concentration": (bool, None, "Keep only each assay's most common concentration."),
    "assay_size_above": (int, "N", "Keep only assays of more than N compounds."),
    "heavy_atoms": (str, "LOW,HIGH|any", "The heavy atom counts kept, if not 6,45."),
    "logp": (str, "LOW,HIGH|any", "The logP kept, if not -2,6."),
    "ionisation": (list[str], "A,B|any", "The classes kept: neutral, acid, base, zwitterion, cation, anion."),
    "min_tested": (int, "N", "Keep only compounds tested in at least N assays."),
    "assay_offset": (bool, None, "Allow for the assays in which each compound was tested."),
}
_SWITCHES = {
    "drop_assays_without_actives": "--drop-hitless-assays/--keep-hitless-assays",
    "common_concentration": "--common-concentration/--all-concentrations",
    "assay_offset": "--assay-offset/--no-assay-offset",
}


def takes_layout(command: Command) -> Command:
    """Turn a command's parameter ``layout`` into one option for each field of `Layout`."""
    return _expand_options(command, "layout", _LAYOUT, "Reading", _layout)


def takes_protocol(command: Command) -> Command:
    """Turn a command's parameter ``protocol`` into ``--protocol`` and one option for each rule."""
    return _expand_options(command, "protocol", _PROTOCOL, "Cleaning", _protocol)


def given_options(layout: Any) -> dict[str, str]:
    """Return the fields of a `Layout` that differ from its defaults, for a report's record."""
    return {
        name: str(value) for name, value in asdict(layout).items() if value != getattr(type(layout), name)
    }


def _expand_options(
    command: Command, parameter: str, options: Options, panel: str, build: Callable[[dict[str, Any]], Any]
) -> Command:
    @wraps(command)
    def expanded(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in options}
        given = {name: _split(value) for name, value in values.items() if value is not None}
        command(**arguments, **{parameter: build(given)})

    kept = [found for found in inspect.signature(command).parameters.values() if found.name != parameter]
    for name, (kind, metavar, text) in options.items():
        flag = _SWITCHES.get(name, "--" + name.replace("_", "-"))
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        kept.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    # Typer reads both the signature and the annotations.
    expanded.__signature__ = inspect.Signature(kept)  # type: ignore[attr-defined]
    expanded.__annotations__ = {found.name: found.annotation for found in kept}
    return expanded


def _split(value: Any) -> Any:
    return names(value) if isinstance(value, list) else value


def _layout(given: dict[str, Any]) -> Any:
    from hitprior.io.layout import Layout

    return Layout(**given)


def _protocol(given: dict[str, Any]) -> Any:
    from hitprior.screens.protocol import Protocol

    for name in given.keys() & {"heavy_atoms", "logp"}:
        given[name] = _window(name, given[name])
    if given.get("ionisation") == ["any"]:
        given["ionisation"] = None
    return replace(Protocol.named(given.pop("protocol", "default")), **given)


def _window(name: str, text: str) -> tuple[float, float] | None:
    if text == "any":
        return None
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise InputError(f'--{name.replace("_", "-")} takes LOW,HIGH or any, not "{text}".') from None
    return low, high
